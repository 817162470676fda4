/* The page for one recording. */
#include "base/clock.h"
#include "profiler/report/describe.h"
#include "profiler/report/history.h"
#include "profiler/report/listing.h"
#include "profiler/report/page_source.h"
#include "profiler/report/timeline.h"
#include "profiler/report/views.h"
#include "profiler/report/waits.h"

/* Code is added from the hottest down, until this is spent. That keeps any page small. */
enum { INSTRUCTION_BUDGET = 250000 };

#define FINEST_TICK (100 * JITSCOPE_MICROSECOND)

struct page {
    const struct jitscope_view *view;
    const struct jitscope_recording *recording;
    struct jitscope_page_data data;
    struct jitscope_history history;
    uint64_t tick; /* the page's unit of time, in nanoseconds */
    struct jitscope_page_source source;
    bool *is_on_stack; /* for each compilation */
};

static int64_t ticks(const struct page *page, uint64_t time) {
    return (int64_t)(JITSCOPE_MIN(time, page->recording->duration) / page->tick);
}

/* Returns the page's node for each of the tree's. */
static uint32_t *add_functions_and_tree(struct page *page, const struct jitscope_stack_tree *stacks) {
    const struct jitscope_recording *recording = page->recording;
    struct jitscope_page_data *data = &page->data;
    uint32_t *functions = jitscope_must_allocate(recording->functions.count + 1, sizeof *functions);
    uint32_t *bodies = jitscope_must_allocate(recording->compilations.count, sizeof *bodies);
    json_t *counts = json_object();
    for (uint32_t i = 0; i <= recording->functions.count; i++) {
        struct jitscope_bodies own = {0};
        if (i < recording->functions.count)
            own = jitscope_history_of(&page->history, i);
        functions[i] = i;
        jitscope_page_data_add_function(data, jitscope_function_at(recording, i));
        jitscope_page_data_add(data, JITSCOPE_PAGE_FUNCTION_BODIES, (int64_t)own.count);
        jitscope_page_data_add(data, JITSCOPE_PAGE_FUNCTION_REPEATS, jitscope_bodies_repeats(own));
        if (jitscope_counts_of(page->view->counts, i))
            jitscope_page_set_numbered(counts, i,
                                       jitscope_counts_json(jitscope_counts_of(page->view->counts, i)));
    }
    for (uint32_t i = 0; i < recording->compilations.count; i++) {
        const struct jitscope_compilation *body = page->history.bodies[i].compilation;
        bodies[body - recording->compilations.items] = i;
        jitscope_page_data_add_text(data, JITSCOPE_PAGE_BODY_TIER, body->tier);
        jitscope_page_data_add(data, JITSCOPE_PAGE_BODY_SIZE,
                               body->frame_kind == JITSCOPE_FRAME_KERNEL ? 0 : body->size);
        jitscope_page_data_add(data, JITSCOPE_PAGE_BODY_LOADED,
                               jitscope_compilation_is_jits(body) ? ticks(page, body->loaded) : -1);
        jitscope_page_data_add(data, JITSCOPE_PAGE_BODY_UNLOADED,
                               body->unloaded == JITSCOPE_NEVER ? -1 : ticks(page, body->unloaded));
    }
    jitscope_json_set(data->head, "counts", counts);
    uint32_t *nodes = jitscope_page_data_add_tree(data, recording, stacks, functions, bodies);
    free(bodies);
    free(functions);
    return nodes;
}

static void add_threads(struct page *page) {
    json_t *threads = json_array();
    for (size_t i = 0; i < page->recording->threads.count; i++) {
        const struct jitscope_thread *thread = &page->recording->threads.items[i];
        jitscope_json_append(threads, json_pack("{s:o,s:o,s:I,s:I}", "name", jitscope_json_text(thread->name),
                                                "process", jitscope_json_text(thread->process_name), "tid",
                                                (json_int_t)thread->tid, "pid", (json_int_t)thread->pid));
    }
    jitscope_json_set(page->data.head, "threads", threads);
}

static void add_samples(struct page *page) {
    struct jitscope_timeline timeline = jitscope_timeline_make(page->view->selection);
    uint32_t *nodes = add_functions_and_tree(page, &timeline.stacks);
    for (size_t i = 0; i < timeline.samples.count; i++) {
        const struct jitscope_timed_sample *sample = &timeline.samples.items[i];
        jitscope_page_data_add_sample(&page->data, ticks(page, sample->time), sample->thread,
                                      nodes[sample->node], sample->weight, sample->spent_on);
        jitscope_page_data_add(&page->data, JITSCOPE_PAGE_SAMPLE_STATE, sample->state);
        jitscope_page_data_add(&page->data, JITSCOPE_PAGE_SAMPLE_IS_STRETCH, sample->is_stretch);
    }
    for (size_t i = 0; i < timeline.stacks.items.count; i++) {
        uint32_t site = timeline.stacks.items.items[i];
        if (site != JITSCOPE_NONE && page->recording->sites.items[site].compilation != JITSCOPE_NONE)
            page->is_on_stack[page->recording->sites.items[site].compilation] = true;
    }
    free(nodes);
    jitscope_timeline_free(&timeline);
}

