#include "profiler/resolve/objects.h"

#include <elf.h>

#include "base/must.h"
#include "object/placement.h"
#include "profiler/resolve/generated.h"

enum { IDENTIFYING_BYTES = 4096 };

struct known_object {
    uint64_t id;
    uint64_t identity;
    pid_t pid;
    unsigned routes; /* a bit for each that has reported its load but not its end */
    bool ended;
};

void jitscope_objects_free(struct jitscope_objects *objects) {
    for (size_t slot = 0; slot < objects->by_id.capacity; slot++)
        free((void *)(uintptr_t)objects->by_id.entries[slot].value);
    jitscope_table_free(&objects->by_id);
    jitscope_table_free(&objects->by_identity);
}

/* A copy for GDB has addresses written into its headers, so the routes agree only on the code and its place.
 */
static uint64_t identity_of(pid_t pid, const struct jitscope_object *object,
                            const struct jitscope_placement *placement) {
    uint64_t identity = jitscope_hash_u64(pid);
    for (size_t i = 0; i < placement->sections.count; i++) {
        const struct jitscope_image_section *section = &placement->sections.items[i];
        if (!jitscope_placement_is_code(section))
            continue;
        identity = jitscope_hash_u64(identity ^ section->address) + section->size;
        if (section->type != SHT_NOBITS && section->type != SHT_NULL)
            identity ^= jitscope_hash_bytes((const uint8_t *)object->bytes + section->file_offset,
                                            JITSCOPE_MIN(section->size, IDENTIFYING_BYTES));
    }
    return identity;
}

static uint64_t write_object(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                             const char *name, size_t size, const struct jitscope_placement *placement) {
    size_t count = placement->sections.count;
    struct jitscope_recorded_section *sections = jitscope_must_allocate(count, sizeof *sections);
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_image_section *section = &placement->sections.items[i];
        sections[i] =
            (struct jitscope_recorded_section){section->name, section->address, section->size,
                                               section->file_offset, section->flags & SHF_EXECINSTR};
    }
    uint64_t id = jitscope_writer_object(writer, stamp, name, size, sections, count);
    free(sections);
    return id;
}

static void send_to_resolver(struct jitscope_queue *queue, const struct jitscope_stamp *stamp, uint64_t id,
                             const struct jitscope_object *object, struct jitscope_placement *placement) {
    size_t count = 0;
    for (size_t i = 0; i < placement->sections.count; i++)
        count += jitscope_placement_is_code(&placement->sections.items[i]);
    if (count == 0)
        return;
    struct jitscope_generated *code = jitscope_generated_create(id, count);
    struct jitscope_range *range = code->ranges;
    for (size_t i = 0; i < placement->sections.count; i++) {
        const struct jitscope_image_section *section = &placement->sections.items[i];
        if (jitscope_placement_is_code(section))
            *range++ = (struct jitscope_range){section->address, section->size, NULL};
    }
    code->object = jitscope_binary_from_object(object, placement, stamp, id);
    jitscope_queue_add_code(queue, JITSCOPE_QUEUE_LOAD, stamp, code);
}

uint64_t jitscope_objects_load(struct jitscope_objects *objects, struct jitscope_writer *writer,
                               struct jitscope_queue *queue, const struct jitscope_stamp *stamp,
                               const char *name, const struct jitscope_object *object,
                               struct jitscope_error *error) {
    struct jitscope_placement placement;
    if (jitscope_placement_init(&placement, object, error) < 0)
        return 0;
    uint64_t identity = identity_of(stamp->pid, object, &placement);
    unsigned route = 1U << stamp->route;
    struct known_object *known = jitscope_table_get_pointer(&objects->by_identity, identity);
    bool is_duplicate = known && !(known->routes & route);
    if (!is_duplicate) {
        known = jitscope_must_allocate(1, sizeof *known);
        *known = (struct known_object){.identity = identity, .pid = stamp->pid};
        known->id = write_object(writer, stamp, name, object->size, &placement);
        jitscope_must_succeed(jitscope_table_put(&objects->by_id, known->id, (uintptr_t)known));
        jitscope_must_succeed(jitscope_table_put(&objects->by_identity, identity, (uintptr_t)known));
    }
    known->routes |= route;
    if (!is_duplicate || stamp->route == JITSCOPE_ROUTE_LIBRARY)
        send_to_resolver(queue, stamp, known->id, object, &placement);
    jitscope_placement_deinit(&placement);
    return known->id;
}

static void end(struct jitscope_objects *objects, struct known_object *known) {
    known->ended = true;
    if (jitscope_table_get_pointer(&objects->by_identity, known->identity) == known)
        jitscope_table_remove(&objects->by_identity, known->identity);
}

static void drop(struct jitscope_objects *objects, struct known_object *known) {
    end(objects, known);
    jitscope_table_remove(&objects->by_id, known->id);
    free(known);
}

bool jitscope_objects_unload(struct jitscope_objects *objects, struct jitscope_writer *writer,
                             struct jitscope_queue *queue, const struct jitscope_stamp *stamp, uint64_t id) {
    struct known_object *known = jitscope_table_get_pointer(&objects->by_id, id);
    if (!known)
        return false;
    if (!known->ended) {
        jitscope_writer_unload(writer, stamp, id);
        jitscope_queue_add_code(queue, JITSCOPE_QUEUE_UNLOAD, stamp, jitscope_generated_create(id, 0));
    }
    /* A forked child unloads only its copy. */
    if (known->pid != stamp->pid)
        return true;
    known->routes &= ~(1U << stamp->route);
    if (known->routes)
        end(objects, known);
    else
        drop(objects, known);
    return true;
}

void jitscope_objects_forget(struct jitscope_objects *objects, pid_t pid) {
    for (size_t slot = 0; slot < objects->by_id.capacity;) {
        struct known_object *known = (void *)(uintptr_t)objects->by_id.entries[slot].value;
        /* Removing an entry may move another into its slot. */
        if (known && known->pid == pid)
            drop(objects, known);
        else
            slot++;
    }
}
