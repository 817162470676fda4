/* The kernel's perf_event records, from a ring or from a perf.data. See perf_event_open(2). */
#ifndef JITSCOPE_FORMAT_PROFILER_PERF_RECORD_H
#define JITSCOPE_FORMAT_PROFILER_PERF_RECORD_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* With the member of the record that each has. */
enum jitscope_perf_kind {
    JITSCOPE_PERF_SAMPLE,         /* `sample` */
    JITSCOPE_PERF_DEFERRED_CHAIN, /* `sample`: the chain of the thread's samples that have this `cookie` */
    JITSCOPE_PERF_MAPPING,        /* `mapping`: of a process's code */
    JITSCOPE_PERF_KERNEL_MAPPING, /* `mapping`: the kernel's image, or a module */
    JITSCOPE_PERF_KERNEL_SYMBOL,  /* `mapping`: code that the kernel generated, such as a BPF program */
    JITSCOPE_PERF_KERNEL_SYMBOL_GONE, /* likewise */
    JITSCOPE_PERF_FORK,               /* `parent` */
    JITSCOPE_PERF_EXIT,               /* `parent` */
    JITSCOPE_PERF_EXEC,               /* `name` */
    JITSCOPE_PERF_RENAME,             /* `name` */
    JITSCOPE_PERF_LOSS_IN_RING,       /* `lost` */
    JITSCOPE_PERF_LOSS_OF_EVENT,      /* `lost`, which its ring may have counted too */
};

/* The running totals of a group's events, or of one. Both arrays have an item at every `stride` words. */
struct jitscope_perf_counts {
    const uint64_t *values; /* NULL if the sample has none */
    const uint64_t *ids;
    size_t count;
    size_t stride;
};

struct jitscope_perf_sample {
    uint64_t address;
    uint64_t period;
    struct jitscope_perf_counts counts;

    const uint64_t *chain; /* only the user's part; it may be empty */
    size_t chain_length;
    const uint64_t *kernel_chain;
    size_t kernel_chain_length;
    bool chain_is_cut;
    bool has_callers; /* its event asks for them */
    bool has_stack;   /* its event asks for a copy */
    bool is_deferred; /* its chain comes in a record of its own, when the thread leaves the kernel */
    uint64_t cookie;

    /* Only if its event asks for every taken branch, and not for some kinds or for the open calls. */
    const struct perf_branch_entry *branches; /* newest first */
    size_t branch_count;

    uint64_t register_mask;    /* by perf's numbers, which differ from CPU to CPU; 0 for a 32-bit program */
    const uint64_t *registers; /* one for each bit */
    const uint8_t *stack;
    size_t stack_size;
};

struct jitscope_perf_mapping {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    const char *path;
    bool is_shared;

    /* It has these three, or a build id, or neither. */
    dev_t device;
    uint64_t inode;
    uint64_t inode_generation;
    const uint8_t *build_id;
    size_t build_id_size;
};

struct jitscope_perf_record {
    enum jitscope_perf_kind kind;
    uint16_t mode; /* PERF_RECORD_MISC_USER and the like */
    bool has_time;
    uint64_t time;
    uint64_t id; /* of the event that was opened; 0 if the record does not say */
    pid_t pid;
    pid_t tid;
    pid_t reporter; /* the thread in which it was written */
    union {
        struct jitscope_perf_sample sample;
        struct jitscope_perf_mapping mapping;
        struct {
            pid_t pid, tid;
        } parent;
        const char *name;
        uint64_t lost;
    };
};

static inline bool jitscope_perf_record_is_of_guest(const struct jitscope_perf_record *record) {
    return record->mode == PERF_RECORD_MISC_GUEST_KERNEL || record->mode == PERF_RECORD_MISC_GUEST_USER;
}

/* Whether it tells of the kernel's own code. */
static inline bool jitscope_perf_record_maps_kernel(const struct jitscope_perf_record *record) {
    return record->kind == JITSCOPE_PERF_KERNEL_MAPPING || record->kind == JITSCOPE_PERF_KERNEL_SYMBOL ||
           record->kind == JITSCOPE_PERF_KERNEL_SYMBOL_GONE;
}

/* Reads one whole record, which is 8-aligned, of an event opened with `attributes`.
   The result points into the record. Returns 1; 0 for a record of no use; or -EINVAL for a malformed one. */
int jitscope_perf_record_parse(const struct perf_event_attr *attributes,
                               const struct perf_event_header *header,
                               struct jitscope_perf_record *record_out);

/* The `id` of a record, given the attributes of any event of its file: perf keeps it in one place for all. */
uint64_t jitscope_perf_record_id(const struct perf_event_attr *attributes,
                                 const struct perf_event_header *header);

#endif
