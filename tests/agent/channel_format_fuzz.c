/* Reads records, then gives each description that passes to everything that trusts a checked one. */
#include <elf.h>

#include "format/profiler/channel.h"
#include "format/profiler/frame_copy.h"
#include "format/profiler/jitdump.h"
#include "format/profiler/symbol_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void copy_frames(const struct jitscope_code *code, struct jitscope_buffer *out) {
    struct jitscope_frame_index frames = {0};
    if (jitscope_frame_index_fill(&frames, code->eh_frame, code->eh_frame_size, code->eh_frame_address,
                                  NULL) == 0) {
        jitscope_frame_copy(out, &frames, code->ranges, code->range_count, code->ranges[0].address);
        if (jitscope_frame_index_fill(&frames, out->data, out->size, code->ranges[0].address, NULL) < 0)
            abort();
        if (out->size)
            jitscope_frame_append_header(out);
    }
    jitscope_frame_index_free(&frames);
}

static void use_function(const struct jitscope_code *code, struct jitscope_buffer *out) {
    jitscope_symbol_file_write(out, code, EM_X86_64);
    for (struct jitscope_span_walk walk = {.code = code}; jitscope_spans_next_range(&walk);)
        jitscope_jitdump_write_lines(out, &(struct jitscope_jitdump_stamp){0}, &walk);
    jitscope_code_pack(out, code);
    jitscope_code_pack_bytes(out, code, JITSCOPE_PACK_ALL_BYTES);
    copy_frames(code, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_channel_record record = {0};
    struct jitscope_buffer out = {0};
    for (struct jitscope_reader reader = jitscope_reader_over(data, size); jitscope_reader_left(&reader);) {
        struct jitscope_error error;
        jitscope_buffer_clear(&out);
        if (jitscope_channel_read_record(&reader, &error, &record) < 0)
            continue;
        if (record.prefix.kind == JITSCOPE_CHANNEL_LOAD)
            use_function(&record.function.code, &out);
        else if (record.prefix.kind == JITSCOPE_CHANNEL_IMAGE &&
                 jitscope_symbol_file_can_place(&record.image))
            jitscope_symbol_file_place(&out, &record.image);
    }
    jitscope_buffer_free(&out);
    jitscope_channel_record_free(&record);
    return 0;
}
