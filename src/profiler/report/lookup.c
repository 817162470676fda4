#include "profiler/report/lookup.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/must.h"
#include "base/text.h"

enum {
    SUGGESTIONS = 5,
    SUGGESTION_SIZE = 120, /* so that all of them fit an error message */
    COMPARED_SIZE = 64,    /* how much of a query counts towards nearness */
    LISTED_THREADS = 12,
};

typedef JITSCOPE_ARRAY(uint32_t) function_list;

/* ---- Nearest names ---- */

/* The fewest edits that turn the query into some part of the name. */
static size_t edits_to_part(const char *query, const char *name) {
    size_t length = strnlen(query, COMPARED_SIZE), edits[COMPARED_SIZE + 1], best = length;
    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (; *name; name++) {
        size_t diagonal = 0;
        int letter = tolower((unsigned char)*name);
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)query[i - 1]) != letter);
            diagonal = edits[i];
            edits[i] = JITSCOPE_MIN(replaced, JITSCOPE_MIN(edits[i], edits[i - 1]) + 1);
        }
        best = JITSCOPE_MIN(best, edits[length]);
    }
    return best;
}

struct suggestion {
    const char *name;
    size_t edits;
    size_t length_difference;
};

static int compare_suggestions(const void *left, const void *right) {
    const struct suggestion *a = left, *b = right;
    if (a->edits != b->edits)
        return JITSCOPE_COMPARE(a->edits, b->edits);
    if (a->length_difference != b->length_difference)
        return JITSCOPE_COMPARE(a->length_difference, b->length_difference);
    return strcmp(a->name, b->name);
}

static int fail_with_nearest(const struct jitscope_recording *recording, const char *query,
                             struct jitscope_error *error) {
    JITSCOPE_ARRAY(struct suggestion) all = {0};
    for (size_t i = 0; i < recording->functions.count; i++) {
        const char *name = recording->functions.items[i].name;
        size_t difference = (size_t)labs((long)strlen(name) - (long)strlen(query));
        JITSCOPE_MUST_APPEND(&all, (struct suggestion){name, edits_to_part(query, name), difference});
    }
    JITSCOPE_ARRAY_SORT(&all, compare_suggestions);

    struct jitscope_buffer list = {0};
    for (size_t i = 0, listed = 0; i < all.count && listed < SUGGESTIONS; i++)
        if (i == 0 || all.items[i].name != all.items[i - 1].name)
            jitscope_buffer_printf(&list, "%s`%.*s`", listed++ ? ", " : "the nearest names are ",
                                   SUGGESTION_SIZE, all.items[i].name);
    jitscope_error_set(error, -ENOENT, "no function matches `%.*s`; %s", SUGGESTION_SIZE, query,
                       list.data ? (const char *)list.data : "the recording has none");
    jitscope_buffer_free(&list);
    free(all.items);
    return -ENOENT;
}

/* ---- Filters ---- */

int jitscope_lookup_name_part(const struct jitscope_recording *recording, const char *part,
                              struct jitscope_error *error, bool *chosen) {
    bool found = false;
    for (size_t i = 0; i < recording->functions.count; i++)
        if (strcasestr(recording->functions.items[i].name, part))
            chosen[i] = found = true;
    return found ? 0 : fail_with_nearest(recording, part, error);
}

static int fail_with_threads(const struct jitscope_recording *recording, const char *word,
                             struct jitscope_error *error) {
    struct jitscope_buffer list = {0};
    for (size_t i = 0; i < JITSCOPE_MIN(recording->threads.count, LISTED_THREADS); i++)
        jitscope_buffer_printf(&list, "%s%" PRIu32 " (%s)", i ? ", " : "", recording->threads.items[i].tid,
                               recording->threads.items[i].name);
    if (recording->threads.count > LISTED_THREADS)
        jitscope_buffer_printf(&list, " and more, which `--by thread` lists");
    jitscope_error_set(error, -ENOENT, "no thread with samples is `%s`; there are %s", word,
                       list.data ? (const char *)list.data : "none");
    jitscope_buffer_free(&list);
    return -ENOENT;
}

