/* Any bytes as a map or a data: URL, and after a NUL as its script, with a function at every token. */
#include "base/must.h"
#include "profiler/resolve/source_maps/data_url.h"
#include "profiler/resolve/source_maps/fit.h"
#include "profiler/resolve/source_maps/translation.h"

enum { MOST_FUNCTIONS = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* From the map alone, so that no input has a file read. */
static struct jitscope_original *make_original(const struct jitscope_source_map *map, uint32_t source) {
    const struct jitscope_map_source *listed = &map->sources.items[source - 1];
    struct jitscope_original *original = jitscope_must_allocate(1, sizeof *original);
    original->file = jitscope_must_have(strdup("original"));
    if (listed->content)
        original->text = jitscope_js_text_decode(listed->content, listed->content_size);
    original->tokens = jitscope_js_tokens_scan(&original->text);
    original->has_changed = jitscope_fit_check_original(map, source, &original->text);
    return original;
}

static void translate_function(struct jitscope_mapped_script *mapped, uint32_t token) {
    uint32_t start = jitscope_js_token(&mapped->tokens, token)->start,
             end = jitscope_js_token(&mapped->tokens, token + 8)->start;
    struct jitscope_map_place place = jitscope_js_text_place(&mapped->text, start + (end - start) / 2);
    struct jitscope_line row = {.line = place.line + 1, .column = place.column + 1};
    struct jitscope_translation translation = jitscope_translation_make(&(struct jitscope_vm_description){
        .code = {.name = token % 5 ? "f" : "<f>", .lines = &row, .line_count = 1},
        .origins = &(struct jitscope_vm_origin){mapped->script, start, end}});
    if (!*translation.description.code.name)
        abort();
    jitscope_translation_free(&translation);
}

static void apply(struct jitscope_source_map map, const uint8_t *script, size_t size) {
    struct jitscope_mapped_script *mapped = jitscope_must_allocate(1, sizeof *mapped);
    mapped->script = jitscope_vm_script_create("", "");
    mapped->script->mapped = mapped;
    mapped->map = map;
    mapped->text = jitscope_js_text_decode(script, size);
    mapped->tokens = jitscope_js_tokens_scan(&mapped->text);
    mapped->originals = jitscope_must_allocate(map.sources.count, sizeof(struct jitscope_original *));
    for (uint32_t i = 0; i < map.sources.count; i++)
        mapped->originals[i] = make_original(&map, i + 1);
    jitscope_fit_check_script(&map, &mapped->text);
    for (uint32_t token = 0; token < JITSCOPE_MIN(mapped->tokens.list.count, MOST_FUNCTIONS); token++)
        translate_function(mapped, token);
    jitscope_mapped_script_destroy(mapped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = jitscope_must_have(strndup((const char *)data, size));
    size_t map_size = strlen(bytes), script_start = JITSCOPE_MIN(map_size + 1, size);
    struct jitscope_source_map map;
    if ((!jitscope_data_url_is_one(bytes) || jitscope_data_url_decode(bytes, NULL, &map_size) == 0) &&
        jitscope_source_map_parse(bytes, map_size, NULL, &map) == 0)
        apply(map, data + script_start, size - script_start);
    free(bytes);
    return 0;
}
