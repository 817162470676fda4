#include "record/sources/v8_rows.h"

#include "base/must.h"
#include "recording/spelling.h"

#define SEVERAL_SCRIPTS UINT64_MAX

void jitscope_v8_scripts_free(struct jitscope_v8_scripts *scripts) {
    jitscope_strings_free(&scripts->names);
    jitscope_table_free(&scripts->owners);
    jitscope_table_free(&scripts->positions);
    jitscope_table_free(&scripts->listed);
}

static uint64_t key_in_script(uint64_t script, uint64_t position) {
    return jitscope_hash_u64(position) ^ script;
}

static void learn_position(struct jitscope_v8_scripts *scripts, uint32_t script, uint64_t position) {
    uint64_t owner = jitscope_table_get(&scripts->owners, position);
    if (owner == script)
        return;
    if (owner && owner != SEVERAL_SCRIPTS)
        jitscope_must_succeed(jitscope_table_put(&scripts->positions, key_in_script(owner, position), true));
    if (owner)
        jitscope_must_succeed(jitscope_table_put(&scripts->positions, key_in_script(script, position), true));
    jitscope_must_succeed(jitscope_table_put(&scripts->owners, position, owner ? SEVERAL_SCRIPTS : script));
}

struct function {
    uint32_t script;
    uint32_t first_line;
    bool is_listed;
};

/* A row whose script cannot be told loses its line, which would be shown in the wrong file. */
static void find_script(const struct jitscope_v8_scripts *scripts, const struct function *function,
                        struct jitscope_line *row) {
    uint32_t named = row->file ? jitscope_strings_find(&scripts->names, row->file, strlen(row->file)) : 0;
    if (named && named != function->script) /* a V8 that names the right script */
        return;
    row->file = NULL;
    uint64_t position = jitscope_table_pair(row->line, row->column);
    uint64_t owner = jitscope_table_get(&scripts->owners, position);
    if (owner == function->script ||
        jitscope_table_get(&scripts->positions, key_in_script(function->script, position)) ||
        (!function->is_listed && row->line >= function->first_line))
        return;
    if (owner && owner != SEVERAL_SCRIPTS)
        row->file = jitscope_strings_text(&scripts->names, (uint32_t)owner);
    else
        row->line = row->column = 0;
}

size_t jitscope_v8_rows_mend(struct jitscope_v8_scripts *scripts, const char *symbol,
                             struct jitscope_line *rows, size_t count) {
    struct jitscope_spelling spelling = jitscope_spelling_parse(symbol);
    if (!spelling.file) /* WebAssembly */
        return count;
    uint32_t script = jitscope_strings_add(&scripts->names, spelling.file, spelling.file_length);
    uint64_t start = jitscope_table_pair(spelling.line, spelling.column);
    learn_position(scripts, script, start);

    if (spelling.runs_bytecode) {
        for (size_t i = 0; i < count; i++)
            learn_position(scripts, script, jitscope_table_pair(rows[i].line, rows[i].column));
        jitscope_must_succeed(jitscope_table_put(&scripts->listed, key_in_script(script, start), true));
        return 0;
    }
    struct function function = {script, spelling.line,
                                jitscope_table_get(&scripts->listed, key_in_script(script, start))};
    for (size_t i = 0; i < count; i++)
        find_script(scripts, &function, &rows[i]);
    return count;
}
