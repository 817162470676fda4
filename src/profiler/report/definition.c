#include "profiler/report/definition.h"

#include <ctype.h>

#include "base/must.h"
#include "base/text.h"

enum { LONGEST_SIGNATURE = 2000 };

static bool is_letter(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static bool is_one_of(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

static struct jitscope_word word_before(const char *start, const char *end) {
    const char *at = end;
    while (at > start && is_letter(at[-1]))
        at--;
    return (struct jitscope_word){at, (size_t)(end - at)};
}

static bool are_equal(struct jitscope_word a, struct jitscope_word b) {
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

/* Each word of `list` stands between spaces. */
static bool is_among(struct jitscope_word word, const char *list) {
    for (const char *at = list + 1; *at; at += strcspn(at, " ") + 1)
        if (are_equal(word, (struct jitscope_word){at, strcspn(at, " ")}))
            return true;
    return false;
}

struct jitscope_word jitscope_definition_name(const char *function) {
    struct jitscope_word name = word_before(function, function + strcspn(function, "("));
    if (isdigit((unsigned char)*name.start))
        name.length = 0;
    return name;
}

/* The class or the like that a name says its function is in. */
static struct jitscope_word owner_of(const char *function, const char *name) {
    const char *end = name;
    while (end > function && is_one_of(end[-1], ".:"))
        end--;
    return end < name ? word_before(function, end) : (struct jitscope_word){name, 0};
}

/* ---- Tokens ---- */

struct scanner {
    const char *at, *end;
    size_t indentation; /* of the line */
    bool starts_line;   /* the last token does */
};

static bool sees(const struct scanner *scanner, const char *text) {
    return (size_t)(scanner->end - scanner->at) >= strlen(text) &&
           memcmp(scanner->at, text, strlen(text)) == 0;
}

static bool is_at_line_end(const struct scanner *scanner) {
    return scanner->at == scanner->end || is_one_of(*scanner->at, "\r\n");
}

static void skip_past(struct scanner *scanner, const char *mark) {
    const char *from = scanner->at + strlen(mark);
    const char *found = memmem(from, (size_t)(scanner->end - from), mark, strlen(mark));
    scanner->at = found ? found + strlen(mark) : scanner->end;
}

static void skip_quoted(struct scanner *scanner) {
    char quote = *scanner->at++;
    for (bool is_escaped = false; !is_at_line_end(scanner);) {
        char byte = *scanner->at++;
        if (byte == quote && !is_escaped)
            return;
        is_escaped = byte == '\\' && !is_escaped;
    }
}

static size_t skip_indentation(struct scanner *scanner) {
    const char *start = scanner->at;
    while (scanner->at < scanner->end && is_one_of(*scanner->at, " \t"))
        scanner->at++;
    return (size_t)(scanner->at - start);
}

/* A word or one mark, outside comments and strings; empty at the end. */
static struct jitscope_word next_token(struct scanner *scanner) {
    scanner->starts_line = false;
    while (scanner->at < scanner->end) {
        const char *start = scanner->at;
        if (is_at_line_end(scanner)) {
            scanner->at++;
            scanner->indentation = skip_indentation(scanner);
            scanner->starts_line = true;
        } else if (sees(scanner, "//") || sees(scanner, "# ")) {
            while (!is_at_line_end(scanner))
                scanner->at++;
        } else if (sees(scanner, "/*") || sees(scanner, "\"\"\"")) {
            skip_past(scanner, *start == '/' ? "*/" : "\"\"\"");
        } else if (is_one_of(*start, "\"'")) {
            skip_quoted(scanner);
        } else if (!isspace((unsigned char)*scanner->at++)) {
            while (is_letter(*start) && scanner->at < scanner->end && is_letter(*scanner->at))
                scanner->at++;
            return (struct jitscope_word){start, (size_t)(scanner->at - start)};
        }
    }
    return (struct jitscope_word){"", 0};
}

/* ---- Definitions ---- */

/* Whether parameters and a body follow. */
static bool sees_body(struct scanner scanner) {
    scanner.end = scanner.at + JITSCOPE_MIN(scanner.end - scanner.at, LONGEST_SIGNATURE);
    if (*next_token(&scanner).start != '(')
        return false;
    struct jitscope_word token;
    for (int depth = 1; depth && (token = next_token(&scanner)).length;)
        depth += (*token.start == '(') - (*token.start == ')');
    token = next_token(&scanner);
    return *token.start == '{' || is_among(token, " throws const noexcept override ");
}

static bool is_definition(struct jitscope_word previous, const struct scanner *scanner) {
    return is_among(previous, " def function fun fn func ") ||
           (!is_among(previous, " new . ( , = ! record class if while match ") && sees_body(*scanner));
}

struct scope {
    struct jitscope_word name;
    size_t indentation;
};

jitscope_offsets jitscope_definition_find(const struct jitscope_input *text, const char *function) {
    struct jitscope_word name = jitscope_definition_name(function), previous = {"", 0};
    const char *constructor = strstr(function, ".<init>");
    if (constructor)
        name = word_before(function, constructor);
    struct jitscope_word owner = constructor ? name : owner_of(function, name.start);
    jitscope_offsets all = {0}, owned = {0};
    if (!name.length || !text->size)
        return all;
    const char *start = (const char *)text->data;
    struct scanner scanner = {.at = start, .end = start + text->size};
    JITSCOPE_ARRAY(struct scope) scopes = {0};
    for (struct jitscope_word token; (token = next_token(&scanner)).length; previous = token) {
        while (scanner.starts_line && *token.start != '{' && scopes.count &&
               scopes.items[scopes.count - 1].indentation >= scanner.indentation)
            scopes.count--;
        if (are_equal(token, name) && is_definition(previous, &scanner)) {
            JITSCOPE_MUST_APPEND(&all, (size_t)(token.start - start));
            if (scopes.count && are_equal(scopes.items[scopes.count - 1].name, owner))
                JITSCOPE_MUST_APPEND(&owned, (size_t)(token.start - start));
        }
        /* What `new` begins may be a class without a name. */
        if (is_among(previous, " class interface enum record object trait struct new ") &&
            is_letter(*token.start))
            JITSCOPE_MUST_APPEND(
                &scopes, (struct scope){is_among(previous, " new ") ? previous : token, scanner.indentation});
    }
    free(scopes.items);
    free(all.count == 1 ? owned.items : all.items);
    return all.count == 1 ? all : owned;
}

static void skip_line(struct scanner *scanner) {
    while (!is_at_line_end(scanner))
        scanner->at++;
    if (scanner->at < scanner->end)
        scanner->at += sees(scanner, "\r\n") ? 2 : 1;
}

size_t jitscope_definition_length(const struct jitscope_input *text, size_t start, bool takes_rest) {
    struct scanner scanner = {.at = (const char *)text->data + start,
                              .end = (const char *)text->data + text->size};
    size_t own = skip_indentation(&scanner), length = 1;
    for (size_t line = 2; skip_line(&scanner), scanner.at < scanner.end; line++) {
        size_t indentation = skip_indentation(&scanner);
        if (is_at_line_end(&scanner))
            continue;
        if (indentation > own || (indentation == own && (takes_rest || is_one_of(*scanner.at, "{)"))))
            length = line;
        else
            return indentation == own && (*scanner.at == '}' || sees(&scanner, "end")) ? line : length;
    }
    return length;
}
