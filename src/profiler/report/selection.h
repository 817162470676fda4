/* The samples that a view shows, as a tree of their frames. Every view of time starts here. */
#ifndef JITSCOPE_PROFILER_REPORT_SELECTION_H
#define JITSCOPE_PROFILER_REPORT_SELECTION_H

#include "profiler/store/recording.h"

#define JITSCOPE_CUT_SHORT_NAME "[cut short]"

/* Zero selects everything. */
struct jitscope_filter {
    JITSCOPE_ARRAY(const char *) names;   /* parts of names, in any letter case: one must be on the stack */
    JITSCOPE_ARRAY(const char *) threads; /* ids or names */
    uint64_t from;
    uint64_t to; /* exclusive; 0 for the end */
};

/* One frame of one stack. Nodes are in preorder: those below node N are N + 1 up to its `end`. Siblings can
 * be the same function, at different instructions. */
struct jitscope_node {
    uint32_t parent; /* or JITSCOPE_NONE */
    uint32_t end;
    uint32_t site;  /* JITSCOPE_NONE for the root of all stacks that were cut short */
    uint32_t frame; /* likewise */
    uint64_t self;
    uint64_t total;
};

struct jitscope_selection {
    const struct jitscope_recording *recording;
    const struct jitscope_filter *filter; /* NULL if nothing is filtered */
    /* What shares are taken of: the samples of the chosen threads and time, whatever their names. */
    uint64_t whole;
    uint64_t weight; /* the samples in the tree */
    struct jitscope_node *nodes;
    uint32_t node_count;

    uint32_t *stack_nodes; /* for each stack, whole and then cut short: its last node, or JITSCOPE_NONE */
    bool *threads_chosen;
    bool *functions_chosen;
};

/* `filter` may be NULL, and must outlive the selection. Fails if a name or a thread matches nothing. */
int jitscope_selection_make(const struct jitscope_recording *recording, const struct jitscope_filter *filter,
                            struct jitscope_error *error, struct jitscope_selection *selection_out);
void jitscope_selection_free(struct jitscope_selection *selection);

/* The node in which a sample was taken, or JITSCOPE_NONE if the sample is not selected. */
uint32_t jitscope_selection_node_of(const struct jitscope_selection *selection,
                                    const struct jitscope_sample *sample);

bool jitscope_selection_covers_time(const struct jitscope_selection *selection, uint64_t time);

/* The function of a node. The root of the stacks that were cut short counts as one past the last function. */
static inline uint32_t jitscope_selection_function_of(const struct jitscope_selection *selection,
                                                      uint32_t node) {
    const struct jitscope_recording *recording = selection->recording;
    uint32_t frame = selection->nodes[node].frame;
    return frame == JITSCOPE_NONE ? (uint32_t)recording->functions.count
                                  : recording->frames.items[frame].function;
}

/* Like indexing `functions`, but knows the one past the last. */
const struct jitscope_function *jitscope_function_at(const struct jitscope_recording *recording,
                                                     uint32_t function);

static inline bool jitscope_selection_is_inlined(const struct jitscope_selection *selection, uint32_t node) {
    uint32_t frame = selection->nodes[node].frame;
    return frame != JITSCOPE_NONE && selection->recording->frames.items[frame].inlined;
}

/* Whether a node is the outermost frame of its instruction, rather than a call inlined there. */
static inline bool jitscope_selection_starts_site(const struct jitscope_selection *selection, uint32_t node) {
    const struct jitscope_node *it = &selection->nodes[node];
    return it->site == JITSCOPE_NONE || it->frame == selection->recording->sites.items[it->site].first_frame;
}

/* The file of a frame's line, or else of its function. */
static inline const char *jitscope_frame_file(const struct jitscope_recording *recording,
                                              const struct jitscope_frame *frame) {
    return *frame->file ? frame->file : jitscope_function_at(recording, frame->function)->file;
}

#endif
