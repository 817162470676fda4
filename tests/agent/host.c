/* A JIT that does what its arguments say, in order. It prints {"pid": N} for itself and for each child. */
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <jitscope/jitscope.h>

enum { CODE_SIZE = 16, MEMORY_SIZE = 32 << 20, LARGEST_OBJECT = 1 << 16, SPINS = 1 << 26 };

static struct jitscope_agent *agent;
static uint8_t *memory, *next_code;

static void must(bool succeeded, const char *what) {
    if (!succeeded) {
        fprintf(stderr, "agent_host: %s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static void print_message(void *context, const char *message) {
    (void)context;
    fprintf(stderr, "log: %s\n", message);
}

static void open_agent(const char *how) {
    struct jitscope_options options = {.struct_size = sizeof options};
    options.log = strcmp(how, "quiet") == 0 ? NULL : print_message;
    options.excluded_sinks = strcmp(how, "excluding") == 0 ? UINT32_MAX : 0;
    must(jitscope_agent_open(&options, &agent) == 0, "open");
}

static void close_agent(const char *unused) {
    (void)unused;
    jitscope_agent_close(agent);
}

static void print_sinks(const char *unused) {
    (void)unused;
    printf("{\"sinks\": %u, \"wants\": %u}\n", jitscope_agent_sinks(agent), jitscope_agent_wants(agent));
}

static void enable(const char *sink) {
    printf("{\"result\": %d}\n", jitscope_agent_enable(agent, (enum jitscope_sink)strtol(sink, NULL, 10)));
}

static void load(const char *name) {
    static const uint8_t count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec rdi; jnz back; ret */
    next_code += CODE_SIZE;
    memcpy(next_code, count_down, sizeof count_down);
    struct jitscope_code code = {
        .struct_size = sizeof code, .name = name, .start = next_code, .size = CODE_SIZE};
    must(jitscope_code_load(agent, &code) == 0, "load");
}

static void load_many(const char *count) {
    for (long i = 0, end = strtol(count, NULL, 10); i < end; i++) {
        char name[32];
        snprintf(name, sizeof name, "many_%ld", i);
        load(name);
    }
}

static void unload(const char *unused) {
    (void)unused;
    must(jitscope_code_unload(agent, next_code) == 0, "unload");
}

__attribute__((noinline)) static void spin(const char *unused) {
    (void)unused;
    ((void (*)(long))next_code)(SPINS);
    __asm__ volatile(""); /* no tail call, so that backtraces pass through here */
}

static void unmap(const char *unused) {
    (void)unused;
    munmap(memory, MEMORY_SIZE);
}

static int list_function(void *function, const struct jitscope_code **functions_out, size_t *count_out) {
    puts("{\"listed\": true}");
    *functions_out = function;
    *count_out = 1;
    return 0;
}

/* The object's first section must be the text of one function that needs no relocation. */
static void load_object(const char *path) {
    static _Alignas(Elf64_Ehdr) uint8_t bytes[LARGEST_OBJECT];
    FILE *file = fopen(path, "rb");
    must(file, path);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    const Elf64_Shdr *text = (const Elf64_Shdr *)(bytes + ((const Elf64_Ehdr *)bytes)->e_shoff) + 1;
    next_code += CODE_SIZE;
    memcpy(next_code, bytes + text->sh_offset, text->sh_size);
    struct jitscope_image_section section = {
        ".text", 1, text->sh_type, text->sh_flags, (uintptr_t)next_code, text->sh_size, text->sh_offset};
    struct jitscope_code code = {
        .struct_size = sizeof code, .name = "listed_function", .start = next_code, .size = text->sh_size};
    struct jitscope_image image = {.struct_size = sizeof image,
                                   .key = 1,
                                   .digest = "0123456789abcdef0123456789abcdef",
                                   .bytes = bytes,
                                   .size = size,
                                   .sections = &section,
                                   .section_count = 1,
                                   .list_functions = list_function,
                                   .context = &code};
    must(jitscope_image_load(agent, &image) == 0, "object");
    memset(bytes, 0, sizeof bytes);
}

static void unload_object(const char *unused) {
    (void)unused;
    must(jitscope_image_unload(agent, 1) == 0, "unload_object");
}

static void die(const char *unused) {
    (void)unused;
    raise(SIGKILL);
}

static void wait_for_input(const char *unused) {
    (void)unused;
    getchar();
}

/* As a daemon does; its own files then take the same numbers. */
static void replace_descriptors(const char *path) {
    enum { REPLACED = 8 };
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < REPLACED; i++)
        must(fopen(path, "a+"), path);
}

static void obey(char *command) {
    static const struct {
        const char *name;
        void (*act)(const char *argument);
    } actions[] = {{"open", open_agent},
                   {"close", close_agent},
                   {"sinks", print_sinks},
                   {"enable", enable},
                   {"load", load},
                   {"many", load_many},
                   {"unload", unload},
                   {"spin", spin},
                   {"unmap", unmap},
                   {"object", load_object},
                   {"unload_object", unload_object},
                   {"die", die},
                   {"wait", wait_for_input},
                   {"daemon", replace_descriptors}};
    const char *name = strsep(&command, "=");
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        if (strcmp(actions[i].name, name) == 0) {
            actions[i].act(command ? command : "");
            return;
        }
    }
    must(false, name);
}

/* Between "[" and "]" are a child's commands. Returns the one after which this process goes on. */
static char **fork_child(char **command) {
    pid_t child = fork();
    if (!child) {
        printf("{\"pid\": %d}\n", getpid());
        return command;
    }
    int status;
    must(waitpid(child, &status, 0) == child && status == 0, "the child");
    while (strcmp(*command, "]") != 0)
        command++;
    return command;
}

int main(int argc, char **argv) {
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("{\"pid\": %d}\n", getpid());
    next_code = memory =
        mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (char **command = argv + 1; *command && strcmp(*command, "]") != 0; command++) {
        if (strcmp(*command, "[") == 0)
            command = fork_child(command);
        else if (strcmp(*command, "exec") == 0)
            must(execv(argv[0], command) == 0, "exec");
        else
            obey(*command);
    }
    return 0;
}
