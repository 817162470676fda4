/* minijit: a small x86-64 JIT that shows how to use libjitscope, in report.c, and libjitscope-rt, in count.c.
 *
 *     file       = { "use" STRING | [ "inline" ] "fn" NAME "(" [ NAME { "," NAME } ] ")" "=" expression }
 *     expression = "if" expression "then" expression "else" expression | sum { "<" sum }
 *     sum        = product { ( "+" | "-" ) product }
 *     product    = atom { "*" atom }
 *     atom       = NUMBER | NAME [ "(" [ expression { "," expression } ] ")" ] | "(" expression ")"
 *
 * Every value is a 64-bit integer. A function's name alone is its address, and a call of a parameter is an
 * indirect call, which nothing checks. The program's result is that of `main`. "#" starts a comment.
 */
#ifndef MINIJIT_H
#define MINIJIT_H

#include <stdbool.h>

#include <jitscope/code.h>
#include <jitscope/runtime.h>

enum {
    MAX_PARAMETERS = 4,
    MAX_FUNCTIONS = 256,
    MAX_FILES = 64,
    MAX_NESTING = 200,  /* of expressions, and of inlined calls */
    MAX_CODE = 1 << 16, /* bytes in one function */
};

struct place {
    const char *file;
    uint32_t line, column;
};

enum expression_kind { NUMBER, NAME, CALL, IF, ADD, SUBTRACT, MULTIPLY, LESS };
enum arm { THEN, ELSE, ARMS };

struct expression {
    enum expression_kind kind;
    struct place place;
    int64_t number;
    const char *name;
    struct expression *operands[MAX_PARAMETERS];
    unsigned operand_count;
    struct jitscope_rt_function *counted_in; /* for an `if` or an indirect call, while counting */
    uint32_t count_index;                    /* its first counter, or its call site */
};

struct function {
    const char *name;
    struct place place;
    bool is_inline;
    const char *parameters[MAX_PARAMETERS];
    unsigned parameter_count;
    struct expression *body;
    uint8_t *code; /* MAX_CODE bytes are set aside before anything is compiled, so calls can be direct */
};

struct program {
    struct function functions[MAX_FUNCTIONS];
    unsigned function_count;
    const char *files[MAX_FILES];
    unsigned file_count;
};

/* What the compiler knows about the code that it made for one function. */
struct compiled {
    size_t size;
    struct jitscope_line lines[MAX_CODE];
    size_t line_count;
    struct jitscope_inline_call inline_calls[MAX_CODE];
    size_t inline_call_count;
};

/* support.c. Memory lasts until `release_all`. */
__attribute__((format(printf, 2, 3))) _Noreturn void fail(struct place place, const char *format, ...);
void *allocate(size_t size);
void release_all(void);

/* parse.c */
void parse_file(struct program *program, const char *path);
const struct function *find_function(const struct program *program, const char *name);

/* compile.c: writes the machine code to `function->code`. */
void compile(const struct program *program, const struct function *function, struct compiled *compiled);

/* report.c */
void report_start(void);
void report_function(const struct function *function, const struct compiled *compiled);
void report_stop(void);

/* count.c. Unless counting was started, the two lookups give NULL. */
void count_start(const struct program *program);
uint64_t *count_branches(const struct expression *choice); /* of `then`, and of `else` */
struct jitscope_rt_site *count_call_site(const struct expression *call);
void count_print(void);
void count_stop(void);

#endif
