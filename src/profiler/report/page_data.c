#include "profiler/report/page_data.h"

#include <resolv.h>

#include "profiler/report/describe.h"
#include "profiler/report/gzip.h"

#define COLUMN_ROW(constant, name, as_differences) {name, as_differences},
static const struct {
    const char *name;
    bool as_differences;
} column_kinds[] = {JITSCOPE_PAGE_COLUMNS(COLUMN_ROW)};

/* The files of page/, as embed.cmake joins them. */
extern const char jitscope_page_html[], jitscope_page_style[], jitscope_page_script[];

void jitscope_page_data_start(struct jitscope_page_data *data, const char *kind) {
    *data = (struct jitscope_page_data){
        .head = jitscope_must_have(json_pack("{s:s,s:[]}", "kind", kind, "runs"))};
    data->written = jitscope_json_list_begin_object(
        jitscope_must_have(open_memstream(&data->written_text, &data->written_size)));
    jitscope_text_table_index(&data->texts, "");
}

void jitscope_page_data_add(struct jitscope_page_data *data, enum jitscope_page_column column,
                            int64_t value) {
    int64_t base = column_kinds[column].as_differences ? data->columns[column].last : 0;
    jitscope_buffer_sleb(&data->columns[column].bytes, (int64_t)((uint64_t)value - (uint64_t)base));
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

void jitscope_page_data_add_sample(struct jitscope_page_data *data, int64_t time, uint32_t thread,
                                   uint32_t node, uint64_t weight) {
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_TIME, time);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_THREAD, thread);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_NODE, node);
    jitscope_page_data_add(data, JITSCOPE_PAGE_SAMPLE_WEIGHT, (int64_t)weight);
}

void jitscope_page_data_add_run(struct jitscope_page_data *data, const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    json_t *run = jitscope_describe_selection_json(selection);
    jitscope_json_set(run, "period", json_real(JITSCOPE_MAX(recording->period, 1)));
    jitscope_json_set(run, "second",
                      json_real(jitscope_recording_is_timed(recording) ? recording->second : 0));
    jitscope_json_append(json_object_get(data->head, "runs"), run);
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

uint32_t *jitscope_page_data_add_tree(struct jitscope_page_data *data,
                                      const struct jitscope_recording *recording,
                                      const struct jitscope_stack_tree *stacks, const uint32_t *functions,
                                      const uint32_t *bodies) {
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

static void finish_head(struct jitscope_page_data *data) {
    struct jitscope_json_list texts = jitscope_json_list_nest(&data->written, "texts", JITSCOPE_JSON_ARRAY);
    for (size_t i = 0; i < data->texts.strings.list.count; i++)
        jitscope_json_list_add(&texts, json_string_nocheck(data->texts.strings.list.items[i].text));
    jitscope_json_list_end(&texts);
    json_t *columns = json_array();
    for (size_t i = 0; i < JITSCOPE_PAGE_COLUMN_COUNT; i++)
        jitscope_json_append(columns, json_pack("{s:s,s:b,s:I}", "name", column_kinds[i].name,
                                                "asDifferences", column_kinds[i].as_differences, "count",
                                                (json_int_t)data->columns[i].count));
    jitscope_json_set(data->head, "columns", columns);

    const char *key;
    json_t *value;
    json_object_foreach(data->head, key, value) {
        jitscope_json_list_put(&data->written, key, json_incref(value));
    }
    jitscope_json_list_end(&data->written);
    if (ferror(data->written.stream) || fclose(data->written.stream) != 0)
        jitscope_must_give_up();
}

static struct jitscope_buffer pack(struct jitscope_page_data *data) {
    finish_head(data);
    struct jitscope_buffer packed = {0};
    jitscope_buffer_string(&packed, data->written_text);
    free(data->written_text);
    for (size_t i = 0; i < JITSCOPE_PAGE_COLUMN_COUNT; i++) {
        jitscope_buffer_bytes(&packed, data->columns[i].bytes.data, data->columns[i].bytes.size);
        packed.failed |= data->columns[i].bytes.failed;
    }
    jitscope_gzip_compress(&packed);
    return packed;
}

/* Base64 also keeps every name from being read as markup. */
static void write_base64(const struct jitscope_buffer *bytes, FILE *stream) {
    enum { GROUPS = 1024, BYTES = 3 * GROUPS, LETTERS = 4 * GROUPS };
    char letters[LETTERS + 1];
    for (size_t done = 0; done < bytes->size; done += BYTES) {
        b64_ntop(bytes->data + done, JITSCOPE_MIN(BYTES, bytes->size - done), letters, sizeof letters);
        fputs(letters, stream);
    }
}

void jitscope_page_data_finish(struct jitscope_page_data *data, FILE *stream) {
    struct jitscope_buffer packed = pack(data);
    const char *head_end = strstr(jitscope_page_html, "</head>"), *body_end = strstr(head_end, "</body>");
    fprintf(stream, "%.*s<style>\n%s</style>\n%.*s", (int)(head_end - jitscope_page_html), jitscope_page_html,
            jitscope_page_style, (int)(body_end - head_end), head_end);
    fputs(JITSCOPE_PAGE_DATA_TAG, stream);
    write_base64(&packed, stream);
    fprintf(stream, "</script>\n<script>\n%s</script>\n%s", jitscope_page_script, body_end);

    jitscope_buffer_free(&packed);
    for (size_t i = 0; i < JITSCOPE_PAGE_COLUMN_COUNT; i++)
        jitscope_buffer_free(&data->columns[i].bytes);
    jitscope_text_table_free(&data->texts);
    json_decref(data->head);
}
