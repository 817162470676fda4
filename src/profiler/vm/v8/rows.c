#include "profiler/vm/v8/rows.h"

#include "base/must.h"
#include "profiler/vm/spelling.h"
#include "profiler/vm/v8/symbol.h"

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

static uint64_t position_of(const struct jitscope_line *row) {
    return jitscope_table_pair(row->line, row->column);
}

static bool has_position(const struct jitscope_v8_scripts *scripts, uint32_t script, uint64_t position) {
    return jitscope_table_get(&scripts->owners, position) == script ||
           jitscope_table_get(&scripts->positions, key_in_script(script, position));
}

/* Gives 0 for a symbol with no script, as in WebAssembly. */
static uint32_t add_script(struct jitscope_v8_scripts *scripts, const char *symbol,
                           struct jitscope_line *start_out) {
    struct jitscope_vm_symbol parsed = jitscope_vm_symbol_parse(symbol, "");
    uint32_t script =
        parsed.file ? jitscope_strings_add(&scripts->names, parsed.file, parsed.file_length) : 0;
    *start_out = (struct jitscope_line){.line = parsed.line, .column = parsed.column};
    jitscope_vm_symbol_free(&parsed);
    return script;
}

/* This and the next two give 0 if they cannot tell. */
static uint32_t script_named_by(const struct jitscope_v8_scripts *scripts, const struct jitscope_line *row) {
    if (!row->file)
        return 0;
    char *path = jitscope_spelling_url_path(row->file, strlen(row->file));
    const char *name = path ? path : row->file;
    uint32_t script = jitscope_strings_find(&scripts->names, name, strlen(name));
    free(path);
    return script;
}

/* A row's script is named in the next row, unless its position shows that V8 has mended this. */
static uint32_t script_by_names(const struct jitscope_v8_scripts *scripts, const struct jitscope_line *row) {
    uint32_t here = script_named_by(scripts, row), next = script_named_by(scripts, row + 1);
    bool is_mended = here && next && has_position(scripts, here, position_of(row)) &&
                     !has_position(scripts, next, position_of(row));
    return is_mended ? here : next;
}

struct function {
    uint32_t script;
    uint32_t first_line;
    bool is_listed;
};

/* `neighbours` are the positions of the rows before and after. */
static uint32_t script_by_position(const struct jitscope_v8_scripts *scripts, const struct function *function,
                                   const struct jitscope_line *row, const uint64_t neighbours[2],
                                   bool seems_inlined) {
    uint64_t position = position_of(row), owner = jitscope_table_get(&scripts->owners, position);
    if (has_position(scripts, function->script, position))
        return function->script;
    bool may_be_own = !function->is_listed && !seems_inlined && row->line >= function->first_line;
    if (!owner || owner == SEVERAL_SCRIPTS)
        return may_be_own ? function->script : 0;
    /* One position may be in another script by chance, but hardly two in a row. */
    for (size_t i = 0; i < 2; i++)
        may_be_own &= neighbours[i] == position || !has_position(scripts, (uint32_t)owner, neighbours[i]);
    return may_be_own ? 0 : (uint32_t)owner;
}

/* A row whose script cannot be told loses its line, which would be shown in the wrong file. */
static void mend_turbofan(struct jitscope_v8_scripts *scripts, const struct function *function,
                          struct jitscope_line *rows, const bool *seem_inlined, size_t count) {
    for (size_t i = 0; i < count && !scripts->names_inlined_scripts; i++) {
        uint32_t named = script_named_by(scripts, &rows[i]);
        scripts->names_inlined_scripts = named && named != function->script;
    }
    uint64_t before = 0;
    for (size_t i = 0; i < count; i++) {
        struct jitscope_line *row = &rows[i];
        bool is_last = i + 1 == count;
        const uint64_t neighbours[] = {before, is_last ? 0 : position_of(row + 1)};
        before = position_of(row);
        uint32_t script = scripts->names_inlined_scripts && !is_last ? script_by_names(scripts, row) : 0;
        if (!script)
            script = script_by_position(scripts, function, row, neighbours, seem_inlined[i]);
        row->file =
            script && script != function->script ? jitscope_strings_text(&scripts->names, script) : NULL;
        if (!script)
            row->line = row->column = 0;
        else if (script == function->script && !function->is_listed)
            learn_position(scripts, script, position_of(row));
    }
}

/* Nonsense can hit a real position, so one unknown row discredits them all. */
static bool mend_maglev(const struct jitscope_v8_scripts *scripts, uint32_t script,
                        struct jitscope_line *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!has_position(scripts, script, position_of(&rows[i])))
            return false;
        rows[i].file = NULL;
    }
    return true;
}

void jitscope_v8_scripts_note(struct jitscope_v8_scripts *scripts, const char *symbol) {
    struct jitscope_line first;
    add_script(scripts, symbol, &first);
}

size_t jitscope_v8_rows_mend(struct jitscope_v8_scripts *scripts, const char *symbol,
                             struct jitscope_line *rows, const bool *seem_inlined, size_t count) {
    struct jitscope_line first;
    uint32_t script = add_script(scripts, symbol, &first);
    if (!script)
        return count;
    uint64_t start = position_of(&first);
    learn_position(scripts, script, start);

    enum jitscope_v8_tier tier = jitscope_v8_symbol_tier(symbol);
    if (tier == JITSCOPE_V8_INTERPRETER || tier == JITSCOPE_V8_BASELINE) {
        for (size_t i = 0; i < count; i++)
            learn_position(scripts, script, position_of(&rows[i]));
        jitscope_must_succeed(jitscope_table_put(&scripts->listed, key_in_script(script, start), true));
        return 0;
    }
    if (tier == JITSCOPE_V8_MAGLEV)
        return mend_maglev(scripts, script, rows, count) ? count : 0;
    struct function function = {script, first.line,
                                jitscope_table_get(&scripts->listed, key_in_script(script, start))};
    mend_turbofan(scripts, &function, rows, seem_inlined, count);
    return count;
}
