#include "profiler/samplers/replay/kernel.h"

#include <search.h>

#include "base/must.h"
#include "base/text.h"

void jitscope_kernel_free(struct jitscope_kernel *kernel) {
    tdestroy(kernel->others, free);
    jitscope_strings_free(&kernel->names);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right) {
    const struct jitscope_kernel_range *a = left, *b = right;
    return a->last < b->first ? -1 : a->first > b->last;
}

static struct jitscope_kernel_range *find_other(const struct jitscope_kernel *kernel,
                                                struct jitscope_kernel_range range) {
    struct jitscope_kernel_range **found = tfind(&range, &kernel->others, compare_ranges);
    return found ? *found : NULL;
}

static void remove_others(struct jitscope_kernel *kernel, struct jitscope_kernel_range range) {
    for (struct jitscope_kernel_range *old; (old = find_other(kernel, range)); free(old))
        tdelete(old, &kernel->others, compare_ranges);
}

static void add_other(struct jitscope_kernel *kernel, struct jitscope_kernel_range range) {
    remove_others(kernel, range);
    struct jitscope_kernel_range *copy = jitscope_must_allocate(1, sizeof *copy);
    *copy = range;
    jitscope_must_have(tsearch(copy, &kernel->others, compare_ranges));
}

/* "[snd_pcm]" for ".../snd-pcm.ko.xz". */
static const char *name_module(struct jitscope_kernel *kernel, const char *path) {
    const char *base = jitscope_text_base_name(path), *extension = strstr(base, ".ko");
    if (*base == '[' || !extension)
        return base;
    char *name = jitscope_must_format("[%.*s]", (int)(extension - base), base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    const char *kept = jitscope_must_have(jitscope_strings_intern(&kernel->names, name));
    free(name);
    return kept;
}

void jitscope_kernel_take(struct jitscope_kernel *kernel, const struct jitscope_perf_record *record) {
    const struct jitscope_perf_mapping *mapping = &record->mapping;
    struct jitscope_kernel_range range = {
        mapping->start, mapping->start + JITSCOPE_MIN(mapping->size - 1, UINT64_MAX - mapping->start),
        mapping->path};
    if (record->kind == JITSCOPE_PERF_KERNEL_MAPPING &&
        jitscope_text_starts_with(mapping->path, "[kernel.kallsyms")) {
        /* Where addresses were hidden from perf, this has neither a start nor a size, and covers all. */
        kernel->image = range;
        kernel->image.module = kernel->image_name;
    } else if (mapping->size == 0) {
        return;
    } else if (record->kind == JITSCOPE_PERF_KERNEL_MAPPING) {
        bool is_module = *mapping->path == '/' || *mapping->path == '['; /* not a copy of the entry code */
        range.module = is_module ? name_module(kernel, mapping->path) : kernel->image_name;
        add_other(kernel, range);
    } else if (record->kind == JITSCOPE_PERF_KERNEL_SYMBOL) {
        if (!jitscope_kernel_module_at(kernel, range.first))
            add_other(kernel, range);
    } else if (jitscope_kernel_module_at(kernel, range.first) == mapping->path) {
        remove_others(kernel, range);
    }
}

const char *jitscope_kernel_module_at(const struct jitscope_kernel *kernel, uint64_t address) {
    struct jitscope_kernel_range point = {address, address, NULL};
    const struct jitscope_kernel_range *other = find_other(kernel, point);
    if (other)
        return other->module;
    return compare_ranges(&point, &kernel->image) == 0 ? kernel->image.module : NULL;
}
