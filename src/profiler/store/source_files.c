/* The records that follow a finished recording. */
#include "profiler/store/spool.h"
#include "profiler/store/writer.h"

int jitscope_writer_append_source_files(int fd, const struct jitscope_source_file *files, size_t count) {
    struct jitscope_spool spool;
    struct jitscope_buffer body = {0};
    jitscope_spool_init(&spool, fd, false);
    for (size_t i = 0; i < count; i++) {
        jitscope_record_put_text(&body, files[i].file);
        jitscope_record_put_text(&body, files[i].path);
        jitscope_buffer_uleb(&body, files[i].size);
        jitscope_buffer_uleb(&body, files[i].crc32);
        jitscope_buffer_uleb(&body, files[i].outline_size);
        jitscope_buffer_bytes(&body, files[i].outline, files[i].outline_size);
        jitscope_spool_add(&spool, JITSCOPE_STREAM_EVENTS, JITSCOPE_RECORD_SOURCE_FILE, &body, 0);
        jitscope_buffer_clear(&body);
    }
    jitscope_spool_flush(&spool);
    int failure = spool.failure;
    jitscope_spool_deinit(&spool);
    jitscope_buffer_free(&body);
    return failure;
}
