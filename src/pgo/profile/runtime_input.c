/* The files of libjitscope-rt's own, which are first turned into raw profiles. */
#include <errno.h>

#include "format/pgo/lightweight.h"
#include "format/pgo/live_profile.h"
#include "pgo/profile/readers.h"

/* Frees `raw`, which a conversion filled in with this result. */
static int add_converted(struct jitscope_profile_input *input, struct jitscope_buffer *raw, int result) {
    if (result == 0 && raw->size)
        result = jitscope_input_add_raw(input, jitscope_reader_over(raw->data, raw->size));
    jitscope_buffer_free(raw);
    return result;
}

int jitscope_input_add_live(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct jitscope_buffer aligned = {0}, raw = {0};
    if (jitscope_profraw_padding((uintptr_t)file.data)) {
        jitscope_buffer_bytes(&aligned, file.data, file.size);
        file.data = aligned.data;
    }
    int result = aligned.failed ? -ENOMEM : jitscope_live_convert(file.data, file.size, &input->error, &raw);
    jitscope_buffer_free(&aligned);
    return add_converted(input, &raw, result);
}

int jitscope_input_add_map(struct jitscope_profile_input *input, struct jitscope_reader file) {
    pthread_mutex_lock(&input->profile->lock);
    uint32_t number = jitscope_strings_add(&input->profile->maps, file.data, file.size);
    pthread_mutex_unlock(&input->profile->lock);
    return number ? 0 : -ENOMEM;
}

/* Returns a map with no text past the last. */
static struct jitscope_string map_at(struct jitscope_profile *profile, size_t index) {
    pthread_mutex_lock(&profile->lock);
    struct jitscope_string map =
        index < profile->maps.list.count ? profile->maps.list.items[index] : (struct jitscope_string){0};
    pthread_mutex_unlock(&profile->lock);
    return map;
}

int jitscope_input_add_dump(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct jitscope_buffer raw = {0};
    struct jitscope_string map;
    jitscope_error_set(&input->error, -ESRCH, "it holds only counters; name its map with --map");
    for (size_t i = 0; (map = map_at(input->profile, i)).text; i++) {
        jitscope_buffer_clear(&raw);
        int result = jitscope_lightweight_join(map.text, map.size, file.data, file.size, &input->error, &raw);
        /* The fault may be this map's alone, so the others still get their turn. */
        if (result == 0 || result == -ENOMEM)
            return add_converted(input, &raw, result);
    }
    return add_converted(input, &raw, -ESRCH);
}
