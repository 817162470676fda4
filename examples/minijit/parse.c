/* From source files to a tree for each function, by recursive descent. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "minijit.h"

enum { MAX_SOURCE = 1 << 16 };

struct parser {
    struct program *program;
    const char *token; /* the one that comes next; empty at the end of the file */
    size_t length;
    struct place place;
    const char *line_start;
    unsigned depth;
};

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static void advance(struct parser *parser) {
    const char *next = parser->token + parser->length;
    while (isspace((unsigned char)*next) || *next == '#') {
        if (*next == '\n') {
            parser->place.line++;
            parser->line_start = next + 1;
        }
        next += *next == '#' ? strcspn(next, "\n") : 1;
    }
    parser->token = next;
    parser->place.column = (uint32_t)(next - parser->line_start + 1);
    if (*next == '"')
        next += 1 + strcspn(next + 1, "\"\n");
    if (is_word_character(*next))
        while (is_word_character(*next))
            next++;
    else if (*next)
        next++;
    parser->length = (size_t)(next - parser->token);
}

static bool accept(struct parser *parser, const char *token) {
    if (parser->length != strlen(token) || memcmp(parser->token, token, parser->length) != 0)
        return false;
    advance(parser);
    return true;
}

static void expect(struct parser *parser, const char *token) {
    if (!accept(parser, token))
        fail(parser->place, "expected `%s`", token);
}

static const char *parse_name(struct parser *parser) {
    if (!is_word_character(*parser->token) || isdigit((unsigned char)*parser->token))
        fail(parser->place, "expected a name");
    const char *name = memcpy(allocate(parser->length + 1), parser->token, parser->length);
    advance(parser);
    return name;
}

/* Steps through "a, b)" after `count` items. Returns whether another comes. */
static bool list_continues(struct parser *parser, unsigned count) {
    if (accept(parser, ")"))
        return false;
    if (count)
        expect(parser, ",");
    if (count == MAX_PARAMETERS)
        fail(parser->place, "a function takes at most %d values", MAX_PARAMETERS);
    return true;
}

static struct expression *new_expression(enum expression_kind kind, struct place place) {
    struct expression *expression = allocate(sizeof *expression);
    expression->kind = kind;
    expression->place = place;
    return expression;
}

static void add_operand(struct expression *expression, struct expression *operand) {
    expression->operands[expression->operand_count++] = operand;
}

static struct expression *parse_expression(struct parser *parser);

static struct expression *parse_atom(struct parser *parser) {
    if (accept(parser, "(")) {
        struct expression *inner = parse_expression(parser);
        expect(parser, ")");
        return inner;
    }
    struct expression *atom = new_expression(NUMBER, parser->place);
    if (isdigit((unsigned char)*parser->token)) {
        char *end;
        errno = 0;
        atom->number = strtoll(parser->token, &end, 10);
        if (errno || end != parser->token + parser->length)
            fail(parser->place, "expected a 64-bit number");
        advance(parser);
        return atom;
    }
    atom->name = parse_name(parser);
    atom->kind = accept(parser, "(") ? CALL : NAME;
    while (atom->kind == CALL && list_continues(parser, atom->operand_count))
        add_operand(atom, parse_expression(parser));
    return atom;
}

static struct expression *parse_operation(struct parser *parser, int least_precedence) {
    static const struct operation {
        char sign;
        enum expression_kind kind;
        int precedence;
    } operations[] = {{'<', LESS, 1}, {'+', ADD, 2}, {'-', SUBTRACT, 2}, {'*', MULTIPLY, 3}, {0}};

    struct expression *left = parse_atom(parser);
    for (;;) {
        const struct operation *operation = operations;
        while (operation->sign && operation->sign != *parser->token)
            operation++;
        if (operation->precedence < least_precedence)
            return left;
        struct expression *both = new_expression(operation->kind, parser->place);
        advance(parser);
        add_operand(both, left);
        add_operand(both, parse_operation(parser, operation->precedence + 1));
        left = both;
    }
}

static struct expression *parse_expression(struct parser *parser) {
    if (++parser->depth > MAX_NESTING)
        fail(parser->place, "expressions nest deeper than %d", MAX_NESTING);
    struct expression *expression;
    struct place place = parser->place;
    if (accept(parser, "if")) {
        expression = new_expression(IF, place);
        add_operand(expression, parse_expression(parser));
        expect(parser, "then");
        add_operand(expression, parse_expression(parser));
        expect(parser, "else");
        add_operand(expression, parse_expression(parser));
    } else {
        expression = parse_operation(parser, 1);
    }
    parser->depth--;
    return expression;
}

const struct function *find_function(const struct program *program, const char *name) {
    for (unsigned i = 0; i < program->function_count; i++)
        if (strcmp(program->functions[i].name, name) == 0)
            return &program->functions[i];
    return NULL;
}

static void parse_function(struct parser *parser) {
    struct function function = {.place = parser->place};
    function.is_inline = accept(parser, "inline");
    expect(parser, "fn");
    function.name = parse_name(parser);
    expect(parser, "(");
    while (list_continues(parser, function.parameter_count))
        function.parameters[function.parameter_count++] = parse_name(parser);
    expect(parser, "=");
    function.body = parse_expression(parser);

    if (find_function(parser->program, function.name))
        fail(function.place, "`%s` is defined twice", function.name);
    if (parser->program->function_count == MAX_FUNCTIONS)
        fail(function.place, "a program has at most %d functions", MAX_FUNCTIONS);
    parser->program->functions[parser->program->function_count++] = function;
}

/* The path counts from the folder of the file that names it. */
static void parse_use(struct parser *parser) {
    if (parser->length < 2 || *parser->token != '"' || parser->token[parser->length - 1] != '"')
        fail(parser->place, "expected a file's name in quotes");
    const char *from = parser->place.file;
    int folder_length = parser->token[1] == '/' ? 0 : (int)(strrchr(from, '/') + 1 - from);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%.*s", folder_length, from, (int)parser->length - 2, parser->token + 1);
    parse_file(parser->program, path);
    advance(parser);
}

static const char *read_source(const char *path) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct place place = {.file = path};
    char *text = allocate(MAX_SOURCE + 1);
    FILE *file = fopen(path, "r");
    size_t size = file ? fread(text, 1, MAX_SOURCE, file) : 0;
    if (!file || ferror(file))
        fail(place, "%s", strerror(errno));
    if (!feof(file) || strlen(text) != size)
        fail(place, "expected less than %d bytes of UTF-8 text", MAX_SOURCE);
    fclose(file);
    size_t mark_size = sizeof byte_order_mark - 1;
    return strncmp(text, byte_order_mark, mark_size) == 0 ? text + mark_size : text;
}

void parse_file(struct program *program, const char *path) {
    /* Profilers and debuggers look for the source from other folders than ours. */
    const char *full_path = realpath(path, allocate(PATH_MAX));
    if (!full_path)
        fail((struct place){.file = path}, "%s", strerror(errno));
    for (unsigned i = 0; i < program->file_count; i++)
        if (strcmp(program->files[i], full_path) == 0)
            return;
    if (program->file_count == MAX_FILES)
        fail((struct place){.file = path}, "a program has at most %d files", MAX_FILES);
    program->files[program->file_count++] = full_path;

    const char *text = read_source(full_path);
    struct parser parser = {
        .program = program, .token = text, .line_start = text, .place = {full_path, 1, 1}};
    advance(&parser);
    while (parser.length) {
        if (accept(&parser, "use"))
            parse_use(&parser);
        else
            parse_function(&parser);
    }
}
