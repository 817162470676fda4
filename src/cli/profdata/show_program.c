/* The layout is that of llvm-profdata 22. */
#include "cli/profdata/show_program.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/must.h"
#include "base/text.h"

enum { YAML_KEY_WIDTH = 17 };

typedef JITSCOPE_ARRAY(const struct jitscope_described_counters *) described_list;

/* As in a merge, a description counts if its counters were linked in, and no earlier one has them. */
static described_list list_linked(const struct jitscope_correlation *program) {
    described_list linked = {0};
    struct jitscope_table seen = {0};
    for (size_t i = 0; i < program->described.count; i++) {
        const struct jitscope_described_counters *counters = &program->described.items[i];
        if (counters->offset >= program->counters_size || jitscope_table_get(&seen, counters->offset))
            continue;
        jitscope_must_succeed(jitscope_table_put(&seen, counters->offset, true));
        JITSCOPE_MUST_APPEND(&linked, counters);
    }
    jitscope_table_free(&seen);
    return linked;
}

static bool needs_quotes(const char *text) {
    static const char *const other_types[] = {"null", "Null",  "NULL",  "true", "True",
                                              "TRUE", "false", "False", "FALSE"};
    bool needed = !isalpha((unsigned char)*text) && *text != '_';
    for (const char *next = text; *next; next++)
        needed |= !isalnum((unsigned char)*next) && !strchr("_-.", *next);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(other_types); i++)
        needed |= strcmp(text, other_types[i]) == 0;
    return needed;
}

static void print_key(const char *indent, const char *key, FILE *out) {
    fprintf(out, "%s%-*s", indent, YAML_KEY_WIDTH, key);
}

static void print_text(const char *indent, const char *key, const char *text, FILE *out) {
    if (!text)
        return;
    struct jitscope_buffer printable = {0};
    jitscope_text_append_printable(&printable, text);
    const char *next = jitscope_must_have(printable.data), *quote = needs_quotes(next) ? "'" : "";
    print_key(indent, key, out);
    for (fputs(quote, out); *next; next++)
        fprintf(out, *next == '\'' ? "%c'" : "%c", *next);
    fprintf(out, "%s\n", quote);
    jitscope_buffer_free(&printable);
}

static void print_probe(const struct jitscope_described_counters *counters, FILE *out) {
    static const char indent[] = "    ";
    print_text("  - ", "Function Name:", counters->name, out);
    print_text(indent, "Linkage Name:", counters->linkage_name, out);
    print_key(indent, "CFG Hash:", out);
    fprintf(out, "0x%" PRIX64 "\n", counters->hash);
    print_key(indent, "Counter Offset:", out);
    fprintf(out, "0x%" PRIX64 "\n", counters->offset);
    print_key(indent, "Num Counters:", out);
    fprintf(out, "%" PRIu64 "\n", counters->count);
    print_text(indent, "File:", counters->file, out);
    if (!counters->line)
        return;
    print_key(indent, "Line:", out);
    fprintf(out, "%d\n", counters->line);
}

static void print_yaml(const described_list *linked, FILE *out) {
    fputs("---\nProbes:\n", out);
    for (size_t i = 0; i < linked->count; i++)
        print_probe(linked->items[i], out);
    fputs("...\n", out);
}

static int by_name(const void *left, const void *right) {
    const struct jitscope_described_counters *const *a = left, *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

static void print_summary(const struct jitscope_shown_program *shown, described_list *linked, FILE *out) {
    JITSCOPE_ARRAY_SORT(linked, by_name);
    for (size_t i = 0; shown->lists_names && i < linked->count; i++) {
        if (i && by_name(&linked->items[i - 1], &linked->items[i]) == 0)
            continue;
        jitscope_text_print(out, linked->items[i]->name);
        fputc('\n', out);
    }
    if (shown->tells_size)
        fprintf(out, "Counters section size: 0x%" PRIx64 " bytes\n", shown->program->counters_size);
    fprintf(out, "Found %zu functions\n", linked->count);
}

void jitscope_show_print_program(const void *context, FILE *out) {
    const struct jitscope_shown_program *shown = context;
    described_list linked = list_linked(shown->program);
    if (shown->as_yaml)
        print_yaml(&linked, out);
    else
        print_summary(shown, &linked, out);
    free(linked.items);
}
