#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "minijit.h"

static const char usage[] =
    "usage: minijit [--no-report] [--count] [PROGRAM.mini]\n"
    "Compiles a program, runs it and prints its result. With --no-report, profilers and\n"
    "debuggers are told nothing. With --count, it also prints how often each branch was\n"
    "taken and where each indirect call went.\n";

/* Generated functions lack the type marks that the sanitizer looks for before an indirect call. */
__attribute__((no_sanitize("undefined"))) static int64_t call(const struct function *function) {
    return ((int64_t(*)(void))function->code)();
}

static void compile_all(struct program *program, uint8_t *memory, bool counts) {
    struct compiled *compiled = allocate(sizeof *compiled);
    for (size_t i = 0; i < program->function_count; i++)
        program->functions[i].code = memory + i * MAX_CODE;
    if (counts)
        count_start(program);
    for (size_t i = 0; i < program->function_count; i++) {
        compile(program, &program->functions[i], compiled);
        report_function(&program->functions[i], compiled);
    }
}

static int64_t run(const char *path, bool counts) {
    struct program *program = allocate(sizeof *program);
    parse_file(program, path);
    const struct function *entry = find_function(program, "main");
    if (!entry || entry->parameter_count)
        fail((struct place){.file = path}, "expected `fn main()`");

    size_t size = (size_t)program->function_count * MAX_CODE;
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail((struct place){0}, "no memory for code: %s", strerror(errno));
    compile_all(program, memory, counts);
    if (mprotect(memory, size, PROT_READ | PROT_EXEC) < 0)
        fail((struct place){0}, "cannot make code executable: %s", strerror(errno));
    return call(entry);
}

int main(int argc, char **argv) {
    const char *path = NULL;
    bool reports = true, counts = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--no-report") == 0) {
            reports = false;
        } else if (strcmp(argv[i], "--count") == 0) {
            counts = true;
        } else if (argv[i][0] != '-' && !path) {
            path = argv[i];
        } else {
            bool asked = strcmp(argv[i], "--help") == 0;
            fputs(usage, asked ? stdout : stderr);
            return asked ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    if (reports)
        report_start();
    printf("%" PRId64 "\n", run(path ? path : MINIJIT_DEFAULT_PROGRAM, counts));
    count_print();
    count_stop();
    report_stop();
    release_all();
    return EXIT_SUCCESS;
}
