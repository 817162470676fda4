/* A JIT that knows only GDB's interface. Its descriptor is a local symbol. It runs COUNT functions, named f0,
 * f1 and so on, for MILLISECONDS each. HOW says how each one's life ends:
 *
 *   free    its entry is removed and its memory is reused at once, so that only the contents differ
 *   dangle  its image is unmapped, but its entry stays
 *   keep    it stays
 *   bad     as keep, among entries that are corrupt, and in a list that is a circle
 *   fork    as keep, and a child then runs the first function and one of its own
 *   wait    as keep, and the first function then runs until the program is killed
 *
 * usage: gdb_client HOW COUNT MILLISECONDS */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format/profiler/symbol_file.h"
#include "workloads/toy_jit.h"

enum { REGISTER = 1, UNREGISTER = 2, IMAGE_ROOM = 4096 };

struct entry {
    struct entry *next, *previous;
    void *image;
    uint64_t size;
};

static volatile struct {
    uint32_t version, action;
    struct entry *relevant, *first;
} __jit_debug_descriptor = {.version = 1};

static struct entry *describe(const uint8_t *code, unsigned long number) {
    char name[sizeof "f18446744073709551615"];
    snprintf(name, sizeof name, "f%lu", number);
    struct jitscope_range range = {(uintptr_t)code, TOY_SIZE, code};
    struct jitscope_code function = {.name = name, .ranges = &range, .range_count = 1};
    struct jitscope_buffer file = {0};
    toy_require(jitscope_symbol_file_write(&file, &function, EM_X86_64) == 0 && file.size < IMAGE_ROOM,
                "image");
    struct entry *entry = calloc(1, sizeof *entry);
    void *image = mmap(NULL, IMAGE_ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!entry || image == MAP_FAILED)
        abort();
    *entry = (struct entry){.image = memcpy(image, file.data, file.size), .size = file.size};
    jitscope_buffer_free(&file);
    return entry;
}

static struct entry *add(struct entry *entry) {
    entry->next = __jit_debug_descriptor.first;
    if (entry->next)
        entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_descriptor.action = REGISTER;
    return entry;
}

static void remove_first(struct entry *entry) {
    __jit_debug_descriptor.first = entry->next;
    __jit_debug_descriptor.action = UNREGISTER;
    munmap(entry->image, IMAGE_ROOM);
    free(entry);
}

static void add_bad_entries(const uint8_t *code) {
    struct entry *last = describe(code, 0), *truncated = describe(code, 0), *foreign = describe(code, 0);
    struct entry *garbage = describe(code, 0), *huge = describe(code, 0), *wild = describe(code, 0);
    last->size = 0;
    truncated->size /= 2;
    ((Elf64_Ehdr *)foreign->image)->e_machine = EM_AARCH64;
    memset(garbage->image, 'x', garbage->size);
    huge->size = UINT64_MAX;
    wild->image = (void *)1;
    struct entry *const entries[] = {last, truncated, foreign, garbage, huge, wild};
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        add(entries[i]);
    last->next = wild;
}

static void run_in_child(uint8_t *code, unsigned long count, unsigned milliseconds) {
    pid_t child = fork();
    toy_require(child >= 0, "fork");
    if (child > 0) {
        waitpid(child, NULL, 0);
        return;
    }
    uint8_t *own = code + count * TOY_STRIDE;
    toy_generate(own);
    add(describe(own, count));
    toy_run_for(code, milliseconds);
    toy_run_for(own, milliseconds);
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    toy_require(argc == 4, "three arguments");
    const char *how = argv[1];
    unsigned long count = strtoul(argv[2], NULL, 10);
    unsigned milliseconds = (unsigned)strtoul(argv[3], NULL, 10);
    bool frees = strcmp(how, "free") == 0, dangles = strcmp(how, "dangle") == 0;
    uint8_t *first = toy_allocate(NULL, count + 1);
    if (strcmp(how, "bad") == 0)
        add_bad_entries(first);
    for (unsigned long i = 0; i < count; i++) {
        uint8_t *code = frees || dangles ? first : first + i * TOY_STRIDE;
        toy_generate(code);
        struct entry *entry = add(describe(code, i));
        if (milliseconds)
            toy_run_for(code, milliseconds);
        if (frees)
            remove_first(entry);
        else if (dangles)
            munmap(entry->image, IMAGE_ROOM);
    }
    if (strcmp(how, "fork") == 0)
        run_in_child(first, count, milliseconds);
    puts("done");
    fflush(stdout);
    while (strcmp(how, "wait") == 0)
        toy_run_for(first, 1000);
    return EXIT_SUCCESS;
}
