#include "profiler/resolve/kernel_frames.h"

#include "base/must.h"

static const char *const call_names[] = {
#include "system_calls.inc"
};

void jitscope_kernel_frames_free(struct jitscope_kernel_frames *kernel) {
    jitscope_kernel_symbols_free(&kernel->symbols);
    jitscope_table_free(&kernel->functions);
    jitscope_table_free(&kernel->marks);
}

static char *name_mark(enum jitscope_mark mark, uint32_t call) {
    const char *text = jitscope_mark_text(mark);
    if (call == 0)
        return jitscope_must_format("[%s]", text);
    if (call <= JITSCOPE_COUNT_OF(call_names) && call_names[call - 1])
        return jitscope_must_format("[%s: %s]", text, call_names[call - 1]);
    return jitscope_must_format("[%s: system call %u]", text, call - 1);
}

struct jitscope_raw_frame jitscope_kernel_frames_mark(struct jitscope_kernel_frames *kernel,
                                                      enum jitscope_mark mark, uint32_t call) {
    uint64_t key = jitscope_table_pair(mark, call), id = jitscope_table_get(&kernel->marks, key);
    if (!id) {
        char *name = name_mark(mark, call);
        id = jitscope_writer_kernel_function(kernel->writer, name, jitscope_mark_module(mark));
        jitscope_must_succeed(jitscope_table_put(&kernel->marks, key, id));
        free(name);
    }
    return (struct jitscope_raw_frame){id, 0};
}

static void read_symbols(struct jitscope_kernel_frames *kernel) {
    kernel->has_read_symbols = true;
    kernel->symbols = jitscope_kernel_symbols_read();
    if (kernel->symbols.list.count == 0)
        jitscope_writer_note(kernel->writer,
                             "The kernel's functions have no names, because /proc/kallsyms hides them from "
                             "this user. `sudo sysctl kernel.kptr_restrict=0` or CAP_SYSLOG shows them.");
}

static struct jitscope_raw_frame frame_at(struct jitscope_kernel_frames *kernel, uint64_t address) {
    const struct jitscope_kernel_symbol *symbol = jitscope_kernel_symbols_find(&kernel->symbols, address);
    if (!symbol)
        return jitscope_kernel_frames_mark(kernel, JITSCOPE_MARK_KERNEL, 0);
    uint64_t id = jitscope_table_get(&kernel->functions, symbol->address);
    if (!id) {
        id = jitscope_writer_kernel_function(kernel->writer, symbol->name, symbol->module);
        jitscope_must_succeed(jitscope_table_put(&kernel->functions, symbol->address, id));
    }
    return (struct jitscope_raw_frame){id, 0};
}

size_t jitscope_kernel_frames_name(struct jitscope_kernel_frames *kernel, const uint64_t *chain,
                                   size_t length, struct jitscope_raw_frame *frames_out) {
    if (length > 0 && !kernel->has_read_symbols)
        read_symbols(kernel);
    size_t count = kernel->symbols.list.count ? length : JITSCOPE_MIN(length, 1);
    for (size_t i = 0; i < count; i++)
        frames_out[i] = frame_at(kernel, i == 0 ? chain[i] : chain[i] - 1);
    return count;
}
