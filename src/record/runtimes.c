#include "record/runtimes.h"

#include <fnmatch.h>
#include <ftw.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"
#include "record/environment.h"
#include "record/process.h"

/* In a value, the folder that lasts for one run. */
#define SCRATCH "SCRATCH"
#define PHP_SETTINGS "opcache.jit_debug=48\n"

enum placing {
    IN_FRONT, /* before the user's own flags, so that those win */
    UNLESS_SET,
    IN_PATH_LIST, /* after the user's folders; an empty first one stands for the default */
};

struct runtime {
    const char *name;
    const char
        *files; /* an fnmatch pattern for the name of a binary that shows a process to be this runtime */
    const char *variable; /* NULL if there is nothing to switch on */
    const char *value;
    enum placing placing;
    unsigned caused_files;
    const char
        *own_flag; /* a pattern for a command line or a value in which the user asks for the same files */
    const char *advice; /* for unnamed code although its support is on */
};

static const struct runtime known_runtimes[] = {
    /* node buffers its dump and loses the end of it to a signal; its map is written line by line. */
    {"node", "@(node|nodejs|libnode.so*)", "NODE_OPTIONS",
     "--perf-prof --perf-basic-prof --interpreted-frames-native-stack", IN_FRONT,
     JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP, "*--@(perf[-_]|prof|log[-_f])*", NULL},
    {"Python", "?(lib)python3.@(1[2-9]|[2-9][0-9])*", "PYTHONPERFSUPPORT", "1", UNLESS_SET,
     JITSCOPE_CAUSED_MAP, "*-X?( )perf*", NULL},
    {"the JVM", "libjvm.so", "JAVA_TOOL_OPTIONS",
     "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
     "-XX:+PreserveFramePointer",
     IN_FRONT, JITSCOPE_CAUSED_MAP, "*DumpPerfMapAtExit*",
     "The JVM writes its names only when it exits normally, and only from version 16."},
    {"Erlang", "beam.*", "ERL_AFLAGS", "+JPperf true", IN_FRONT, JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP,
     "*JPperf*", NULL},
    {"PHP", "@(php|php[0-9]*|php-@(cgi|fpm)*|libphp*)", "PHP_INI_SCAN_DIR", SCRATCH, IN_PATH_LIST,
     JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP, "*jit_debug*", NULL},
    /* lli always writes its dump; this keeps it out of the user's home. */
    {"lli", "lli?(-*)", "JITDUMPDIR", SCRATCH, UNLESS_SET, 0, NULL,
     "lli describes its code only with -jit-kind=mcjit."},
    {"LuaJIT", "?(lib)luajit*", NULL, NULL, UNLESS_SET, 0, NULL,
     "LuaJIT names its traces only if it was built with -DLUAJIT_USE_PERFTOOLS."},
};

enum { RUNTIME_COUNT = JITSCOPE_COUNT_OF(known_runtimes) };

struct runtime_state {
    char *added; /* what we put in its variable, or NULL */
    char *advice;
    bool user_asked;
    bool seen;
};

struct jitscope_runtimes {
    char *scratch;
    struct runtime_state states[RUNTIME_COUNT];
};