int jitscope_lookup_threads(const struct jitscope_recording *recording, const char *word,
                            struct jitscope_error *error, bool *chosen) {
    char *end;
    unsigned long id = strtoul(word, &end, 10);
    bool is_id = *word && !*end, found = false;
    for (size_t i = 0; i < recording->threads.count; i++) {
        const struct jitscope_thread *thread = &recording->threads.items[i];
        if ((is_id && thread->tid == id) || strcmp(thread->name, word) == 0)
            chosen[i] = found = true;
    }
    return found ? 0 : fail_with_threads(recording, word, error);
}

/* ---- One function ---- */

/* Whether `name` is `query` with a scope before it, or parameters after it, or both. */
static bool is_short_for(const char *query, const char *name) {
    const char *parameters = strchr(name, '(');
    for (const char *at = name; *query && (at = strstr(at, query)); at++) {
        char after = at[strlen(query)];
        bool starts = at == name || strchr(":. /", at[-1]);
        bool in_parameters = parameters && parameters != name && at > parameters && !strstr(at, "(");
        if (starts && !in_parameters && (!after || after == '(' || after == '<'))
            return true;
    }
    return false;
}

/* Functions that were folded into one are named "a | b". */
static bool is_short_for_any(const char *query, const char *names) {
    static const char separator[] = " | ";
    for (const char *end; (end = strstr(names, separator)); names = end + strlen(separator)) {
        char *name = jitscope_must_have(strndup(names, (size_t)(end - names)));
        bool found = is_short_for(query, name);
        free(name);
        if (found)
            return true;
    }
    return is_short_for(query, names);
}

/* Whether `end` is the path, or its last components. */
static bool ends_path(const char *path, const char *end) {
    if (!*end || !jitscope_text_ends_with(path, end))
        return false;
    size_t start = strlen(path) - strlen(end);
    return start == 0 || path[start - 1] == '/' || *end == '/';
}

static char *full_place(const struct jitscope_function *function) {
    if (function->shares_line)
        return jitscope_must_format("%s:%s:%" PRIu32 ":%" PRIu32, function->module, function->file,
                                    function->line, function->column);
    return jitscope_must_format("%s:%s:%" PRIu32, function->module, function->file, function->line);
}

static char *place_with_column(const struct jitscope_function *function) {
    return jitscope_must_format("%s:%" PRIu32 ":%" PRIu32, function->file, function->line, function->column);
}

static bool is_at(const struct jitscope_function *function, const char *place) {
    char *with_line = jitscope_must_format("%s:%" PRIu32, function->file, function->line);
    char *with_column = place_with_column(function), *full = full_place(function);
    bool found = ends_path(function->module, place) || ends_path(function->file, place) ||
                 ends_path(with_line, place) || ends_path(with_column, place) || strcmp(full, place) == 0;
    free(full);
    free(with_column);
    free(with_line);
    return found;
}

/* Names are shown with their unprintable bytes spelled out, and that is how they are typed back. */
static bool is_spelled(const char *name, const char *query) {
    if (strcmp(name, query) == 0)
        return true;
    if (!strchr(query, '\\'))
        return false;
    struct jitscope_buffer shown = {0};
    jitscope_text_append_printable(&shown, name);
    bool same = strcmp(jitscope_must_have(shown.data), query) == 0;
    jitscope_buffer_free(&shown);
    return same;
}

enum closeness { WHOLE_NAME, SYMBOL, SHORT_NAME, CLOSENESS_COUNT };

