#include <stdlib.h>

#include "format/profiler/frame_copy.h"
#include "format/profiler/jitdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_contents(struct jitscope_jitdump_record *record) {
    struct jitscope_buffer copy = {0};
    struct jitscope_frame_index frames = {0};
    if (record->kind == JITSCOPE_JITDUMP_LOAD) {
        jitscope_buffer_string(&copy, record->load.name);
        jitscope_buffer_bytes(&copy, record->load.bytes, record->load.bytes ? record->load.size : 0);
    } else if (record->kind == JITSCOPE_JITDUMP_LINES) {
        for (struct jitscope_jitdump_row row = {0}; jitscope_jitdump_next_row(&record->lines, &row);)
            jitscope_buffer_string(&copy, row.file ? row.file : "");
    } else if (record->kind == JITSCOPE_JITDUMP_UNWIND) {
        jitscope_frame_index_fill(&frames, record->unwind.data, record->unwind.size, 0, NULL);
    }
    jitscope_frame_index_free(&frames);
    jitscope_buffer_free(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_error error;
    struct jitscope_jitdump_header header;
    struct jitscope_jitdump_record record;
    if (jitscope_jitdump_read_header(data, size, &error, &header) < 0)
        return 0;
    for (size_t offset = header.size;
         jitscope_jitdump_read_record(&header, data + offset, size - offset, &error, &record) == 0;
         offset += record.size)
        read_contents(&record);
    return 0;
}