static bool matches(const char *pattern, const char *text) {
    return pattern && text && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

struct jitscope_runtimes *jitscope_runtimes_create(const char *command) {
    struct jitscope_runtimes *runtimes = jitscope_must_allocate(1, sizeof *runtimes);
    for (size_t i = 0; i < RUNTIME_COUNT; i++)
        runtimes->states[i].user_asked = matches(known_runtimes[i].own_flag, command);
    return runtimes;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position) {
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

void jitscope_runtimes_destroy(struct jitscope_runtimes *runtimes) {
    enum { OPEN_FOLDERS = 8 };
    if (runtimes->scratch)
        nftw(runtimes->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    for (size_t i = 0; i < RUNTIME_COUNT; i++) {
        free(runtimes->states[i].added);
        free(runtimes->states[i].advice);
    }
    free(runtimes->scratch);
    free(runtimes);
}

static char *make_scratch(void) {
    const char *temporary = getenv("TMPDIR");
    char *scratch =
        jitscope_must_format("%s/jitscope-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    if (!mkdtemp(scratch)) {
        free(scratch);
        return NULL;
    }
    char *path = jitscope_must_format("%s/jitscope.ini", scratch);
    FILE *settings = fopen(path, "wxe");
    if (settings) {
        fputs(PHP_SETTINGS, settings);
        fclose(settings);
    }
    free(path);
    return scratch;
}

/* The variable's new value, or NULL to leave it alone. */
static char *combine(enum placing placing, const char *old, const char *added) {
    switch (placing) {
    case IN_FRONT:
        return old ? jitscope_must_format("%s %s", added, old) : jitscope_must_format("%s", added);
    case IN_PATH_LIST:
        return jitscope_must_format("%s%s%s", old ? old : "", old && !*old ? "" : ":", added);
    case UNLESS_SET:
        break;
    }
    return old ? NULL : jitscope_must_format("%s", added);
}

void jitscope_runtimes_switch_on(struct jitscope_runtimes *runtimes,
                                 struct jitscope_environment *environment) {
    runtimes->scratch = make_scratch();
    for (size_t i = 0; i < RUNTIME_COUNT; i++) {
        const struct runtime *runtime = &known_runtimes[i];
        if (!runtime->variable)
            continue;
        const char *added = strcmp(runtime->value, SCRATCH) == 0 ? runtimes->scratch : runtime->value;
        const char *old = jitscope_environment_get(environment, runtime->variable);
        char *value = added ? combine(runtime->placing, old, added) : NULL;
        if (!value)
            continue;
        runtimes->states[i].user_asked |= matches(runtime->own_flag, old);
        runtimes->states[i].added = jitscope_must_have(strdup(added));
        jitscope_environment_set(environment, runtime->variable, value);
        free(value);
    }
}

static bool has_own_flag(const struct runtime *runtime, pid_t pid) {
    struct jitscope_buffer words = {0};
    bool found = false;
    if (jitscope_process_read(pid, "cmdline", &words) == 0) {
        for (size_t i = 0; i < words.size; i++)
            words.data[i] = words.data[i] ? words.data[i] : ' ';
        found = matches(runtime->own_flag, (const char *)words.data);
    }
    jitscope_buffer_free(&words);
    return found;
}

static char *advice_for(const struct runtime *runtime, const struct runtime_state *state) {
    if (runtime->advice && (state->added || !runtime->caused_files))
        return jitscope_must_format("%s", runtime->advice);
    if (state->added)
        return jitscope_must_format(
            "%s should have described it, so see that %s reaches the process and that /tmp "
            "is writable.",
            runtime->name, runtime->variable);
    return jitscope_must_format("The profiling support of %s was off: start it under `jitscope run`, without "
                                "--no-runtime-flags.",
                                runtime->name);
}

bool jitscope_runtimes_recognise(struct jitscope_runtimes *runtimes, pid_t pid, const char *path,
                                 struct jitscope_runtime_sighting *sighting_out) {
    for (size_t i = 0; i < RUNTIME_COUNT && path[0] == '/' && path[1] != '/'; i++) {
        const struct runtime *runtime = &known_runtimes[i];
        struct runtime_state *state = &runtimes->states[i];
        if (!matches(runtime->files, jitscope_text_base_name(path)))
            continue;
        if (!state->seen)
            state->advice = advice_for(runtime, state);
        state->seen = true;
        bool ours = state->added && !state->user_asked && !has_own_flag(runtime, pid);
        *sighting_out = (struct jitscope_runtime_sighting){ours ? runtime->caused_files : 0, state->advice};
        return true;
    }
    return false;
}

void jitscope_runtimes_tell(const struct jitscope_runtimes *runtimes,
                            void (*say)(const char *runtime, const char *variable, const char *added)) {
    for (size_t i = 0; i < RUNTIME_COUNT; i++)
        if (runtimes->states[i].seen && runtimes->states[i].added)
            say(known_runtimes[i].name, known_runtimes[i].variable, runtimes->states[i].added);
}

void jitscope_runtimes_print_table(FILE *stream) {
    for (size_t i = 0; i < RUNTIME_COUNT; i++) {
        const struct runtime *runtime = &known_runtimes[i];
        if (runtime->variable)
            fprintf(stream, "  %-8s %-18s %s\n", runtime->name, runtime->variable,
                    strcmp(runtime->value, SCRATCH) == 0 ? "a scratch folder" : runtime->value);
    }
}
