#include "profiler/report/feedback/rows.h"

#include "format/profiler/code.h"

/* The function itself, or all copies of one that was inlined at one place. */
struct context {
    uint32_t parent; /* JITSCOPE_NONE for the function itself */
    uint32_t depth;
    struct jitscope_sample_place place;
    uint32_t name;
    double total; /* of its own instructions */
};

struct row {
    uint32_t context;
    struct jitscope_sample_count count;
};

struct maker {
    struct jitscope_feedback_symbols *symbols;
    const struct jitscope_compilation *compilation;
    const struct jitscope_code_runs *runs;
    double scale;
    JITSCOPE_ARRAY(struct context) contexts;
    uint32_t *contexts_by_call; /* JITSCOPE_NONE for a call that cannot be named */
    JITSCOPE_ARRAY(struct row) rows;
};

/* ---- Places ---- */

/* LLVM packs three numbers into a discriminator. A zero is one set bit; any other takes 7 bits, or 14 if the
 * seventh is set. */
static uint32_t take_component(uint32_t *packed) {
    enum { IS_ZERO = 1, IS_LONG = 0x40, LOW_BITS = 0x1f, HIGH_BITS = 0xfe0, SHORT_SIZE = 7, LONG_SIZE = 14 };
    uint32_t bits = *packed;
    *packed >>= bits & IS_ZERO ? 1 : bits & IS_LONG ? LONG_SIZE : SHORT_SIZE;
    return bits & IS_ZERO ? 0 : (bits >> 1 & LOW_BITS) | (bits & IS_LONG ? bits >> 2 & HIGH_BITS : 0);
}

/* The second number says for how many rounds of an unrolled or vectorised loop the code stands. */
static uint32_t duplication_factor(uint32_t discriminator) {
    take_component(&discriminator);
    uint32_t factor = take_component(&discriminator);
    return factor ? factor : 1;
}

static struct jitscope_sample_place place_in(const struct jitscope_code *code, uint32_t inline_call,
                                             uint32_t line, uint32_t discriminator) {
    uint32_t first_line = inline_call ? code->inline_calls[inline_call - 1].line : code->line;
    return (struct jitscope_sample_place){(line - first_line) & JITSCOPE_SAMPLE_MAX_LINE,
                                          take_component(&discriminator)};
}

static uint32_t find_context(struct maker *maker, struct jitscope_table *known, uint32_t inline_call) {
    const struct jitscope_details *details = maker->compilation->details;
    const struct jitscope_inline_call *call = &details->code.inline_calls[inline_call - 1];
    uint32_t discriminator = details->info.calls ? details->info.calls[inline_call - 1].discriminator : 0;
    struct context context = {
        .parent = maker->contexts_by_call[call->parent],
        .place = place_in(&details->code, call->parent, call->call_line, discriminator),
        .name = jitscope_feedback_symbol_of(maker->symbols, maker->compilation, inline_call)};
    if (context.parent == JITSCOPE_NONE || !context.name)
        return JITSCOPE_NONE;
    context.depth = maker->contexts.items[context.parent].depth + 1;
    if (context.depth >= JITSCOPE_SAMPLE_MAX_DEPTH)
        return JITSCOPE_NONE;
    uint64_t key = jitscope_hash_u64(jitscope_table_pair(context.parent, context.name)) ^
                   jitscope_hash_u64(~jitscope_sample_place_key(context.place));
    if (!jitscope_table_get(known, key)) {
        jitscope_must_succeed(jitscope_table_put(known, key, maker->contexts.count));
        JITSCOPE_MUST_APPEND(&maker->contexts, context);
    }
    return (uint32_t)jitscope_table_get(known, key);
}

static void find_contexts(struct maker *maker) {
    size_t count = maker->compilation->details->code.inline_call_count;
    struct jitscope_table known = {0};
    maker->contexts_by_call = jitscope_must_allocate(count + 1, sizeof *maker->contexts_by_call);
    JITSCOPE_MUST_APPEND(&maker->contexts,
                         (struct context){JITSCOPE_NONE, .name = jitscope_feedback_symbol_of(
                                                             maker->symbols, maker->compilation, 0)});
    for (uint32_t call = 1; call <= count; call++)
        maker->contexts_by_call[call] = find_context(maker, &known, call);
    jitscope_table_free(&known);
}

/* ---- Instructions ---- */

static uint64_t whole(const struct maker *maker, double count) {
    return (uint64_t)JITSCOPE_MIN(count * maker->scale + 0.5, (double)INT64_MAX);
}

static void add_target(struct maker *maker, struct row row, uint32_t name, double count) {
    row.count =
        (struct jitscope_sample_count){row.count.place, JITSCOPE_SAMPLE_TARGET, name, whole(maker, count)};
    if (name && row.count.samples)
        JITSCOPE_MUST_APPEND(&maker->rows, row);
}

