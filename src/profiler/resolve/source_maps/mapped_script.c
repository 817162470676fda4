#include "profiler/resolve/source_maps/mapped_script.h"

#include <errno.h>

#include "base/must.h"
#include "profiler/inspect/script_files.h"
#include "profiler/resolve/source_maps/data_url.h"
#include "profiler/resolve/source_maps/fit.h"

__attribute__((format(printf, 3, 4))) static bool
refuse(struct jitscope_mapped_script *mapped, enum jitscope_map_fault fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mapped->cause = jitscope_must_vformat(format, arguments);
    va_end(arguments);
    mapped->fault = fault;
    return false;
}

/* ---- The script's own file ---- */

struct comparison {
    bool differs;   /* false if there is no file */
    uint32_t start; /* of the file's text in the script, which a loader may have wrapped in a function */
};

static size_t find_last_marker(const struct jitscope_buffer *bytes) {
    size_t last = bytes->size, length = strlen(JITSCOPE_MAP_MARKER);
    for (const uint8_t *at = bytes->data, *end = at + bytes->size;
         (at = memmem(at, (size_t)(end - at), JITSCOPE_MAP_MARKER, length)); at += length)
        last = (size_t)(at - bytes->data);
    return last;
}

/* The most that a file of this text can have up to the end of its marker. A whole map may follow that. */
static size_t bound_size(const struct jitscope_js_text *script) {
    size_t size = script->length + sizeof "\xef\xbb\xbf" JITSCOPE_MAP_MARKER;
    for (uint32_t i = 0; i < script->length; i++)
        size += script->units[i] < 0x80 ? 0 : 2;
    return size;
}

static struct comparison compare_with_file(const struct jitscope_js_text *script, pid_t pid,
                                           const char *path) {
    struct jitscope_buffer bytes = {0};
    struct comparison comparison = {0};
    if (*path == '/' && jitscope_script_files_read_start(pid, path, bound_size(script), &bytes) == 0) {
        struct jitscope_js_text file = jitscope_js_text_decode(bytes.data, find_last_marker(&bytes));
        uint32_t start = script->length - file.length;
        comparison.differs = file.length == 0 || file.length > script->length ||
                             memcmp(script->units + start, file.units, file.length * sizeof *file.units) != 0;
        comparison.start = comparison.differs ? 0 : start;
        jitscope_js_text_free(&file);
    }
    jitscope_buffer_free(&bytes);
    return comparison;
}

/* ---- The map ---- */

static const char *name_of_map(const struct jitscope_mapped_script *mapped) {
    return mapped->map_path ? mapped->map_path : "the map within it";
}

static bool parse(struct jitscope_mapped_script *mapped, const void *bytes, size_t size, size_t room) {
    if (size > room)
        return refuse(mapped, JITSCOPE_MAP_TOO_LARGE,
                      "the maps in use already take all the memory that they may");
    struct jitscope_error error;
    int result = jitscope_source_map_parse(bytes, size, &error, &mapped->map);
    if (result == -EFBIG)
        return refuse(mapped, JITSCOPE_MAP_TOO_LARGE, "%s is too large: %s", name_of_map(mapped),
                      error.message);
    if (result < 0)
        return refuse(mapped, JITSCOPE_MAP_DAMAGED, "%s is damaged: %s", name_of_map(mapped), error.message);
    mapped->footprint += size;
    return true;
}

static bool read_inline(struct jitscope_mapped_script *mapped, size_t room) {
    struct jitscope_error error;
    size_t size;
    if (jitscope_data_url_decode(mapped->script->map_url, &error, &size) < 0)
        return refuse(mapped, JITSCOPE_MAP_DAMAGED, "%s is damaged: %s", name_of_map(mapped), error.message);
    return parse(mapped, mapped->script->map_url, size, room);
}

static bool explain_unread(struct jitscope_mapped_script *mapped, int result) {
    const char *path = mapped->map_path;
    if (result == -EFBIG)
        return refuse(mapped, JITSCOPE_MAP_TOO_LARGE, "%s is larger than %d MB", path,
                      JITSCOPE_MAX_MAP_SIZE >> 20);
    if (result == -ENOENT || result == -EINVAL)
        return refuse(mapped, JITSCOPE_MAP_MISSING, "%s is %s", path,
                      result == -ENOENT ? "missing" : "no ordinary file");
    return refuse(mapped, JITSCOPE_MAP_MISSING, "%s cannot be read (%s)", path, strerror(-result));
}

