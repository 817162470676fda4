/* The data inside a page: a JSON head, and the long lists as columns of numbers. page/data.js reads it.
 *
 * Before gzip and base64 it is the head, a NUL, and then each column in turn as signed LEB128 numbers.
 * A column whose numbers are all the same has none there: the head gives that one.
 *
 * The listings of machine code are packed apart, as a JSON object, so that the page can draw without them. */
#ifndef JITSCOPE_PROFILER_REPORT_PAGE_DATA_H
#define JITSCOPE_PROFILER_REPORT_PAGE_DATA_H

#include "base/json.h"
#include "profiler/report/selection.h"
#include "profiler/report/stack_tree.h"
#include "profiler/report/text_table.h"

#define JITSCOPE_PAGE_DATA_TAG "<script id=\"data\" type=\"application/octet-stream\">"

/* X(constant, name in the page, whether each number is stored as its difference from the one before). */
#define JITSCOPE_PAGE_COLUMNS(X)                                                                             \
    X(FUNCTION_NAME, "functionName", true)                                                                   \
    X(FUNCTION_MODULE, "functionModule", false)                                                              \
    X(FUNCTION_FILE, "functionFile", true)                                                                   \
    X(FUNCTION_LINE, "functionLine", false)                                                                  \
    X(FUNCTION_COLUMN, "functionColumn", false)                                                              \
    X(FUNCTION_KIND, "functionKind", false)                                                                  \
    X(FUNCTION_BODIES, "functionBodies", false)                                                              \
    X(FUNCTION_REPEATS, "functionRepeats", false)                                                            \
    X(BODY_TIER, "bodyTier", false)                                                                          \
    X(BODY_SIZE, "bodySize", false)                                                                          \
    X(BODY_LOADED, "bodyLoaded", true)                                                                       \
    X(BODY_UNLOADED, "bodyUnloaded", true)                                                                   \
    X(SITE_BODY, "siteBody", true)                                                                           \
    X(SITE_OFFSET, "siteOffset", false)                                                                      \
    X(SITE_FRAMES, "siteFrames", false)                                                                      \
    X(FRAME_FUNCTION, "frameFunction", true)                                                                 \
    X(FRAME_FILE, "frameFile", true)                                                                         \
    X(FRAME_LINE, "frameLine", true)                                                                         \
    X(STACK_DEPTH, "stackDepth", true)                                                                       \
    X(STACK_SITE, "stackSite", false)                                                                        \
    X(SAMPLE_TIME, "sampleTime", true)                                                                       \
    X(SAMPLE_THREAD, "sampleThread", false)                                                                  \
    X(SAMPLE_NODE, "sampleNode", false)                                                                      \
    X(SAMPLE_STATE, "sampleState", false)                                                                    \
    X(SAMPLE_IS_STRETCH, "sampleIsStretch", false)                                                           \
    X(SAMPLE_SPENT_ON, "sampleSpentOn", false)                                                               \
    X(SAMPLE_WEIGHT, "sampleWeight", true)

#define JITSCOPE_PAGE_CONSTANT(constant, name, as_differences) JITSCOPE_PAGE_##constant,
enum jitscope_page_column { JITSCOPE_PAGE_COLUMNS(JITSCOPE_PAGE_CONSTANT) JITSCOPE_PAGE_COLUMN_COUNT };

/* A JSON object that is written out as it is made. */
struct jitscope_page_object {
    struct jitscope_json_list members;
    char *text;
    size_t size;
};

struct jitscope_page_data {
    json_t *head;
    struct jitscope_page_object listings; /* by body */
    struct jitscope_text_table texts;
    struct jitscope_table expenses; /* the index of each `spent_on` among the texts, by its address */
    struct {
        struct jitscope_buffer bytes;
        size_t count;
        int64_t last;
        bool varies;
    } columns[JITSCOPE_PAGE_COLUMN_COUNT];
    uint32_t node_count; /* the page has one for each frame of each stack */
};

/* `kind` is "profile" or "diff". The data must stay where it is until it is finished. */
void jitscope_page_data_start(struct jitscope_page_data *data, const char *kind);

void jitscope_page_data_add(struct jitscope_page_data *data, enum jitscope_page_column column, int64_t value);
void jitscope_page_data_add_text(struct jitscope_page_data *data, enum jitscope_page_column column,
                                 const char *text);

/* The function that stands for "[cut short]" has to come last. */
void jitscope_page_data_add_function(struct jitscope_page_data *data,
                                     const struct jitscope_function *function);

/* Adds a finished tree of sites, after any that is there. `functions` gives the page's index for each of the
 * recording's functions and for the one past the last. `bodies` does so for each compilation, or is NULL.
 * Returns the page's node for the end of each of the tree's, to be freed. */
uint32_t *jitscope_page_data_add_tree(struct jitscope_page_data *data,
                                      const struct jitscope_recording *recording,
                                      const struct jitscope_stack_tree *stacks, const uint32_t *functions,
                                      const uint32_t *bodies);

/* Adds a run to the head, with the units of its weights. */
void jitscope_page_data_add_run(struct jitscope_page_data *data, const struct jitscope_selection *selection);
void jitscope_page_data_add_sample(struct jitscope_page_data *data, int64_t time, uint32_t thread,
                                   uint32_t node, uint64_t weight, const char *spent_on);

/* Sets a member of an object that the page indexes by number. Takes over `value`. */
void jitscope_page_set_numbered(json_t *object, uint64_t number, json_t *value);

/* Writes the whole page, and frees the data. */
void jitscope_page_data_finish(struct jitscope_page_data *data, FILE *stream);

#endif
