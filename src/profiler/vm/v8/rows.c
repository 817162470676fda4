#include "profiler/vm/v8/rows.h"

#include "base/must.h"
#include "base/strings.h"
#include "profiler/vm/spelling.h"
#include "profiler/vm/v8/symbol.h"

#define SEVERAL_SCRIPTS UINT64_MAX

struct scripts {
    struct jitscope_strings names;
    struct jitscope_table owners;    /* by line and column: the one script with code there, or several */
    struct jitscope_table positions; /* the scripts of those that have several */
    struct jitscope_table listed;    /* the functions whose positions are known */
    bool names_inlined_scripts;      /* some row has named another script than its function's */
};

void *jitscope_v8_rows_create(void) {
    return jitscope_must_allocate(1, sizeof(struct scripts));
}

void jitscope_v8_rows_destroy(void *state) {
    struct scripts *scripts = state;
    jitscope_strings_free(&scripts->names);
    jitscope_table_free(&scripts->owners);
    jitscope_table_free(&scripts->positions);
    jitscope_table_free(&scripts->listed);
    free(scripts);
}

static uint64_t key_in_script(uint64_t script, uint64_t position) {
    return jitscope_hash_u64(position) ^ script;
}

static void learn_position(struct scripts *scripts, uint32_t script, uint64_t position) {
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

static bool has_position(const struct scripts *scripts, uint32_t script, uint64_t position) {
    return jitscope_table_get(&scripts->owners, position) == script ||
           jitscope_table_get(&scripts->positions, key_in_script(script, position));
}

/* Gives 0 for a symbol with no script, as in WebAssembly. */
static uint32_t add_script(struct scripts *scripts, const char *symbol, struct jitscope_line *start_out) {
    struct jitscope_vm_symbol parsed = {0};
    jitscope_v8_symbol_parse(symbol, "", &parsed);
    *start_out = (struct jitscope_line){.line = parsed.line, .column = parsed.column};
    if (!parsed.file)
        return 0;
    char *path = jitscope_spelling_url_path(parsed.file, parsed.file_length);
    uint32_t script = path ? jitscope_strings_add(&scripts->names, path, strlen(path))
                           : jitscope_strings_add(&scripts->names, parsed.file, parsed.file_length);
    free(path);
    return script;
}

/* This and the next two give 0 if they cannot tell. */
static uint32_t script_named_by(const struct scripts *scripts, const struct jitscope_line *row) {
    if (!row->file)
        return 0;
    char *path = jitscope_spelling_url_path(row->file, strlen(row->file));
    const char *name = path ? path : row->file;
    uint32_t script = jitscope_strings_find(&scripts->names, name, strlen(name));
    free(path);
    return script;
}

/* A row's script is named in the next row, unless its position shows that V8 has mended this. */
static uint32_t script_by_names(const struct scripts *scripts, const struct jitscope_line *row) {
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
static uint32_t script_by_position(const struct scripts *scripts, const struct function *function,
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

/* Whether the name in this row or the next has another length than the first row's. The last row's name may
 * run on into padding, and so is passed over. */
static bool is_near_other_script(const struct jitscope_vm_rows *rows, size_t row) {
    const struct jitscope_jitdump_row *written = rows->written;
    size_t index = rows->origins[row], last = JITSCOPE_MAX(rows->written_count, 2) - 2;
    return written[JITSCOPE_MIN(index, last)].file_size != written->file_size ||
           written[JITSCOPE_MIN(index + 1, last)].file_size != written->file_size;
}

/* A row whose script cannot be told loses its line, which would be shown in the wrong file. */
static void mend_turbofan(struct scripts *scripts, const struct function *function,
                          const struct jitscope_vm_rows *all) {
    struct jitscope_line *rows = all->items;
    size_t count = all->count;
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
            script = script_by_position(scripts, function, row, neighbours, is_near_other_script(all, i));
        row->file =
            script && script != function->script ? jitscope_strings_text(&scripts->names, script) : NULL;
        if (!script)
            row->line = row->column = 0;
        else if (script == function->script && !function->is_listed)
            learn_position(scripts, script, position_of(row));
    }
}

/* Nonsense can hit a real position, so one unknown row discredits them all. */
static bool mend_maglev(const struct scripts *scripts, uint32_t script, struct jitscope_line *rows,
                        size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!has_position(scripts, script, position_of(&rows[i])))
            return false;
        rows[i].file = NULL;
    }
    return true;
}

void jitscope_v8_rows_mend(void *state, const char *symbol, struct jitscope_vm_rows *rows) {
    struct scripts *scripts = state;
    struct jitscope_line first;
    uint32_t script = add_script(scripts, symbol, &first);
    if (!rows)
        return;
    /* The column is in the discriminator's place. */
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i].column = rows->written[rows->origins[i]].discriminator;
    if (!script)
        return;
    uint64_t start = position_of(&first), key = key_in_script(script, start);
    learn_position(scripts, script, start);

    enum jitscope_v8_tier tier = jitscope_v8_symbol_tier(symbol);
    if (tier == JITSCOPE_V8_INTERPRETER || tier == JITSCOPE_V8_BASELINE) {
        for (size_t i = 0; i < rows->count; i++)
            learn_position(scripts, script, position_of(&rows->items[i]));
        jitscope_must_succeed(jitscope_table_put(&scripts->listed, key, true));
        rows->count = 0;
    } else if (tier != JITSCOPE_V8_MAGLEV) {
        mend_turbofan(
            scripts, &(struct function){script, first.line, jitscope_table_get(&scripts->listed, key)}, rows);
    } else if (!mend_maglev(scripts, script, rows->items, rows->count)) {
        rows->count = 0;
    }
}
