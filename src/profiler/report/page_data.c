#include "profiler/report/page_data.h"

#include <inttypes.h>
#include <resolv.h>

#include "profiler/report/describe.h"
#include "profiler/report/gzip.h"
#include "profiler/report/ownership.h"
#include "profiler/report/roles.h"

#define LISTINGS_TAG "<script id=\"listings\" type=\"application/octet-stream\">"

#define COLUMN_ROW(constant, name, as_differences) {name, as_differences},
static const struct {
    const char *name;
    bool as_differences;
} column_kinds[] = {JITSCOPE_PAGE_COLUMNS(COLUMN_ROW)};

/* The files of page/, as embed.cmake joins them. */
extern const char jitscope_page_html[], jitscope_page_style[], jitscope_page_script[];

static void begin_object(struct jitscope_page_object *object) {
    object->members =
        jitscope_json_list_begin_object(jitscope_must_have(open_memstream(&object->text, &object->size)));
}

/* Moves the text into a new buffer, without a NUL. */
static struct jitscope_buffer end_object(struct jitscope_page_object *object) {
    jitscope_json_list_end(&object->members);
    if (ferror(object->members.stream) || fclose(object->members.stream) != 0)
        jitscope_must_give_up();
    struct jitscope_buffer bytes = {0};
    jitscope_buffer_bytes(&bytes, object->text, object->size);
    free(object->text);
    return bytes;
}

void jitscope_page_data_start(struct jitscope_page_data *data, const char *kind) {
    *data = (struct jitscope_page_data){
        .head = jitscope_must_have(json_pack("{s:s,s:[],s:[]}", "kind", kind, "runs", "foldable"))};
    begin_object(&data->listings);
    jitscope_text_table_index(&data->texts, "");
}

void jitscope_page_data_add(struct jitscope_page_data *data, enum jitscope_page_column column,
                            int64_t value) {
    int64_t base = column_kinds[column].as_differences ? data->columns[column].last : 0;
    jitscope_buffer_sleb(&data->columns[column].bytes, (int64_t)((uint64_t)value - (uint64_t)base));
    data->columns[column].varies |= data->columns[column].count && value != data->columns[column].last;
    data->columns[column].last = value;
    data->columns[column].count++;
}

void jitscope_page_data_add_text(struct jitscope_page_data *data, enum jitscope_page_column column,
                                 const char *text) {
    jitscope_page_data_add(data, column, jitscope_text_table_index(&data->texts, text));
}

void jitscope_page_data_add_function(struct jitscope_page_data *data,
                                     const struct jitscope_function *function) {
    jitscope_page_data_add_text(data, JITSCOPE_PAGE_FUNCTION_NAME, function->name);
    jitscope_page_data_add_text(data, JITSCOPE_PAGE_FUNCTION_MODULE, function->module);
    jitscope_page_data_add_text(data, JITSCOPE_PAGE_FUNCTION_FILE, function->file);
    jitscope_page_data_add(data, JITSCOPE_PAGE_FUNCTION_LINE, function->line);
    jitscope_page_data_add(data, JITSCOPE_PAGE_FUNCTION_COLUMN, function->shares_line ? function->column : 0);
    jitscope_page_data_add(data, JITSCOPE_PAGE_FUNCTION_KIND, function->kind);
}

static uint32_t index_of_expense(struct jitscope_page_data *data, const char *spent_on) {
    uint32_t index = (uint32_t)jitscope_table_get(&data->expenses, (uintptr_t)spent_on);
    if (!index && (index = jitscope_text_table_index(&data->texts, spent_on)))
        jitscope_must_succeed(jitscope_table_put(&data->expenses, (uintptr_t)spent_on, index));
    return index;
}

void jitscope_page_data_add_sample(struct jitscope_page_data *data, int64_t time, uint32_t thread,
                                   uint32_t node, uint64_t weight, const char *spent_on) {
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_SPENT_ON,
                           spent_on ? index_of_expense(data, spent_on) : 0);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_TIME, time);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_THREAD, thread);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_NODE, node);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_WEIGHT, (int64_t)weight);
}

/* Where no runtime ran there is only one view, and nothing to say. */
static const char *describe_view(const struct jitscope_selection *selection) {
    if (selection->program || !jitscope_ownership_may_have_runtime(selection->recording))
        return jitscope_describe_view(selection);
    return "The runtime's frames are shown; --view program counts their time for the caller.";
}

