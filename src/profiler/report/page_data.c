#include "profiler/report/page_data.h"

#include <inttypes.h>
#include <resolv.h>

#include "profiler/report/describe.h"
#include "profiler/report/gzip.h"
#include "profiler/report/ownership.h"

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
