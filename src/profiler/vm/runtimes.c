#include "profiler/vm/runtimes.h"

#include <fnmatch.h>
#include <ftw.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/process/environment.h"
#include "profiler/process/installation.h"
#include "profiler/process/process.h"

#define PHP_SETTINGS "opcache.jit_debug=48\n"
#define JCMD_ADVICE " To attach to it as it is, run `jcmd PID Compiler.perfmap` first."
#define INTEL_COLLECTOR "libjitscope-intel.so"

/* In a value, these stand for the folder that lasts for one run, and for the path of the row's `collector`.
 */
#define SCRATCH "<a scratch folder>"
#define COLLECTOR "<collector>"

enum placing {
    IN_FRONT, /* before the user's own flags, so that those win */
    UNLESS_SET,
    AFTER_FOLDERS,
    AFTER_FOLDERS_OR_DEFAULT, /* an empty first folder stands for the default */
};

/* Of several rows for one variable, the first that can be used counts. Patterns are those of fnmatch. */
struct runtime {
    const char *name;
    const char *files;    /* a pattern for the name of a binary that shows a process to be this runtime */
    const char *variable; /* NULL if there is nothing to switch on */
    const char *value;
    enum placing placing;
    const char *yields_to; /* another variable, by which the user has already chosen */
    const char *collector; /* in lib/jitscope; the row cannot be used without it */
    const char *reserved;  /* characters that the variable cannot hold in the collector's path */
    unsigned caused_files;
    const char
        *own_flag;      /* a pattern for a command line or value in which the user asks for the same files */
    const char *advice; /* for unnamed code although its support is on */
    const char *without_restart; /* how to get names from a process whose support is off */
};

static const struct runtime known_runtimes[] = {
    /* node buffers its dump and loses the end of it to a signal; its map is written line by line. */
    {.name = "node",
     .files = "@(node|nodejs|libnode.so*)",
     .variable = "NODE_OPTIONS",
     .value = "--perf-prof --perf-basic-prof --interpreted-frames-native-stack",
     .placing = IN_FRONT,
     .caused_files = JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP,
     .own_flag = "*--@(perf[-_]|prof|log[-_f])*"},
    {.name = "Python",
     .files = "?(lib)python3.@(1[2-9]|[2-9][0-9])*",
     .variable = "PYTHONPERFSUPPORT",
     .value = "1",
     .placing = UNLESS_SET,
     .caused_files = JITSCOPE_CAUSED_MAP,
     .own_flag = "*-X?( )perf*"},
    {.name = "the JVM",
     .files = "libjvm.so",
     .variable = "JAVA_TOOL_OPTIONS",
     .value = "-XX:+PreserveFramePointer \"-agentpath:" COLLECTOR "\"",
     .placing = IN_FRONT,
     .collector = "libjitscope-jvm.so",
     .reserved = "=\"$",
     .without_restart = JCMD_ADVICE},
    {.name = "the JVM",
     .files = "libjvm.so",
     .variable = "JAVA_TOOL_OPTIONS",
     .value = "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
              "-XX:+DumpPerfMapAtExit",
     .placing = IN_FRONT,
     .caused_files = JITSCOPE_CAUSED_MAP,
     .own_flag = "*DumpPerfMapAtExit*",
     .advice = "Without jitscope's JVM agent, the JVM writes its names only when it exits normally, and only "
               "from version 16.",
     .without_restart = JCMD_ADVICE},
    {.name = "Erlang",
     .files = "beam.*",
     .variable = "ERL_AFLAGS",
     .value = "+JPperf true",
     .placing = IN_FRONT,
     .caused_files = JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP,
     .own_flag = "*+JPperf*"},
    {.name = "PHP",
     .files = "@(php|php[0-9]*|php-@(cgi|fpm)*|libphp*)",
     .variable = "PHP_INI_SCAN_DIR",
     .value = SCRATCH,
     .placing = AFTER_FOLDERS_OR_DEFAULT,
     .caused_files = JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP,
     .own_flag = "*jit_debug*"},
    /* With MCJIT, lli always writes a dump; this only gets it removed. */
    {.name = "lli", .files = "lli?(-*)", .variable = "JITDUMPDIR", .value = SCRATCH, .placing = UNLESS_SET},
    /* Profiling would also turn debug info on, and with it bounds checks, which change what is measured. This
       row comes first so that it sees the user's own choice. */
    {.name = "numba",
     .files = "libllvmlite.so",
     .variable = "NUMBA_DEBUGINFO",
     .value = "0",
     .placing = UNLESS_SET,
     .yields_to = "NUMBA_ENABLE_PROFILING"},
    {.name = "numba",
     .files = "libllvmlite.so",
     .variable = "NUMBA_ENABLE_PROFILING",
     .value = "1",
     .placing = UNLESS_SET},
    /* These have no `files`: much loads the collector only to look at it, and nothing else changes. */
    {.name = "Intel's JIT API",
     .variable = "INTEL_JIT_PROFILER64",
     .value = COLLECTOR,
     .placing = UNLESS_SET,
     .yields_to = "VS_PROFILER",
     .collector = INTEL_COLLECTOR,
     .reserved = "$"},
    {.name = "Intel's ITT API",
     .variable = "INTEL_LIBITTNOTIFY64",
     .value = COLLECTOR,
     .placing = UNLESS_SET,
     .collector = INTEL_COLLECTOR,
     .reserved = "$"},
    /* Unlike LD_PRELOAD, this does nothing to a program that does not ask for the library. */
    {.name = "OProfile's API",
     .files = "libopagent.so*",
     .variable = "LD_LIBRARY_PATH",
     .value = COLLECTOR,
     .placing = AFTER_FOLDERS,
     .collector = "oprofile",
     .reserved = ":;$",
     .advice = "A libopagent that is found before jitscope's, through LD_LIBRARY_PATH or an RPATH, takes the "
               "program's reports."},
    {.name = "LuaJIT",
     .files = "?(lib)luajit*",
     .advice =
         "LuaJIT names its traces only if it was built with -DLUAJIT_USE_PERFTOOLS or -DLUAJIT_USE_GDBJIT."},
    {.name = "Deno", .files = "deno", .advice = "Deno names its code if you set DENO_V8_FLAGS=--perf-prof."},
    {.name = "Julia",
     .files = "libjulia.so*",
     .advice = "Julia names its code if you set ENABLE_GDBLISTENER=1."},
    {.name = ".NET",
     .files = "libcoreclr.so",
     .advice = ".NET names its code if you set DOTNET_PerfMapEnabled=3."},
    {.name = "Ruby",
     .files = "@(ruby|ruby[0-9]*|libruby*)",
     .advice = "YJIT names its code if ruby is given --yjit-perf."},
};

