/* OProfile, through its libopagent, which is loaded only when this sink starts. */
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "agent/process.h"
#include "agent/sinks/host.h"
#include "agent/sinks/sink.h"
#include "format/profiler/spans.h"

#define LIBRARY_VARIABLE "JITSCOPE_OPAGENT"

/* libopagent's struct debug_line_info. */
struct row {
    unsigned long address;
    unsigned line;
    const char *file;
};

struct oprofile_sink {
    JITSCOPE_ARRAY(struct row) rows;
};

/* Process-wide, and open until exit, because opening it again would empty the process's dump. */
static struct {
    void *handle;
    pid_t owner; /* the process that opened the handle */
    bool is_closed;
    void *(*open)(void);
    int (*close)(void *handle);
    int (*write_code)(void *handle, const char *name, uint64_t address, const void *code, unsigned size);
    int (*write_lines)(void *handle, const void *code, size_t count, const struct row *rows);
    int (*unload)(void *handle, uint64_t address);
} opagent;

/* OProfile leaves no mark on the programs that it watches, and libopagent writes whether it runs or not. */
static bool is_detected(void) {
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(processes));) {
        char name[32] = "";
        if (isdigit((unsigned char)*entry->d_name))
            jitscope_proc_read(entry->d_name, "comm", name, sizeof name);
        found = strcmp(name, "operf\n") == 0 || strcmp(name, "oprofiled\n") == 0;
    }
    closedir(processes);
    return found;
}

static int failure(void) {
    return errno ? -errno : -EIO;
}

/* A handle that came through a fork is left alone: closing it would end the parent's dump. */
static int open_handle(void) {
    if (opagent.handle && opagent.owner == getpid())
        return 0;
    errno = 0;
    opagent.owner = getpid();
    opagent.handle = opagent.open();
    return opagent.handle ? 0 : failure();
}

__attribute__((destructor)) static void close_handle(void) {
    struct jitscope_call call;
    if (!opagent.handle || opagent.owner != getpid() || jitscope_process_lock(&call) < 0)
        return;
    opagent.close(opagent.handle);
    opagent.is_closed = true;
    jitscope_process_unlock(&call, 0);
}

static int write_lines(struct oprofile_sink *sink, struct jitscope_span_walk *walk) {
    if (JITSCOPE_ARRAY_RESERVE(&sink->rows, walk->code->line_count + 2) < 0)
        return -ENOMEM;
    struct row *rows = sink->rows.items, last = {0};
    size_t count = 0;
    for (struct jitscope_span span; jitscope_spans_next(walk, &span);)
        rows[count++] = last =
            (struct row){span.address, span.row->line, jitscope_spans_file(walk->code, &span)};
    /* The last row covers no code. */
    last.address = walk->range->address + walk->range->size;
    rows[count++] = last;
    const void *code = (const void *)(uintptr_t)walk->range->address;
    return opagent.write_lines(opagent.handle, code, count, rows) < 0 ? failure() : 0;
}

static int load_code(void *context, const struct jitscope_event *event) {
    const struct jitscope_code *code = event->code;
    struct jitscope_span_walk walk = {.code = code};
    int result = opagent.is_closed ? 0 : open_handle();
    while (result == 0 && !opagent.is_closed && jitscope_spans_next_range(&walk)) {
        const struct jitscope_range *range = walk.range;
        errno = 0;
        if (opagent.write_code(opagent.handle, code->name, range->address, range->bytes,
                               (unsigned)range->size) < 0)
            return failure();
        if (code->line_count)
            result = write_lines(context, &walk);
    }
    return result;
}

static int unload_code(void *context, const struct jitscope_event *event) {
    (void)context;
    errno = 0;
    for (size_t i = 0; i < event->old_range_count && !opagent.is_closed; i++)
        if (opagent.unload(opagent.handle, event->old_ranges[i].address) < 0)
            return failure();
    return 0;
}

static int move_code(void *context, const struct jitscope_event *event) {
    int result = unload_code(context, event);
    return result < 0 ? result : load_code(context, event);
}

static int after_fork(void *context) {
    (void)context;
    return JITSCOPE_LISTENER_REPLAY;
}

static void close_sink(void *context) {
    struct oprofile_sink *sink = context;
    free(sink->rows.items);
}

static void *find_library(struct jitscope_error *error) {
    /* OProfile installs it outside the loader's path. */
    static const char *const usual[] = {"libopagent.so.1", "/usr/lib64/oprofile/libopagent.so.1",
                                        "/usr/lib/oprofile/libopagent.so.1",
                                        "/usr/local/lib/oprofile/libopagent.so.1"};
    const char *chosen = secure_getenv(LIBRARY_VARIABLE);
    void *library = chosen ? dlopen(chosen, RTLD_NOW) : NULL;
    for (size_t i = 0; !chosen && !library && i < JITSCOPE_COUNT_OF(usual); i++)
        library = dlopen(usual[i], RTLD_NOW);
    if (!library)
        jitscope_error_set(error, -ENODEV,
                           "cannot load libopagent (%s); set " LIBRARY_VARIABLE " to its path", dlerror());
    return library;
}

static int load_library(struct jitscope_error *error) {
    void *library = find_library(error);
    if (!library)
        return -ENODEV;
    if (jitscope_library_is_collector(library))
        return jitscope_error_set(error, -ENODEV, "libopagent is jitscope's own stand-in");
    opagent.close = dlsym(library, "op_close_agent");
    opagent.write_code = dlsym(library, "op_write_native_code");
    opagent.write_lines = dlsym(library, "op_write_debug_line_info");
    opagent.unload = dlsym(library, "op_unload_native_code");
    if (opagent.close && opagent.write_code && opagent.write_lines && opagent.unload)
        opagent.open = dlsym(library, "op_open_agent");
    return opagent.open ? 0 : jitscope_error_set(error, -ENODEV, "libopagent lacks some of its functions");
}

static int open_sink(const struct jitscope_options *options, struct jitscope_error *error,
                     struct jitscope_listener *listener) {
    (void)options;
    (void)listener;
    int result = opagent.open ? 0 : load_library(error);
    return result < 0 ? result : open_handle();
}

const struct jitscope_sink_type jitscope_oprofile_sink = {
    .is_detected = is_detected,
    .context_size = sizeof(struct oprofile_sink),
    .open = open_sink,
    .listener = {.name = "the oprofile sink",
                 .wants = JITSCOPE_WANT_LINES,
                 .code_load = load_code,
                 .code_move = move_code,
                 .code_unload = unload_code,
                 .after_fork = after_fork,
                 .close = close_sink},
};