/* ---- Machine code ---- */

static json_t *listing_json(struct page *page, const struct jitscope_compilation *compilation,
                            const struct jitscope_listing *listing) {
    json_t *instructions = json_array();
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const struct jitscope_instruction *it = &listing->instructions.items[i];
        json_t *row =
            json_pack("[i,o,o]", (int)it->size, jitscope_json_text(it->text), jitscope_json_text(it->target));
        if (i == 0 || !jitscope_instructions_share_origin(it - 1, it)) {
            char *inlined = jitscope_listing_inline_path(&compilation->details->code, it->inline_call);
            jitscope_json_append(
                row, json_pack("[I,I,o]", (json_int_t)jitscope_text_table_index(&page->data.texts, it->file),
                               (json_int_t)it->line, jitscope_json_text(inlined)));
            free(inlined);
            jitscope_page_source_add(&page->source, it->file, it->line, it->line);
        }
        jitscope_json_append(instructions, row);
    }
    const char *problem = jitscope_compilation_is_bytecode(compilation)
                              ? "This code was interpreted, so it has no machine code of its own."
                              : listing->problem;
    return json_pack("{s:s?,s:o}", "problem", problem, "instructions", instructions);
}

static int compare_heat(const void *left, const void *right) {
    const struct jitscope_compiled_body *a = *(const struct jitscope_compiled_body *const *)left,
                                        *b = *(const struct jitscope_compiled_body *const *)right;
    return a->samples != b->samples ? JITSCOPE_COMPARE(b->samples, a->samples) : JITSCOPE_COMPARE(a, b);
}

/* The program's view has no row for the runtime's code, unless the program was inlined into that. */
static bool can_be_shown(const struct page *page, const struct jitscope_compilation *compilation) {
    const struct jitscope_program_view *program = page->view->selection->program;
    if (!compilation->details)
        return false;
    return !program || page->is_on_stack[compilation - page->recording->compilations.items] ||
           jitscope_program_view_shows(program, compilation->function) != JITSCOPE_PROGRAM_HIDES;
}

static void add_listings(struct page *page) {
    JITSCOPE_ARRAY(const struct jitscope_compiled_body *) bodies = {0};
    for (size_t i = 0; i < page->recording->compilations.count; i++)
        if (can_be_shown(page, page->history.bodies[i].compilation))
            JITSCOPE_MUST_APPEND(&bodies, &page->history.bodies[i]);
    JITSCOPE_ARRAY_SORT(&bodies, compare_heat);

    struct jitscope_disassembler *disassembler = jitscope_disassembler_create(page->recording, false);
    for (size_t i = 0, spent = 0; i < bodies.count && spent < INSTRUCTION_BUDGET; i++) {
        const struct jitscope_compilation *compilation = bodies.items[i]->compilation;
        struct jitscope_listing listing = jitscope_listing_make(disassembler, compilation);
        if (listing.instructions.count <= INSTRUCTION_BUDGET) {
            char *key = jitscope_must_format("%td", bodies.items[i] - page->history.bodies);
            jitscope_json_list_put(&page->data.listings.members, key,
                                   listing_json(page, compilation, &listing));
            free(key);
            spent += listing.instructions.count + 1;
        }
        jitscope_listing_free(&listing);
    }
    jitscope_disassembler_destroy(disassembler);
    free(bodies.items);
}

void jitscope_view_page(const struct jitscope_view *view) {
    const struct jitscope_recording *recording = view->selection->recording;
    struct page page = {
        .view = view,
        .recording = recording,
        .history = jitscope_history_make(view->selection),
        .tick = JITSCOPE_MAX(FINEST_TICK, recording->duration / INT32_MAX + 1),
        .is_on_stack = jitscope_must_allocate(recording->compilations.count, sizeof(bool)),
    };
    jitscope_page_data_start(&page.data, "profile");
    json_t *head = page.data.head;
    add_threads(&page);
    add_samples(&page);
    page.source = jitscope_page_source_make(view, &page.data);
    jitscope_page_data_add_run(&page.data, view->selection);
    jitscope_json_set(head, "tick", jitscope_json_seconds(page.tick));
    jitscope_json_set_count(head, "recompiledOften", JITSCOPE_RECOMPILED_OFTEN);
    uint32_t waiter = recording->is_wall ? jitscope_waits_longest(view->selection) : JITSCOPE_NONE;
    if (waiter != JITSCOPE_NONE)
        jitscope_json_set_count(head, "longestWaiter", waiter);
    add_listings(&page);
    jitscope_page_source_finish(&page.source);
    jitscope_page_data_finish(&page.data, view->stream);
    free(page.is_on_stack);
    jitscope_history_free(&page.history);
}