void jitscope_page_data_add_run(struct jitscope_page_data *data, const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    json_t *run = jitscope_describe_selection_json(selection);
    jitscope_json_set(run, "period", json_real(JITSCOPE_MAX(recording->period, 1)));
    jitscope_json_set(run, "second",
                      json_real(jitscope_recording_is_timed(recording) ? recording->second : 0));
    jitscope_json_append(json_object_get(data->head, "runs"), run);
    jitscope_json_set(data->head, "viewNote", jitscope_must_have(json_pack("s?", describe_view(selection))));
    char *filter = jitscope_describe_filter(selection);
    jitscope_json_set(data->head, "filter", filter ? jitscope_json_text(filter) : json_null());
    free(filter);
}

void jitscope_page_set_numbered(json_t *object, uint64_t number, json_t *value) {
    char *key = jitscope_must_format("%" PRIu64, number);
    jitscope_json_set(object, key, value);
    free(key);
}

/* ---- The tree ---- */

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

/* ---- The page ---- */

static json_t *columns_json(const struct jitscope_page_data *data) {
    json_t *columns = json_array();
    for (size_t i = 0; i < JITSCOPE_PAGE_COLUMN_COUNT; i++) {
        json_t *column =
            json_pack("{s:s,s:b,s:I}", "name", column_kinds[i].name, "asDifferences",
                      column_kinds[i].as_differences, "count", (json_int_t)data->columns[i].count);
        if (!data->columns[i].varies)
            jitscope_json_set(column, "constant", json_integer(data->columns[i].last));
        jitscope_json_append(columns, column);
    }
    return columns;
}

static struct jitscope_buffer join_head_and_columns(struct jitscope_page_data *data) {
    struct jitscope_page_object head;
    begin_object(&head);
    struct jitscope_json_list texts = jitscope_json_list_nest(&head.members, "texts", JITSCOPE_JSON_ARRAY);
    for (size_t i = 0; i < data->texts.strings.list.count; i++)
        jitscope_json_list_add(&texts, json_string_nocheck(data->texts.strings.list.items[i].text));
    jitscope_json_list_end(&texts);
    jitscope_json_list_put(&head.members, "columns", columns_json(data));
    const char *key;
    json_t *value;
    json_object_foreach(data->head, key, value) {
        jitscope_json_list_put(&head.members, key, json_incref(value));
    }

    struct jitscope_buffer bytes = end_object(&head);
    jitscope_buffer_string(&bytes, "");
    for (size_t i = 0; i < JITSCOPE_PAGE_COLUMN_COUNT; i++) {
        if (data->columns[i].varies)
            jitscope_buffer_bytes(&bytes, data->columns[i].bytes.data, data->columns[i].bytes.size);
        bytes.failed |= data->columns[i].bytes.failed;
    }
    return bytes;
}

/* Frees the bytes. Base64 also keeps every name from being read as markup. */
static void write_packed(const char *tag, struct jitscope_buffer bytes, FILE *stream) {
    enum { GROUPS = 1024, BYTES = 3 * GROUPS, LETTERS = 4 * GROUPS };
    char letters[LETTERS + 1];
    jitscope_gzip_compress(&bytes);
    fputs(tag, stream);
    for (size_t done = 0; done < bytes.size; done += BYTES) {
        b64_ntop(bytes.data + done, JITSCOPE_MIN(BYTES, bytes.size - done), letters, sizeof letters);
        fputs(letters, stream);
    }
    fputs("</script>\n", stream);
    jitscope_buffer_free(&bytes);
}

void jitscope_page_data_finish(struct jitscope_page_data *data, FILE *stream) {
    const char *head_end = strstr(jitscope_page_html, "</head>"), *body_end = strstr(head_end, "</body>");
    fprintf(stream, "%.*s<style>\n%s</style>\n%.*s", (int)(head_end - jitscope_page_html), jitscope_page_html,
            jitscope_page_style, (int)(body_end - head_end), head_end);
    write_packed(JITSCOPE_PAGE_DATA_TAG, join_head_and_columns(data), stream);
    write_packed(LISTINGS_TAG, end_object(&data->listings), stream);
    fprintf(stream, "<script>\n%s</script>\n%s", jitscope_page_script, body_end);

    for (size_t i = 0; i < JITSCOPE_PAGE_COLUMN_COUNT; i++)
        jitscope_buffer_free(&data->columns[i].bytes);
    jitscope_text_table_free(&data->texts);
    jitscope_table_free(&data->expenses);
    json_decref(data->head);
}
