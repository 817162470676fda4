#include "record/resolve/resolver.h"

#include "base/must.h"
#include "record/resolve/binary.h"

struct jitscope_resolver {
    struct jitscope_writer *writer;
    struct jitscope_table spaces; /* by pid */
    struct jitscope_raw_frame frames[JITSCOPE_MAX_STACK_DEPTH];
};

struct jitscope_resolver *jitscope_resolver_create(struct jitscope_writer *writer) {
    struct jitscope_resolver *resolver = jitscope_must_allocate(1, sizeof *resolver);
    resolver->writer = writer;
    return resolver;
}

static void free_space(uint64_t value) {
    struct jitscope_address_space *space = (void *)(uintptr_t)value;
    if (space)
        free(space->regions.items);
    free(space);
}

void jitscope_resolver_destroy(struct jitscope_resolver *resolver) {
    for (size_t i = 0; i < resolver->spaces.capacity; i++)
        free_space(resolver->spaces.entries[i].value);
    jitscope_table_free(&resolver->spaces);
    free(resolver);
}

static struct jitscope_address_space *space_of(struct jitscope_resolver *resolver, pid_t pid) {
    struct jitscope_address_space *space = jitscope_table_get_pointer(&resolver->spaces, (uint32_t)pid);
    if (!space) {
        space = jitscope_must_allocate(1, sizeof *space);
        jitscope_must_succeed(jitscope_table_put(&resolver->spaces, (uint32_t)pid, (uintptr_t)space));
    }
    return space;
}

static void start_process(struct jitscope_resolver *resolver, pid_t pid, pid_t parent_pid) {
    const struct jitscope_address_space *parent =
        jitscope_table_get_pointer(&resolver->spaces, (uint32_t)parent_pid);
    struct jitscope_address_space *space = space_of(resolver, pid);
    space->regions.count = 0;
    for (size_t i = 0; parent && i < parent->regions.count; i++)
        JITSCOPE_MUST_APPEND(&space->regions, parent->regions.items[i]);
}

static void write_sample(struct jitscope_resolver *resolver, const struct jitscope_queue_item *item) {
    const struct jitscope_address_space *space = space_of(resolver, item->pid);
    const struct jitscope_trace_sample *sample = &item->sample;
    size_t count = 0;
    for (; count < sample->chain_length && count < JITSCOPE_MAX_STACK_DEPTH; count++) {
        uint64_t address = sample->chain[count] - (count > 0);
        const struct jitscope_region *region = jitscope_address_space_find(space, address);
        /* Code without frame pointers leads the chain into data. */
        if (!region && count > 0)
            break;
        struct jitscope_raw_frame *frame = &resolver->frames[count];
        if (!region || !region->binary ||
            !jitscope_binary_frame(region->binary, resolver->writer,
                                   address - region->start + region->file_offset, count == 0, frame))
            *frame = (struct jitscope_raw_frame){0, address};
    }
    struct jitscope_raw_sample resolved = {item->time,           item->pid,        item->tid, sample->weight,
                                           sample->chain_is_cut, resolver->frames, count};
    jitscope_writer_sample(resolver->writer, &resolved);
}

void jitscope_resolver_take(struct jitscope_resolver *resolver, const struct jitscope_queue_item *item) {
    switch (item->kind) {
    case JITSCOPE_QUEUE_START:
        start_process(resolver, item->pid, item->parent);
        break;
    case JITSCOPE_QUEUE_REGION:
        jitscope_address_space_map(space_of(resolver, item->pid), item->region);
        break;
    case JITSCOPE_QUEUE_SAMPLE:
        write_sample(resolver, item);
        break;
    case JITSCOPE_QUEUE_EXIT:
        free_space(jitscope_table_remove(&resolver->spaces, (uint32_t)item->pid));
        break;
    }
}
