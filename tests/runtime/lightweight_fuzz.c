/* An input is a map, then a dump. */
#include <stdlib.h>

#include "format/pgo/lightweight.h"
#include "format/pgo/profraw_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t map_size = 0;
    while (map_size < size && !jitscope_lightweight_is_dump(data + map_size, size - map_size))
        map_size++;
    struct jitscope_buffer raw = {0};
    struct jitscope_error error = {0};
    int result = jitscope_lightweight_join(data, map_size, data + map_size, size - map_size, &error, &raw);
    struct jitscope_reader reader = jitscope_reader_over(raw.data, raw.size);
    struct jitscope_raw_image image;
    bool reads_back = jitscope_raw_image_read(&reader, &image);
    if (result == 0 ? !reads_back : !error.message[0])
        abort();
    jitscope_buffer_free(&raw);
    return 0;
}