static bool read_beside(struct jitscope_mapped_script *mapped, bool script_has_changed, size_t room) {
    const struct jitscope_vm_script *script = mapped->script;
    if (!mapped->map_path)
        return refuse(mapped, JITSCOPE_MAP_MISSING, "its map is no local file, and is never fetched");
    struct jitscope_buffer bytes = {0};
    int result =
        script->map_fd >= 0
            ? jitscope_script_files_read_open(script->map_fd, JITSCOPE_MAX_MAP_SIZE, &bytes)
            : jitscope_script_files_read(script->site.pid, mapped->map_path, JITSCOPE_MAX_MAP_SIZE, &bytes);
    bool is_read;
    if (result < 0)
        is_read = explain_unread(mapped, result);
    else if (script_has_changed)
        is_read = refuse(mapped, JITSCOPE_MAP_STALE,
                         "%s is stale: the script that runs is not the one on disk", mapped->map_path);
    else
        is_read = parse(mapped, bytes.data, bytes.size, room);
    jitscope_buffer_free(&bytes);
    return is_read;
}

static bool fit_to_script(struct jitscope_mapped_script *mapped, uint32_t start) {
    struct jitscope_map_place place = jitscope_js_text_place(&mapped->text, start);
    for (size_t i = 0; start && i < mapped->map.segments.list.count; i++) {
        struct jitscope_map_segment *segment = &mapped->map.segments.list.items[i];
        segment->generated = jitscope_map_place_shift(segment->generated, place);
    }
    uint32_t line = jitscope_fit_check_script(&mapped->map, &mapped->text);
    return !line || refuse(mapped, JITSCOPE_MAP_STALE, "%s is stale: it does not fit the script's line %u",
                           name_of_map(mapped), line);
}

static size_t footprint_of(const struct jitscope_js_tokens *tokens) {
    return tokens->text->length * sizeof *tokens->text->units +
           tokens->text->line_starts.count * sizeof *tokens->text->line_starts.items +
           tokens->list.count * sizeof *tokens->list.items;
}

static void load_map(struct jitscope_mapped_script *mapped, struct comparison file, size_t room) {
    bool is_read = jitscope_data_url_is_one(mapped->script->map_url)
                       ? read_inline(mapped, room)
                       : read_beside(mapped, file.differs, room);
    if (!is_read || !fit_to_script(mapped, file.start)) {
        jitscope_source_map_free(&mapped->map);
        jitscope_js_text_free(&mapped->text);
        mapped->footprint = 0;
        return;
    }
    mapped->tokens = jitscope_js_tokens_scan(&mapped->text);
    mapped->originals = jitscope_must_allocate(mapped->map.sources.count, sizeof(struct jitscope_original *));
    mapped->footprint += footprint_of(&mapped->tokens) +
                         mapped->map.segments.list.count * sizeof *mapped->map.segments.list.items;
}

struct jitscope_mapped_script *jitscope_mapped_script_load(struct jitscope_vm_script *script, size_t room) {
    struct jitscope_mapped_script *mapped = jitscope_must_allocate(1, sizeof *mapped);
    mapped->script = jitscope_vm_script_retain(script);
    mapped->map_path = jitscope_script_files_resolve_map(script);
    bool is_not_ours = false;
    if (script->units) {
        mapped->text = jitscope_js_text_adopt(script->units, script->length);
        script->units = NULL;
        struct comparison file = compare_with_file(&mapped->text, script->site.pid, script->file);
        is_not_ours =
            script->site.pid ? compare_with_file(&mapped->text, 0, script->file).differs : file.differs;
        load_map(mapped, file, room);
    } else if (script->map_error) {
        explain_unread(mapped, script->map_error);
    } else {
        refuse(mapped, JITSCOPE_MAP_TOO_LARGE, "it, or the map within it, is too large");
    }
    mapped->file = jitscope_must_format("%s%s", script->file, is_not_ours ? JITSCOPE_AS_RUN : "");
    mapped->footprint += sizeof *mapped + sizeof *script + 3 * strlen(script->file);
    jitscope_vm_script_drop_contents(script);
    return mapped;
}

void jitscope_mapped_script_destroy(struct jitscope_mapped_script *mapped) {
    if (!mapped)
        return;
    for (size_t i = 0; i < mapped->map.sources.count; i++)
        jitscope_original_destroy(mapped->originals[i]);
    free(mapped->originals);
    jitscope_source_map_free(&mapped->map);
    free(mapped->tokens.list.items);
    jitscope_js_text_free(&mapped->text);
    free(mapped->cause);
    free(mapped->map_path);
    free(mapped->file);
    jitscope_vm_script_release(mapped->script);
    free(mapped);
}

const struct jitscope_original *jitscope_mapped_script_original(struct jitscope_mapped_script *mapped,
                                                                uint32_t source) {
    struct jitscope_original **original = &mapped->originals[source - 1];
    const struct jitscope_script_site *site = &mapped->script->site;
    if (!*original) {
        *original = jitscope_original_load(&mapped->map, source, site,
                                           mapped->map_path ? mapped->map_path : site->home);
        mapped->footprint += footprint_of(&(*original)->tokens);
    }
    return *original;
}
