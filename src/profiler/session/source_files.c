#include "profiler/session/source_files.h"

#include <zlib.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/inspect/script_files.h"
#include "profiler/store/source_outline.h"
#include "profiler/store/writer.h"
#include "profiler/vm/class_source.h"
#include "profiler/vm/script_name.h"
#include "profiler/vm/source_tree.h"

enum { MAX_SOURCE_SIZE = 64 << 20, MAX_OUTLINE_SIZE = 8 << 20 };

struct stamps {
    struct jitscope_table seen;
    struct jitscope_strings implied; /* files that only the names of functions give */
    struct jitscope_source_tree *tree;
    JITSCOPE_ARRAY(struct jitscope_source_file) files;
    struct jitscope_buffer contents, outline;
    struct jitscope_table outlines; /* for each file that defines a function */
    struct jitscope_arena arena;
};

/* To be freed; or NULL. */
static char *path_of(struct stamps *stamps, const char *file) {
    if (!jitscope_class_source_is_one(file)) {
        char *real = realpath(file, NULL), *meant = real ? NULL : jitscope_script_name_path(file);
        real = meant ? realpath(meant, NULL) : real;
        free(meant);
        return real;
    }
    jitscope_paths paths = jitscope_source_tree_find(stamps->tree, file);
    char *path = paths.count == 1 ? jitscope_must_format("%s", paths.items[0]) : NULL;
    jitscope_paths_free(&paths);
    /* Another JIT may give a plain path that only ends like a class's source. */
    bool is_path = !path && strchr(file, '/') && !jitscope_text_ends_with(file, ".class") &&
                   !jitscope_class_source_has_package(file, file);
    return is_path ? realpath(file, NULL) : path;
}

static bool read_source(const char *path, struct jitscope_buffer *contents) {
    jitscope_buffer_clear(contents);
    return jitscope_script_files_read(0, path, MAX_SOURCE_SIZE, contents) == 0 && contents->size > 0;
}

static void list_definitions(struct stamps *stamps, const struct jitscope_recording *recording) {
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        if (!function->line)
            continue;
        struct jitscope_source_outline *outline =
            jitscope_table_get_pointer(&stamps->outlines, (uintptr_t)function->file);
        if (!outline) {
            outline = jitscope_must_have(jitscope_arena_allocate(&stamps->arena, 1, sizeof *outline));
            jitscope_must_succeed(
                jitscope_table_put(&stamps->outlines, (uintptr_t)function->file, (uintptr_t)outline));
        }
        if (function->column)
            JITSCOPE_MUST_APPEND(&outline->snippets, (struct jitscope_snippet){.name = function->name,
                                                                               .line = function->line,
                                                                               .column = function->column});
    }
}

static void add_outline(struct stamps *stamps, struct jitscope_source_file *file) {
    struct jitscope_source_outline *outline =
        jitscope_table_get_pointer(&stamps->outlines, (uintptr_t)file->file);
    if (!outline)
        return;
    jitscope_source_outline_draw(outline, (const char *)stamps->contents.data, stamps->contents.size);
    jitscope_buffer_clear(&stamps->outline);
    jitscope_source_outline_write(outline, &stamps->outline);
    if (stamps->outline.failed || stamps->outline.size > MAX_OUTLINE_SIZE)
        return;
    file->outline_size = stamps->outline.size;
    file->outline =
        jitscope_must_have(jitscope_arena_copy(&stamps->arena, stamps->outline.data, file->outline_size));
}

static void stamp(struct stamps *stamps, const char *file) {
    if (!file || !*file || jitscope_table_get(&stamps->seen, (uintptr_t)file))
        return;
    jitscope_must_succeed(jitscope_table_put(&stamps->seen, (uintptr_t)file, true));
    char *path = path_of(stamps, file);
    if (!path || !read_source(path, &stamps->contents)) {
        free(path);
        return;
    }
    JITSCOPE_MUST_APPEND(&stamps->files,
                         (struct jitscope_source_file){
                             .file = file,
                             .path = path,
                             .size = stamps->contents.size,
                             .crc32 = (uint32_t)crc32_z(0, stamps->contents.data, stamps->contents.size)});
    add_outline(stamps, &stamps->files.items[stamps->files.count - 1]);
}

static void stamp_frame(struct stamps *stamps, const struct jitscope_frame *frame,
                        const struct jitscope_function *function) {
    stamp(stamps, frame->file);
    stamp(stamps, function->file);
    bool may_imply = !*function->file && function->kind == JITSCOPE_FUNCTION_JIT;
    char *implied = may_imply ? jitscope_class_source_of_function(function->name) : NULL;
    if (implied)
        stamp(stamps, jitscope_must_have(jitscope_strings_intern(&stamps->implied, implied)));
    free(implied);
}

int jitscope_source_files_append(int fd, const struct jitscope_recording *recording) {
    struct stamps stamps = {.tree = jitscope_source_tree_create(".", recording->command)};
    list_definitions(&stamps, recording);
    for (size_t i = 0; i < recording->frames.count; i++) {
        const struct jitscope_frame *frame = &recording->frames.items[i];
        stamp_frame(&stamps, frame, &recording->functions.items[frame->function]);
    }
    for (size_t i = 0; i < recording->compilations.count; i++) {
        const struct jitscope_details *details = recording->compilations.items[i].details;
        for (size_t row = 0; details && row < details->code.line_count; row++)
            stamp(&stamps, details->code.lines[row].file);
    }
    int result = jitscope_writer_append_source_files(fd, stamps.files.items, stamps.files.count);
    for (size_t i = 0; i < stamps.files.count; i++)
        free((char *)stamps.files.items[i].path);
    free(stamps.files.items);
    for (size_t i = 0; i < stamps.outlines.capacity; i++)
        if (stamps.outlines.entries[i].value)
            jitscope_source_outline_free(
                (struct jitscope_source_outline *)(uintptr_t)stamps.outlines.entries[i].value);
    jitscope_table_free(&stamps.outlines);
    jitscope_arena_free(&stamps.arena);
    jitscope_buffer_free(&stamps.outline);
    jitscope_source_tree_destroy(stamps.tree);
    jitscope_strings_free(&stamps.implied);
    jitscope_table_free(&stamps.seen);
    jitscope_buffer_free(&stamps.contents);
    return result;
}
