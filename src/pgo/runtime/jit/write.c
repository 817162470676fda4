/* Writing a JIT's profile. */
#include <errno.h>

#include "format/pgo/lightweight.h"
#include "format/pgo/live_profile.h"
#include "pgo/runtime/file_stream.h"
#include "pgo/runtime/jit/state.h"

struct job {
    struct jitscope_rt *runtime;
    unsigned llvm_release;
};

static int write_chunks(const struct jitscope_cell_chunk *newest, unsigned llvm_release,
                        struct jitscope_byte_stream *stream) {
    size_t count = 1;
    for (const struct jitscope_cell_chunk *chunk = newest; chunk->previous; chunk = chunk->previous)
        count++;
    const struct jitscope_cell_chunk **oldest_first = calloc(count, sizeof *oldest_first);
    if (!oldest_first)
        return -ENOMEM;
    for (size_t i = count; i-- > 0; newest = newest->previous)
        oldest_first[i] = newest;
    int result = jitscope_live_write_jit(oldest_first, count, llvm_release, NULL, stream);
    free(oldest_first);
    return result;
}

static int write_profile(void *context, struct jitscope_byte_stream *stream) {
    const struct job *job = context;
    pthread_mutex_lock(&job->runtime->lock);
    int result = write_chunks(JITSCOPE_LOAD(job->runtime->store.newest), job->llvm_release, stream);
    pthread_mutex_unlock(&job->runtime->lock);
    return result;
}

int jitscope_rt_write(struct jitscope_rt *runtime, unsigned llvm_release, jitscope_rt_write_fn *write,
                      void *context) {
    return write_profile(&(struct job){runtime, llvm_release},
                         &(struct jitscope_byte_stream){write, context, 0});
}

int jitscope_rt_write_memory(struct jitscope_rt *runtime, unsigned llvm_release, void **bytes_out,
                             size_t *size_out) {
    struct jitscope_buffer buffer = {0};
    struct jitscope_byte_stream stream = jitscope_byte_stream_into(&buffer);
    int result = write_profile(&(struct job){runtime, llvm_release}, &stream);
    if (result < 0) {
        jitscope_buffer_free(&buffer);
        return result;
    }
    *bytes_out = buffer.data;
    *size_out = buffer.size;
    return 0;
}

int jitscope_rt_write_file(struct jitscope_rt *runtime, unsigned llvm_release, const char *path) {
    return jitscope_file_replace(path, write_profile, &(struct job){runtime, llvm_release});
}

int jitscope_rt_write_map(struct jitscope_rt *runtime, jitscope_rt_write_fn *write, void *context) {
    pthread_mutex_lock(&runtime->lock);
    int result = jitscope_lightweight_write_map(runtime->records.items, runtime->records.count,
                                                jitscope_rt_profile_flags(runtime),
                                                &(struct jitscope_byte_stream){write, context, 0});
    pthread_mutex_unlock(&runtime->lock);
    return result;
}

int jitscope_rt_write_dump(struct jitscope_rt *runtime, jitscope_rt_write_fn *write, void *context) {
    pthread_mutex_lock(&runtime->lock);
    int result = jitscope_lightweight_write_dump(runtime->records.items, runtime->records.count,
                                                 jitscope_rt_profile_flags(runtime), runtime->map_digest,
                                                 &(struct jitscope_byte_stream){write, context, 0});
    pthread_mutex_unlock(&runtime->lock);
    return result;
}
