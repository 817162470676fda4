/* GDB's JIT interface, which LLDB also reads: one symbol file for each function or image. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/sinks/gdb_list.h"
#include "agent/sinks/host.h"
#include "agent/sinks/sink.h"
#include "base/table.h"
#include "format/profiler/symbol_file.h"

struct gdb_sink {
    struct jitscope_table entries; /* by the id of their events */
};

static bool is_detected(void) {
    char status[1024], tracer[16], name[32];
    jitscope_proc_read("self", "status", status, sizeof status);
    const char *field = strstr(status, "\nTracerPid:");
    if (!field || sscanf(field, " TracerPid: %15[0-9]", tracer) != 1)
        return false;
    jitscope_proc_read(tracer, "comm", name, sizeof name);
    return strstr(name, "gdb") || strstr(name, "lldb");
}

static void withdraw(uint64_t entry_address) {
    struct jitscope_gdb_entry *entry = (void *)(uintptr_t)entry_address;
    if (!entry)
        return;
    jitscope_gdb_list_remove(entry);
    free(entry->file);
    free(entry);
}

static int unload(void *context, const struct jitscope_event *event) {
    struct gdb_sink *sink = context;
    withdraw(jitscope_table_remove(&sink->entries, event->id));
    return 0;
}

static int load(void *context, const struct jitscope_event *event) {
    struct gdb_sink *sink = context;
    unload(sink, event); /* for a move */
    struct jitscope_buffer file = {0};
    int result = event->image ? jitscope_symbol_file_place(&file, event->image)
                              : jitscope_symbol_file_write(&file, event->code, jitscope_host_machine());
    struct jitscope_gdb_entry *entry = result == 0 ? malloc(sizeof *entry) : NULL;
    if (!entry || jitscope_table_put(&sink->entries, event->id, (uintptr_t)entry) < 0) {
        free(entry);
        jitscope_buffer_free(&file);
        return -ENOMEM;
    }
    entry->file = file.data;
    entry->size = file.size;
    jitscope_gdb_list_add(entry);
    return 0;
}

static bool takes_image(void *context, const struct jitscope_image *image) {
    (void)context;
    return jitscope_symbol_file_can_place(image);
}

static void close_sink(void *context) {
    struct gdb_sink *sink = context;
    for (size_t i = 0; i < sink->entries.capacity; i++)
        withdraw(sink->entries.entries[i].value);
    jitscope_table_free(&sink->entries);
}

const struct jitscope_sink_type jitscope_gdb_sink = {
    .is_detected = is_detected,
    .context_size = sizeof(struct gdb_sink),
    .listener = {.name = "the gdb sink",
                 .wants = JITSCOPE_WANT_LINES | JITSCOPE_WANT_INLINES | JITSCOPE_WANT_UNWIND,
                 .code_load = load,
                 .code_move = load,
                 .code_unload = unload,
                 .image_load = load,
                 .image_unload = unload,
                 .takes_image = takes_image,
                 .close = close_sink},
};
