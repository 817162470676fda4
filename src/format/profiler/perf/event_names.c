/* An old perf, or one that was killed, leaves no names. They are then spelled from the attributes, as perf
 * does. */
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>

#include "format/profiler/perf/file.h"

static const char *const hardware_names[] = {
    "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
    "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
static const char *const software_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
static const char *const cache_names[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
static const char *const access_names[] = {"loads", "stores", "prefetches"};
static const char *const miss_names[] = {"load-misses", "store-misses", "prefetch-misses"};

#define NAME_IN(names, index, otherwise) ((index) < JITSCOPE_COUNT_OF(names) ? (names)[index] : (otherwise))

static void spell_cache_event(struct jitscope_buffer *name, uint64_t config) {
    uint8_t cache = (uint8_t)config, operation = (uint8_t)(config >> 8), is_miss = (uint8_t)(config >> 16);
    jitscope_buffer_printf(name, "%s-%s", NAME_IN(cache_names, cache, "unknown"),
                           is_miss ? NAME_IN(miss_names, operation, "misses")
                                   : NAME_IN(access_names, operation, "accesses"));
}

/* Leaves out what perf would have assumed: guests are excluded just where some other modifier is given. */
static void spell_modifiers(struct jitscope_buffer *name, const struct perf_event_attr *event) {
    bool has_modes = event->exclude_kernel || event->exclude_user || event->exclude_hv;
    bool has_sides = event->exclude_host || event->exclude_guest == (has_modes || event->precise_ip);
    char letters[sizeof "kuhpppHG"];
    snprintf(letters, sizeof letters, "%s%s%s%.*s%s%s", has_modes && !event->exclude_kernel ? "k" : "",
             has_modes && !event->exclude_user ? "u" : "", has_modes && !event->exclude_hv ? "h" : "",
             (int)event->precise_ip, "ppp", has_sides && !event->exclude_host ? "H" : "",
             has_sides && !event->exclude_guest ? "G" : "");
    if (*letters)
        jitscope_buffer_printf(name, ":%s", letters);
}

static void spell(struct jitscope_buffer *name, const struct perf_event_attr *event) {
    switch (event->type) {
    case PERF_TYPE_HARDWARE:
        jitscope_buffer_printf(name, event->config > UINT32_MAX ? "cpu/%s/" : "%s",
                               NAME_IN(hardware_names, (uint32_t)event->config, "unknown-hardware"));
        break;
    case PERF_TYPE_SOFTWARE:
        jitscope_buffer_printf(name, "%s", NAME_IN(software_names, event->config, "unknown-software"));
        break;
    case PERF_TYPE_HW_CACHE:
        spell_cache_event(name, event->config);
        break;
    case PERF_TYPE_RAW:
        jitscope_buffer_printf(name, "raw 0x%" PRIx64, (uint64_t)event->config);
        break;
    case PERF_TYPE_BREAKPOINT:
        jitscope_buffer_printf(name, "mem:0x%" PRIx64 ":%s%s%s", (uint64_t)event->bp_addr,
                               event->bp_type & HW_BREAKPOINT_R ? "r" : "",
                               event->bp_type & HW_BREAKPOINT_W ? "w" : "",
                               event->bp_type & HW_BREAKPOINT_X ? "x" : "");
        break;
    case PERF_TYPE_TRACEPOINT:
        jitscope_buffer_printf(name, "unknown tracepoint");
        return;
    default:
        jitscope_buffer_printf(name, "unknown attr type: %" PRIu32, event->type);
        return;
    }
    spell_modifiers(name, event);
}

const char *jitscope_perf_file_name_event(struct jitscope_perf_file *file, size_t event) {
    struct jitscope_perf_features *features = &file->features;
    const struct perf_event_attr *attributes = &file->events.items[event];
    const char *name = jitscope_table_get_pointer(&file->updated_names, event);
    if (!name && event < features->event_names.count)
        name = features->event_names.items[event];
    if (!name && attributes->type == PERF_TYPE_TRACEPOINT)
        name = jitscope_table_get_pointer(&features->tracepoint_names, attributes->config);
    if (name && *name)
        return name;
    struct jitscope_buffer spelled = {0};
    spell(&spelled, attributes);
    name = spelled.failed ? NULL : jitscope_strings_intern(&features->texts, (const char *)spelled.data);
    jitscope_buffer_free(&spelled);
    return name;
}