/* `seen` are the calls that samples show the instruction making. */
static void add_targets(struct maker *maker, struct row row, uint32_t index, size_t first_seen,
                        size_t end_seen) {
    const struct jitscope_block_instruction *instruction = &maker->runs->graph.instructions.items[index];
    const struct jitscope_compilation *compilation = maker->compilation;
    const struct jitscope_seen_call *seen = maker->runs->calls.items;
    double count = maker->runs->counts[index], sum = 0;
    bool leaves =
        instruction->flow == JITSCOPE_FLOW_CALL ||
        (instruction->flow == JITSCOPE_FLOW_JUMP &&
         !jitscope_code_offset_of(&compilation->details->code, instruction->target, &(uint32_t){0}));
    uint32_t name = leaves && count > 0 && instruction->target
                        ? jitscope_feedback_symbol_at(maker->symbols, compilation, instruction->target)
                        : 0;
    add_target(maker, row, name, count);
    for (size_t i = first_seen; i < end_seen; i++)
        sum += seen[i].count;
    /* The stack of a direct call may show a function that its target has jumped to. But a JIT's calls may go
       through stubs, or have been saved without their relocations. */
    bool is_open = !instruction->target || (!name && compilation->is_in_object);
    for (size_t i = first_seen; is_open && sum > 0 && i < end_seen; i++) {
        const struct jitscope_compilation *callee =
            &maker->symbols->recording->compilations.items[seen[i].callee];
        add_target(maker, row, jitscope_feedback_symbol_of(maker->symbols, callee, 0),
                   maker->symbols->recording->gives_branches ? seen[i].count : count * seen[i].count / sum);
    }
}

static void add_instructions(struct maker *maker) {
    const struct jitscope_details *details = maker->compilation->details;
    const struct jitscope_code_runs *runs = maker->runs;
    size_t passed_rows = 0, end_seen = 0;
    for (uint32_t i = 0; i < runs->graph.instructions.count; i++) {
        const struct jitscope_block_instruction *instruction = &runs->graph.instructions.items[i];
        size_t first_seen = end_seen;
        while (end_seen < runs->calls.count && runs->calls.items[end_seen].instruction == i)
            end_seen++;
        while (passed_rows < details->info.row_count &&
               details->info.rows[passed_rows].offset <= instruction->offset)
            passed_rows++;
        uint32_t discriminator = passed_rows ? details->info.rows[passed_rows - 1].discriminator : 0;
        const struct jitscope_line *line = jitscope_code_line_at(&details->code, instruction->offset);
        uint32_t context = line ? maker->contexts_by_call[line->inline_call] : JITSCOPE_NONE;
        if (context == JITSCOPE_NONE)
            continue;
        /* As in LLVM's profiles, whose thresholds for inlining expect it. */
        maker->contexts.items[context].total += runs->counts[i] * instruction->size;
        if (!line->line)
            continue;
        struct row row = {context,
                          {place_in(&details->code, line->inline_call, line->line, discriminator),
                           .samples = whole(maker, runs->counts[i] * duplication_factor(discriminator))}};
        JITSCOPE_MUST_APPEND(&maker->rows, row);
        add_targets(maker, row, i, first_seen, end_seen);
    }
}

/* ---- Building ---- */

static int compare_places(const struct row *a, const struct row *b) {
    int order = JITSCOPE_COMPARE(a->context, b->context);
    return order ? order : jitscope_sample_count_compare(&a->count, &b->count);
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : JITSCOPE_COMPARE(b->count.samples, a->count.samples);
}

/* The builder adds up a function that is entered again, so each context brings its total to its callers. */
static void enter(struct jitscope_sample_builder *builder, const struct maker *maker, uint32_t index,
                  uint64_t total) {
    const struct context *context = &maker->contexts.items[index];
    if (context->parent != JITSCOPE_NONE)
        enter(builder, maker, context->parent, total);
    jitscope_sample_builder_enter(
        builder,
        (struct jitscope_sample_function){.place = context->place, .name = context->name, .total = total});
}

/* A line ran as often as its busiest instruction. Its calls add up. */
static void build(struct jitscope_sample_builder *builder, struct maker *maker) {
    JITSCOPE_ARRAY_SORT(&maker->rows, compare_rows);
    const struct row *rows = maker->rows.items;
    for (size_t index = 0, i = 0; index < maker->contexts.count; index++) {
        const struct context *context = &maker->contexts.items[index];
        enter(builder, maker, (uint32_t)index, whole(maker, context->total));
        if (index == 0)
            jitscope_sample_builder_function(builder)->head = whole(maker, maker->runs->entries);
        for (; i < maker->rows.count && rows[i].context == index; i++)
            if (i == 0 || rows[i].count.kind == JITSCOPE_SAMPLE_TARGET ||
                compare_places(&rows[i - 1], &rows[i]))
                jitscope_sample_builder_count(builder, rows[i].count);
        for (uint32_t level = 0; level <= context->depth; level++)
            jitscope_sample_builder_leave(builder);
    }
}

void jitscope_feedback_rows_add(struct jitscope_sample_builder *builder,
                                struct jitscope_feedback_symbols *symbols,
                                const struct jitscope_compilation *compilation,
                                const struct jitscope_code_runs *runs, double scale) {
    struct maker maker = {.symbols = symbols, .compilation = compilation, .runs = runs, .scale = scale};
    find_contexts(&maker);
    add_instructions(&maker);
    build(builder, &maker);
    free(maker.contexts.items);
    free(maker.contexts_by_call);
    free(maker.rows.items);
}
