/* Any bytes as a recording; and, since a checksum would stop nearly all of those, any bytes as the records
 * inside one: runs of a stream number, a 16-bit size and that many bytes. Those are read as each
 * version, and restated. */
#include "profiler/store/chunks.h"
#include "profiler/store/recording.h"
#include "profiler/store/restate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Views index with these and do not check. */
static void check_indexes(const struct jitscope_recording *recording) {
    struct jitscope_sample_cursor cursor = {0};
    uint64_t weight = 0;
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        weight += jitscope_sample_weight(sample);
        for (uint32_t i = 0; i < sample->depth; i++)
            if (sample->thread >= recording->threads.count || sample->sites[i] >= recording->sites.count ||
                recording->sites.items[sample->sites[i]].frame_count == 0)
                abort();
    }
    if (weight != recording->total_weight)
        abort();
    for (size_t i = 0; i < recording->frames.count; i++)
        if (recording->frames.items[i].function >= recording->functions.count)
            abort();
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct jitscope_recorded_event *event = &recording->events.items[i];
        bool is_object = event->kind >= JITSCOPE_EVENT_OBJECT_LOAD;
        if (event->subject >= (is_object ? recording->objects.count : recording->compilations.count))
            abort();
    }
}

static void parse(const uint8_t *data, size_t size, unsigned flags) {
    struct jitscope_error error;
    struct jitscope_recording *recording;
    if (jitscope_recording_parse(data, size, flags, &error, &recording) < 0)
        return;
    check_indexes(recording);
    jitscope_recording_free(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ZSTD_CCtx *compressor;
    if (!compressor)
        compressor = ZSTD_createCCtx();
    parse(data, size, 0);

    struct jitscope_buffer file = {0};
    jitscope_chunks_write_header(&file);
    for (struct jitscope_reader input = jitscope_reader_over(data, size); jitscope_reader_left(&input);) {
        struct jitscope_chunk chunk = {.stream = jitscope_reader_u8(&input), .highest_id = UINT64_MAX};
        size_t wanted = jitscope_reader_u16(&input);
        struct jitscope_buffer records = {.size = JITSCOPE_MIN(wanted, jitscope_reader_left(&input))};
        records.data = (uint8_t *)jitscope_reader_bytes(&input, records.size);
        jitscope_chunks_write(&file, compressor, &chunk, &records);
    }
    size_t header_size = sizeof JITSCOPE_RECORDING_MAGIC;
    for (unsigned version = JITSCOPE_OLDEST_RECORDING_VERSION; version <= JITSCOPE_RECORDING_VERSION;
         version++) {
        file.data[header_size - 1] = (uint8_t)version;
        parse(file.data, file.size, size % 8);
    }

    struct jitscope_buffer restated = {0};
    struct jitscope_buffer chunks = {.data = file.data + header_size, .size = file.size - header_size};
    jitscope_restate(&chunks, size % 64, &restated);
    jitscope_buffer_free(&restated);
    jitscope_buffer_free(&file);
    return 0;
}
