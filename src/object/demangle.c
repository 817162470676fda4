#include "object/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/demangle.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/text.h"
#include "object/escapes.h"

/* Substitutions let a short symbol spell a name of any length. */
enum { MAX_NAME_LENGTH = 64 * 1024 };

/* Only these are removed: other dots belong to the name, as in Go's and numba's symbols. */
static const char *const clone_marks[] = {
    "cold", "part", "isra", "constprop", "lto_priv", "localalias", "llvm", "__uniq", "__part", "specialized",
};

static size_t clone_mark_length(const char *text) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(clone_marks); i++)
        if (jitscope_text_starts_with(text, clone_marks[i]))
            return strlen(clone_marks[i]);
    return 0;
}

static bool is_clone_suffix(const char *text, const char *end) {
    if (clone_mark_length(text + 1) == 0)
        return false;
    while (text < end && *text == '.') {
        size_t length = clone_mark_length(text + 1);
        text += 1 + (length ? length : strspn(text + 1, "0123456789"));
    }
    return text == end;
}

/* The length without a version or the marks of a clone. */
static size_t stem_length(const char *symbol) {
    const char *end = symbol + strcspn(symbol, "@");
    if (end == symbol)
        return strlen(symbol);
    for (const char *dot = symbol + 1; (dot = memchr(dot, '.', end - dot)); dot++)
        if (is_clone_suffix(dot, end))
            return dot - symbol;
    return end - symbol;
}

/* LLVM's lazy JIT renames a static function to __orc_lcl.NAME.NUMBER. */
static const char *skip_promotion(const char *symbol) {
    static const char mark[] = "__orc_lcl.";
    bool is_promoted =
        jitscope_text_starts_with(symbol, mark) && strrchr(symbol, '.') > symbol + strlen(mark);
    return is_promoted ? symbol + strlen(mark) : symbol;
}

static char *copy_stem(const char *symbol) {
    const char *name = skip_promotion(symbol);
    char *stem = name == symbol ? strdup(name) : strndup(name, strrchr(name, '.') - name);
    if (stem)
        stem[stem_length(stem)] = '\0';
    return stem;
}

/* numba tags each name with a serial number and its compiler's options: f[abi:v1][abi:c8tJTIeFIjxB](double).
 */
static void mend_numba_name(char *name) {
    int length = 0;
    char *tags = strstr(name, "[abi:v");
    if (tags && sscanf(tags, "[abi:v%*[0-9]][abi:%*[^]]]%n", &length) == 0 && length > 0) {
        memmove(tags, tags + length, strlen(tags + length) + 1);
        jitscope_escapes_undo_numba(name);
    }
}

static void append_piece(const char *piece, size_t size, void *context) {
    struct jitscope_buffer *name = context;
    if (name->size + size > MAX_NAME_LENGTH)
        name->failed = true;
    jitscope_buffer_bytes(name, piece, size);
}

/* Uses the callback forms, because the others end the process when memory runs out. */
static char *demangle_stem(const char *stem) {
    struct jitscope_buffer name = {0};
    /* Rust's older symbols are also valid C++, so Rust goes first. */
    bool is_rust = rust_demangle_callback(stem, DMGL_NO_OPTS, append_piece, &name), known = is_rust;
    if (!is_rust) {
        jitscope_buffer_clear(&name);
        known =
            cplus_demangle_v3_callback(stem, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, append_piece, &name);
    }
    jitscope_buffer_u8(&name, 0);
    if (known && !name.failed) {
        (is_rust ? jitscope_escapes_undo_rust : mend_numba_name)((char *)name.data);
        return (char *)name.data;
    }
    jitscope_buffer_free(&name);
    return NULL;
}

bool jitscope_demangle_applies(const char *symbol) {
    return jitscope_text_starts_with(symbol, "_Z") || jitscope_text_starts_with(symbol, "_R");
}

char *jitscope_demangle(const char *symbol) {
    if (!jitscope_demangle_applies(skip_promotion(symbol)))
        return NULL;
    char *stem = copy_stem(symbol);
    char *name = stem ? demangle_stem(stem) : NULL;
    free(stem);
    return name;
}

char *jitscope_demangle_function(const char *symbol) {
    char *name = jitscope_demangle(symbol);
    if (!name && (name = copy_stem(symbol)))
        jitscope_escapes_undo_ada(name);
    return name;
}
