#include "profiler/vm/cpython/functions.h"

#include <stdatomic.h>

#include "base/must.h"
#include "profiler/vm/cpython/lines.h"

enum {
    MOST_FOR_ALL = 24 << 20,
    MOST_FOR_ONE = 8 << 20,
    LEAST_FOR_ONE = 32 << 10,
    LARGEST_DESCRIPTION = 1 << 17, /* in words */
};

/* The limit is on the recorder's memory, which a pool of a hundred workers shares. */
static _Atomic size_t footprint_of_all;

void jitscope_cpython_functions_clear(struct jitscope_cpython_functions *functions) {
    for (size_t i = 0; i < functions->bodies.capacity; i++)
        jitscope_vm_body_release((void *)(uintptr_t)functions->bodies.entries[i].value);
    jitscope_table_free(&functions->bodies);
    footprint_of_all -= functions->footprint;
    functions->footprint = 0;
}

void jitscope_cpython_functions_trim(struct jitscope_cpython_functions *functions) {
    if (functions->footprint > (footprint_of_all > MOST_FOR_ALL ? LEAST_FOR_ONE : MOST_FOR_ONE))
        jitscope_cpython_functions_clear(functions);
}

static struct jitscope_vm_body *create_body(unsigned minor,
                                            const struct jitscope_cpython_description *given) {
    const char *name = given->bytes, *file = name + given->name_size, *table = file + given->file_size;
    if (!given->name_size || !given->file_size || file[-1] || table[-1])
        return NULL;
    struct jitscope_cpython_lines lines = jitscope_cpython_lines_decode(
        minor, jitscope_reader_over(table, given->line_table_size), given->first_line);
    const struct jitscope_range range = {.address = given->address, .size = lines.unit_count};
    struct jitscope_vm_body *body = jitscope_vm_body_create(
        &(struct jitscope_vm_description){.code = {.struct_size = sizeof(struct jitscope_code),
                                                   .name = name,
                                                   .ranges = &range,
                                                   .range_count = 1,
                                                   .file = *file ? file : NULL,
                                                   .line = given->first_line,
                                                   .lines = lines.rows.items,
                                                   .line_count = lines.rows.count},
                                          .is_interpreted = true});
    free(lines.rows.items);
    return body;
}

static void add_one(struct jitscope_cpython_functions *functions,
                    const struct jitscope_cpython_description *description) {
    if (jitscope_table_get(&functions->bodies, description->identity))
        return;
    struct jitscope_vm_body *body = create_body(functions->layout->minor, description);
    if (!body)
        return;
    jitscope_must_succeed(jitscope_table_put(&functions->bodies, description->identity, (uintptr_t)body));
    functions->footprint += body->footprint;
    footprint_of_all += body->footprint;
}

void jitscope_cpython_functions_add(struct jitscope_cpython_functions *functions, const uint64_t *words,
                                    size_t word_count) {
    while (word_count * sizeof *words >= sizeof(struct jitscope_cpython_description)) {
        const struct jitscope_cpython_description *description = (const void *)words;
        size_t size = jitscope_cpython_description_words(description);
        if (size > word_count)
            return;
        add_one(functions, description);
        words += size;
        word_count -= size;
    }
}

static void read_now(struct jitscope_cpython_functions *functions, uint64_t identity, uint64_t address) {
    struct jitscope_cpython_codes codes;
    codes.count = 1;
    codes.items[0] = (struct jitscope_cpython_code){.address = address};
    jitscope_cpython_codes_read(&codes, functions->layout, functions->memory, &functions->code_type);
    if (codes.items[0].identity != identity)
        return;
    uint64_t *words = jitscope_must_have(malloc(LARGEST_DESCRIPTION * sizeof *words));
    jitscope_cpython_functions_add(functions, words,
                                   jitscope_cpython_code_describe(&codes.items[0], functions->layout,
                                                                  functions->memory, words,
                                                                  LARGEST_DESCRIPTION));
    free(words);
}

struct jitscope_vm_body *jitscope_cpython_functions_find(struct jitscope_cpython_functions *functions,
                                                         uint64_t identity, uint64_t address) {
    if (identity < JITSCOPE_CPYTHON_FIRST_IDENTITY)
        return NULL;
    if (!jitscope_table_get(&functions->bodies, identity))
        read_now(functions, identity, address);
    return jitscope_table_get_pointer(&functions->bodies, identity);
}
