/* The columns of a page that hold its stacks: the sites, their frames, and the tree of them. */
#include "profiler/report/page_data.h"
#include "profiler/report/roles.h"

struct used_site {
    uint32_t function;
    uint32_t body; /* or JITSCOPE_NONE */
    uint32_t offset;
    uint32_t site; /* JITSCOPE_NONE for the root of the stacks that were cut short */
};

/* In this order neighbours differ little, so their columns pack well. */
static int compare_sites(const void *left, const void *right) {
    const struct used_site *a = left, *b = right;
    if (a->function != b->function)
        return JITSCOPE_COMPARE(a->function, b->function);
    return a->body != b->body ? JITSCOPE_COMPARE(a->body, b->body) : JITSCOPE_COMPARE(a->offset, b->offset);
}

static uint32_t function_of(const struct jitscope_recording *recording, const uint32_t *functions,
                            const struct jitscope_frame *frame) {
    return functions[JITSCOPE_MIN(frame->function, recording->functions.count)];
}

static void add_site(struct jitscope_page_data *data, const struct jitscope_recording *recording,
                     const uint32_t *functions, const struct used_site *used) {
    struct jitscope_frames frames = jitscope_frames_at(recording, used->site);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SITE_BODY,
                           used->body == JITSCOPE_NONE ? -1 : (int64_t)used->body);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SITE_OFFSET, used->offset);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SITE_FRAMES, frames.count);
    for (const struct jitscope_frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
        jitscope_page_data_add(data, JITSCOPE_PAGE_FRAME_FUNCTION, function_of(recording, functions, frame));
        jitscope_page_data_add_text(data, JITSCOPE_PAGE_FRAME_FILE, jitscope_frame_file(recording, frame));
        jitscope_page_data_add(data, JITSCOPE_PAGE_FRAME_LINE, frame->line);
    }
}

/* Returns each site's place in the page, by the site plus one, so that JITSCOPE_NONE comes first. */
static uint32_t *add_sites(struct jitscope_page_data *data, const struct jitscope_recording *recording,
                           const struct jitscope_stack_tree *stacks, const uint32_t *functions,
                           const uint32_t *bodies) {
    uint32_t *places = jitscope_must_allocate(recording->sites.count + 1, sizeof *places);
    for (size_t i = 0; i < stacks->items.count; i++)
        places[stacks->items.items[i] + 1] = true;
    JITSCOPE_ARRAY(struct used_site) sites = {0};
    for (uint32_t i = 0; i <= recording->sites.count; i++) {
        uint32_t site = i - 1;
        if (!places[i])
            continue;
        struct used_site used = {function_of(recording, functions, jitscope_frames_at(recording, site).items),
                                 JITSCOPE_NONE, 0, site};
        if (bodies && site != JITSCOPE_NONE && recording->sites.items[site].compilation != JITSCOPE_NONE) {
            used.body = bodies[recording->sites.items[site].compilation];
            used.offset = recording->sites.items[site].offset;
        }
        JITSCOPE_MUST_APPEND(&sites, used);
    }
    JITSCOPE_ARRAY_SORT(&sites, compare_sites);
    for (size_t i = 0; i < sites.count; i++) {
        places[sites.items[i].site + 1] = (uint32_t)data->columns[JITSCOPE_PAGE_SITE_BODY].count;
        add_site(data, recording, functions, &sites.items[i]);
    }
    free(sites.items);
    return places;
}

/* A binary's entry point is in the program's module, but comes from the C library. */
static bool is_runtime_code(const struct jitscope_roles *roles, const struct jitscope_frame *frame) {
    const struct jitscope_function *function = &roles->recording->functions.items[frame->function];
    if (function->kind != JITSCOPE_FUNCTION_NATIVE && function->kind != JITSCOPE_FUNCTION_JIT)
        return false;
    return strcmp(function->name, "_start") == 0 || jitscope_roles_of(roles, frame) != JITSCOPE_ROLE_NONE;
}

/* Lists the functions of runtimes and libraries, of which page/folds.js folds chains. It folds only wide
 * boxes, and asking for a role is slow, so light branches are skipped. */
static void list_foldable(struct jitscope_page_data *data, const struct jitscope_recording *recording,
                          const struct jitscope_stack_tree *stacks, const uint32_t *functions) {
    enum { LIGHT_PARTS = 1000 };
    uint64_t whole = 0;
    for (size_t i = 0; i < stacks->nodes.count; i = stacks->nodes.items[i].end)
        whole += stacks->nodes.items[i].total;
    struct jitscope_roles roles = jitscope_roles_make(recording);
    bool *is_judged = jitscope_must_allocate(recording->functions.count, sizeof *is_judged);
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        const struct jitscope_stack_node *node = &stacks->nodes.items[i];
        for (uint32_t item = 0; item < node->length && node->total >= whole / LIGHT_PARTS; item++) {
            struct jitscope_frames frames =
                jitscope_frames_at(recording, stacks->items.items[node->first + item]);
            for (const struct jitscope_frame *it = frames.items; it < frames.items + frames.count; it++) {
                if (it->function == JITSCOPE_NONE || is_judged[it->function])
                    continue;
                is_judged[it->function] = true;
                if (is_runtime_code(&roles, it))
                    jitscope_json_append(json_object_get(data->head, "foldable"),
                                         json_integer(functions[it->function]));
            }
        }
    }
    free(is_judged);
    jitscope_roles_free(&roles);
}

uint32_t *jitscope_page_data_add_tree(struct jitscope_page_data *data,
                                      const struct jitscope_recording *recording,
                                      const struct jitscope_stack_tree *stacks, const uint32_t *functions,
                                      const uint32_t *bodies) {
    list_foldable(data, recording, stacks, functions);
    uint32_t *places = add_sites(data, recording, stacks, functions, bodies);
    uint32_t *depths = jitscope_must_allocate(stacks->nodes.count, sizeof *depths);
    uint32_t *ends = jitscope_must_allocate(stacks->nodes.count, sizeof *ends);
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        const struct jitscope_stack_node *node = &stacks->nodes.items[i];
        depths[i] = node->parent == JITSCOPE_NONE ? 0 : depths[node->parent];
        for (uint32_t item = node->first; item < node->first + node->length; item++) {
            uint32_t site = stacks->items.items[item];
            jitscope_page_data_add(data, JITSCOPE_PAGE_STACK_DEPTH, depths[i]++);
            jitscope_page_data_add(data, JITSCOPE_PAGE_STACK_SITE, places[site + 1]);
            data->node_count += jitscope_frames_at(recording, site).count;
        }
        ends[i] = data->node_count - 1;
    }
    free(depths);
    free(places);
    return ends;
}
