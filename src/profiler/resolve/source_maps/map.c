#include "profiler/resolve/source_maps/map.h"

#include <errno.h>

#include "base/json.h"
#include "base/must.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A server may put this on a first line, so that the map cannot be run as a script. */
#define SCRIPT_GUARD ")]}"

enum { VERSION = 3, MAX_NESTING = 4, MAX_ROOT_SIZE = 1024 };

static int expected(struct jitscope_error *error, const char *what) {
    return jitscope_error_set(error, -EINVAL, "expected %s", what);
}

static const char *join_source_name(struct jitscope_source_map *map, const char *root, const char *name) {
    bool stands_alone = !root || !*root || *name == '/' || strstr(name, "://");
    if (stands_alone)
        return name;
    char *joined = jitscope_must_format("%s%s%s", root, jitscope_text_ends_with(root, "/") ? "" : "/", name);
    const char *kept = jitscope_must_have(jitscope_arena_copy(&map->joined_names, joined, strlen(joined)));
    free(joined);
    return kept;
}

static void add_sources(struct jitscope_source_map *map, const json_t *object) {
    const json_t *sources = json_object_get(object, "sources"),
                 *contents = json_object_get(object, "sourcesContent");
    const char *root = json_string_value(json_object_get(object, "sourceRoot"));
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const char *name = json_string_value(json_array_get(sources, i));
        const json_t *content = json_array_get(contents, i);
        struct jitscope_map_source source = {.content = json_string_value(content),
                                             .content_size = json_string_length(content)};
        if (name && *name)
            source.name = join_source_name(map, root, name);
        JITSCOPE_MUST_APPEND(&map->sources, source);
    }
}

static void add_names(struct jitscope_source_map *map, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        JITSCOPE_MUST_APPEND(&map->names, name ? name : "");
    }
}

static int add_plain(struct jitscope_source_map *map, const json_t *object, struct jitscope_map_place start,
                     struct jitscope_error *error) {
    const json_t *mappings = json_object_get(object, "mappings"), *names = json_object_get(object, "names"),
                 *sources = json_object_get(object, "sources");
    if (!json_is_string(mappings) || !json_is_array(sources))
        return expected(error, "\"mappings\" and \"sources\"");
    if (json_string_length(json_object_get(object, "sourceRoot")) > MAX_ROOT_SIZE)
        return expected(error, "a shorter \"sourceRoot\"");
    struct jitscope_map_section section = {.mappings = json_string_value(mappings),
                                           .size = json_string_length(mappings),
                                           .start = start,
                                           .earlier_sources = (uint32_t)map->sources.count,
                                           .source_count = (uint32_t)json_array_size(sources),
                                           .earlier_names = (uint32_t)map->names.count,
                                           .name_count = (uint32_t)json_array_size(names)};
    add_sources(map, object);
    add_names(map, names);
    return jitscope_map_segments_decode(&section, error, &map->segments);
}

/* Low enough that no sum of them overflows. */
static bool read_offset(const json_t *section, const char *key, uint32_t *number_out) {
    const json_t *value = json_object_get(json_object_get(section, "offset"), key);
    json_int_t number = json_integer_value(value);
    *number_out = (uint32_t)number;
    return json_is_integer(value) && number >= 0 && number < INT32_MAX / (2 * MAX_NESTING);
}

static int add_map(struct jitscope_source_map *map, const json_t *object, struct jitscope_map_place start,
                   unsigned depth, struct jitscope_error *error) {
    if (json_number_value(json_object_get(object, "version")) != VERSION)
        return expected(error, "a map of version 3");
    const json_t *sections = json_object_get(object, "sections");
    if (!json_is_array(sections))
        return add_plain(map, object, start, error);
    if (depth == MAX_NESTING)
        return expected(error, "fewer levels of sections");
    for (size_t i = 0; i < json_array_size(sections); i++) {
        const json_t *section = json_array_get(sections, i);
        struct jitscope_map_place offset;
        if (!read_offset(section, "line", &offset.line) || !read_offset(section, "column", &offset.column))
            return expected(error, "an offset for each section");
        offset = jitscope_map_place_shift(offset, start);
        /* It ends the last segment of the section before. */
        size_t boundary = map->segments.list.count;
        int result = add_map(map, json_object_get(section, "map"), offset, depth + 1, error);
        if (result < 0)
            return result;
        if (boundary == map->segments.list.count ||
            jitscope_map_place_compare(map->segments.list.items[boundary].generated, offset) != 0)
            JITSCOPE_MUST_APPEND(&map->segments.list, (struct jitscope_map_segment){.generated = offset});
    }
    return 0;
}

static void index_sources(struct jitscope_source_map *map) {
    for (size_t i = 0; i < map->segments.list.count; i++) {
        struct jitscope_map_segment *segment = &map->segments.list.items[i];
        struct jitscope_map_source *source =
            segment->source ? &map->sources.items[segment->source - 1] : NULL;
        if (!source || !source->name) {
            segment->source = 0;
            continue;
        }
        if (!source->segment_end)
            source->first_segment = i;
        source->segment_end = i + 1;
    }
}

/* Given its opening quote, returns the closing one, or `end`. */
static const char *find_end_of_string(const char *quote, const char *end) {
    while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)))) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return quote;
    }
    return end;
}

static size_t count_values(const char *text, const char *end) {
    size_t count = 0;
    for (; text < end; text += text < end) {
        count += *text == ',' || *text == '[' || *text == '{';
        if (*text == '"')
            text = find_end_of_string(text, end);
    }
    return count;
}

static bool starts_with(const char *text, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

static size_t measure_preamble(const char *text, size_t size) {
    size_t start = starts_with(text, size, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    if (starts_with(text + start, size - start, SCRIPT_GUARD))
        while (start < size && text[start] != '\n' && text[start] != '{')
            start++;
    return start;
}

int jitscope_source_map_parse(const void *bytes, size_t size, struct jitscope_error *error,
                              struct jitscope_source_map *map_out) {
    const char *text = size ? bytes : "";
    size_t start = measure_preamble(text, size);
    if (count_values(text + start, text + size) > JITSCOPE_MAX_MAP_VALUES)
        return jitscope_error_set(error, -EFBIG, "it has more than %d names and sources",
                                  JITSCOPE_MAX_MAP_VALUES);
    json_error_t failure;
    json_t *root = json_loadb(text + start, size - start, JSON_ALLOW_NUL, &failure);
    if (!root)
        return jitscope_error_set(error, -EINVAL, "expected JSON at offset %zu",
                                  start + (size_t)failure.position);
    struct jitscope_source_map map = {.json = root};
    int result = add_map(&map, root, (struct jitscope_map_place){0}, 0, error);
    if (result < 0) {
        jitscope_source_map_free(&map);
        return result;
    }
    jitscope_map_segments_sort(&map.segments);
    index_sources(&map);
    *map_out = map;
    return 0;
}

void jitscope_source_map_free(struct jitscope_source_map *map) {
    free(map->segments.list.items);
    free(map->sources.items);
    free(map->names.items);
    jitscope_arena_free(&map->joined_names);
    json_decref(map->json);
    *map = (struct jitscope_source_map){0};
}