static void collect(const struct jitscope_recording *recording, const char *name, const char *place,
                    enum closeness closeness, function_list *matches) {
    bool *has_symbol = jitscope_must_allocate(recording->functions.count, sizeof *has_symbol);
    for (size_t i = 0; closeness == SYMBOL && *name && i < recording->compilations.count; i++)
        if (is_spelled(recording->compilations.items[i].symbol, name))
            has_symbol[recording->compilations.items[i].function] = true;
    for (uint32_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        bool named = has_symbol[i] || (closeness == WHOLE_NAME && is_spelled(function->name, name)) ||
                     (closeness == SHORT_NAME && function->kind != JITSCOPE_FUNCTION_AMBIGUOUS &&
                      is_short_for_any(name, function->name));
        if (named && (!place || is_at(function, place)))
            JITSCOPE_MUST_APPEND(matches, i);
    }
    free(has_symbol);
}

/* Names and paths may both hold an @, so each one is tried as the separator. */
static function_list find_matches(const struct jitscope_recording *recording, const char *query) {
    function_list matches = {0};
    for (enum closeness closeness = 0; !matches.count && closeness < CLOSENESS_COUNT; closeness++) {
        collect(recording, query, NULL, closeness, &matches);
        for (const char *at = strchr(query, '@'); at && !matches.count; at = strchr(at + 1, '@')) {
            char *name = jitscope_must_have(strndup(query, (size_t)(at - query)));
            collect(recording, name, at + 1, closeness, &matches);
            free(name);
        }
    }
    return matches;
}

int jitscope_lookup_function(const struct jitscope_recording *recording, const char *query,
                             struct jitscope_error *error, uint32_t *function_out) {
    function_list matches = find_matches(recording, query);
    int result = 0;
    if (matches.count == 1)
        *function_out = matches.items[0];
    else if (matches.count)
        result = jitscope_error_set(error, -ENOTUNIQ,
                                    "`%s` matches %zu functions; choose one of these:", query, matches.count);
    else
        result = fail_with_nearest(recording, query, error);
    free(matches.items);
    return result;
}

static char *short_place(const struct jitscope_function *function) {
    if (function->shares_line)
        return place_with_column(function);
    if (*function->file && function->line)
        return jitscope_must_format("%s:%" PRIu32, function->file, function->line);
    return jitscope_must_format("%s", *function->file ? function->file : function->module);
}

static char *short_query(const struct jitscope_function *function) {
    char *place = short_place(function);
    char *query = jitscope_must_format("%s@%s", function->name, place);
    free(place);
    return query;
}

/* A place without a line also covers the functions there that have one. */
static bool is_alone(const struct jitscope_recording *recording, const function_list *matches,
                     const struct jitscope_function *function) {
    char *place = short_place(function);
    size_t count = 0;
    for (size_t i = 0; i < matches->count; i++)
        count += is_at(&recording->functions.items[matches->items[i]], place);
    free(place);
    return count == 1;
}

void jitscope_lookup_list_matches(const struct jitscope_recording *recording, const char *query,
                                  FILE *stream) {
    function_list matches = find_matches(recording, query);
    struct jitscope_strings queries = {0};
    uint32_t *numbers = jitscope_must_allocate(matches.count, sizeof *numbers);
    uint32_t *uses = jitscope_must_allocate(matches.count + 1, sizeof *uses);
    for (size_t i = 0; i < matches.count; i++) {
        char *text = short_query(&recording->functions.items[matches.items[i]]);
        numbers[i] = jitscope_must_have_number(jitscope_strings_add(&queries, text, strlen(text)));
        uses[numbers[i]]++;
        free(text);
    }
    for (size_t i = 0; i < matches.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[matches.items[i]];
        bool short_will_do =
            uses[numbers[i]] == 1 && (function->line || is_alone(recording, &matches, function));
        char *place = short_will_do ? short_place(function) : full_place(function);
        fputs("  ", stream);
        jitscope_text_print(stream, function->name);
        fputc('@', stream);
        jitscope_text_print(stream, place);
        fputc('\n', stream);
        free(place);
    }
    jitscope_strings_free(&queries);
    free(uses);
    free(numbers);
    free(matches.items);
}