enum { RUNTIME_COUNT = JITSCOPE_COUNT_OF(known_runtimes) };

struct runtime_state {
    bool usable;
    char *value;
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

/* The row's value with its collector's path in it, or NULL. */
static char *value_of(const struct runtime *runtime) {
    if (!runtime->collector)
        return jitscope_must_have(strdup(runtime->value));
    char *path = jitscope_installation_find(runtime->collector), *value = NULL;
    const char *mark = strstr(runtime->value, COLLECTOR);
    if (path && !strpbrk(path, runtime->reserved))
        value = jitscope_must_format("%.*s%s%s", (int)(mark - runtime->value), runtime->value, path,
                                     mark + strlen(COLLECTOR));
    free(path);
    return value;
}

static bool is_taken(const struct jitscope_runtimes *runtimes, const char *variable) {
    for (size_t i = 0; i < RUNTIME_COUNT; i++)
        if (runtimes->states[i].value && strcmp(known_runtimes[i].variable, variable) == 0)
            return true;
    return false;
}

struct jitscope_runtimes *jitscope_runtimes_create(const char *command) {
    struct jitscope_runtimes *runtimes = jitscope_must_allocate(1, sizeof *runtimes);
    for (size_t i = 0; i < RUNTIME_COUNT; i++) {
        const struct runtime *runtime = &known_runtimes[i];
        struct runtime_state *state = &runtimes->states[i];
        if (runtime->variable && !is_taken(runtimes, runtime->variable))
            state->value = value_of(runtime);
        state->usable = state->value || !runtime->variable;
        state->user_asked = matches(runtime->own_flag, command);
    }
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
        free(runtimes->states[i].value);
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
    case AFTER_FOLDERS:
        return old && *old ? jitscope_must_format("%s:%s", old, added) : jitscope_must_format("%s", added);
    case AFTER_FOLDERS_OR_DEFAULT:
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
        const char *added = runtimes->states[i].value;
        if (!added || (runtime->yields_to && jitscope_environment_get(environment, runtime->yields_to)))
            continue;
        if (strcmp(added, SCRATCH) == 0)
            added = runtimes->scratch;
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

/* NULL for a runtime whose code reaches us without its variable. */
static char *advice_for(const struct runtime *runtime, bool is_on) {
    if (runtime->advice && (is_on || !runtime->caused_files))
        return jitscope_must_format("%s", runtime->advice);
    if (runtime->placing == UNLESS_SET && !runtime->caused_files)
        return NULL;
    if (is_on)
        return jitscope_must_format("%s should have described it, so see that %s reaches the process%s.",
                                    runtime->name, runtime->variable,
                                    runtime->caused_files ? " and that /tmp is writable" : "");
    return jitscope_must_format("The profiling support of %s was off: start it under `jitscope run`, without "
                                "--no-runtime-flags.%s",
                                runtime->name, runtime->without_restart ? runtime->without_restart : "");
}

bool jitscope_runtimes_recognise(struct jitscope_runtimes *runtimes, pid_t pid, const char *path,
                                 struct jitscope_runtime_match *match_out) {
    *match_out = (struct jitscope_runtime_match){0};
    for (size_t i = 0; i < RUNTIME_COUNT && path[0] == '/' && path[1] != '/'; i++) {
        const struct runtime *runtime = &known_runtimes[i];
        struct runtime_state *state = &runtimes->states[i];
        if (!state->usable || !matches(runtime->files, jitscope_text_base_name(path)))
            continue;
        if (!state->seen)
            state->advice = advice_for(runtime, state->added);
        state->seen = true;
        if (runtime->caused_files && state->added && !state->user_asked && !has_own_flag(runtime, pid))
            match_out->caused_files |= runtime->caused_files;
        match_out->advice = state->advice;
    }
    return match_out->caused_files || match_out->advice;
}

void jitscope_runtimes_tell(const struct jitscope_runtimes *runtimes,
                            void (*say)(const char *runtime, const char *variable, const char *added)) {
    for (size_t i = 0; i < RUNTIME_COUNT; i++)
        if (runtimes->states[i].seen && runtimes->states[i].added)
            say(known_runtimes[i].name, known_runtimes[i].variable, runtimes->states[i].added);
}

void jitscope_runtimes_print_table(FILE *stream) {
    struct jitscope_runtimes *runtimes = jitscope_runtimes_create("");
    for (size_t i = 0; i < RUNTIME_COUNT; i++)
        if (runtimes->states[i].value)
            fprintf(stream, "  %-15s %-22s %s\n", known_runtimes[i].name, known_runtimes[i].variable,
                    runtimes->states[i].value);
    jitscope_runtimes_destroy(runtimes);
}
