#include "profiler/vm/beam/modules.h"

#include "base/clock.h"
#include "base/must.h"
#include "format/profiler/gdb_interface.h"

enum { MOST_MODULES = 1 << 16, MOST_FOOTPRINT = 32 << 20, MOST_SEARCHED = 4 << 20, MOST_FAILED_LOOKS = 200 };

#define WHOLE_LOOK_INTERVAL JITSCOPE_SECOND
#define RETRY_INTERVAL (10 * JITSCOPE_MILLISECOND)

static struct jitscope_vm_span text_of(const struct jitscope_gdb_node *node) {
    return (struct jitscope_vm_span){node->image, node->size};
}

static void forget_details(struct jitscope_beam_modules *modules) {
    for (size_t i = 0; i < modules->entries.count; i++)
        jitscope_beam_entry_forget(&modules->entries.items[i]);
    modules->footprint = 0;
}

void jitscope_beam_modules_free(struct jitscope_beam_modules *modules) {
    forget_details(modules);
    free(modules->entries.items);
}

/* The position of the first module that ends after an address. */
static size_t first_after(const struct jitscope_beam_modules *modules, uint64_t address) {
    size_t low = 0, high = modules->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct jitscope_vm_span *code = &modules->entries.items[middle].code;
        if (code->address + code->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct jitscope_beam_entry *jitscope_beam_modules_find(const struct jitscope_beam_modules *modules,
                                                       uint64_t address) {
    size_t at = first_after(modules, address);
    return at < modules->entries.count && modules->entries.items[at].code.address <= address
               ? &modules->entries.items[at]
               : NULL;
}

const struct jitscope_beam_function *jitscope_beam_modules_function(struct jitscope_beam_modules *modules,
                                                                    struct jitscope_beam_entry *entry,
                                                                    uint64_t address) {
    if (modules->footprint > 2 * MOST_FOOTPRINT)
        return NULL;
    modules->footprint -= entry->footprint;
    const struct jitscope_beam_function *function =
        jitscope_beam_entry_find(entry, &modules->subject->memory, modules->format, address);
    modules->footprint += entry->footprint;
    return function;
}

static bool is_known(const struct jitscope_beam_modules *modules, const struct jitscope_beam_entry *entry) {
    const struct jitscope_beam_entry *known = jitscope_beam_modules_find(modules, entry->code.address);
    return known && known->text.address == entry->text.address && known->text.size == entry->text.size &&
           known->fingerprint == entry->fingerprint;
}

/* It takes the place of the purged modules that it overlaps, which older releases leave in the list. */
static void add(struct jitscope_beam_modules *modules, const struct jitscope_beam_entry *entry) {
    if (modules->entries.count == MOST_MODULES)
        return;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&modules->entries, modules->entries.count + 1));
    struct jitscope_beam_entry *items = modules->entries.items;
    size_t at = first_after(modules, entry->code.address), end = at;
    for (; end < modules->entries.count && items[end].code.address < entry->code.address + entry->code.size;
         end++) {
        modules->footprint -= items[end].footprint;
        jitscope_beam_entry_forget(&items[end]);
    }
    memmove(items + at + 1, items + end, (modules->entries.count - end) * sizeof *items);
    modules->entries.count = modules->entries.count + 1 - (end - at);
    items[at] = *entry;
}

/* The newest entry is at the front. Returns how many were not known. */
static size_t look(struct jitscope_beam_modules *modules, bool is_whole) {
    const struct jitscope_vm_memory *memory = &modules->subject->memory;
    JITSCOPE_ARRAY(struct jitscope_beam_entry) found = {0};
    uint64_t next =
        jitscope_vm_read_u64(memory, modules->descriptor + offsetof(struct jitscope_gdb_descriptor, first));
    struct jitscope_gdb_node node;
    for (size_t i = 0; next && i < MOST_MODULES && jitscope_vm_read(memory, next, &node, sizeof node); i++) {
        next = node.next;
        struct jitscope_beam_entry entry;
        enum jitscope_beam_entry_kind kind =
            jitscope_beam_entry_open(memory, modules->format, text_of(&node), &entry);
        modules->has_frame_pointers |= kind == JITSCOPE_BEAM_ENTRY_FRAME_POINTERS;
        if (kind != JITSCOPE_BEAM_ENTRY_MODULE)
            continue;
        if (!is_whole && is_known(modules, &entry))
            break;
        JITSCOPE_MUST_APPEND(&found, entry);
    }
    size_t added = 0;
    for (size_t i = found.count; i-- > 0;) {
        if (!is_known(modules, &found.items[i])) {
            add(modules, &found.items[i]);
            added++;
        }
    }
    free(found.items);
    return added;
}

static bool heads_list(const struct jitscope_beam_modules *modules,
                       const struct jitscope_gdb_descriptor *descriptor) {
    const struct jitscope_vm_memory *memory = &modules->subject->memory;
    struct jitscope_gdb_node first, second;
    struct jitscope_beam_entry entry;
    return descriptor->version == 1 && descriptor->action && !descriptor->relevant && descriptor->first &&
           jitscope_vm_read(memory, descriptor->first, &first, sizeof first) && !first.previous &&
           jitscope_vm_read(memory, first.next, &second, sizeof second) &&
           second.previous == descriptor->first &&
           jitscope_beam_entry_open(memory, modules->format, text_of(&first), &entry) ==
               JITSCOPE_BEAM_ENTRY_MODULE;
}

/* Later releases do not export the descriptor, so a stripped one has no symbol for it. */
static uint64_t seek_descriptor(const struct jitscope_beam_modules *modules) {
    const struct jitscope_vm_subject *subject = modules->subject;
    struct jitscope_vm_span data = subject->find_section(subject->context, ".data");
    if (!data.size || data.size > MOST_SEARCHED)
        return 0;
    uint8_t *bytes = jitscope_must_allocate(data.size, 1);
    size_t size = jitscope_vm_read_some(&subject->memory, data.address, bytes, data.size);
    struct jitscope_gdb_descriptor descriptor;
    uint64_t found = 0;
    for (size_t at = 0; !found && at + sizeof descriptor <= size; at += sizeof(uint64_t)) {
        memcpy(&descriptor, bytes + at, sizeof descriptor);
        found = heads_list(modules, &descriptor) ? data.address + at : 0;
    }
    free(bytes);
    return found;
}

static void give_up(const struct jitscope_beam_modules *modules) {
    char *sentence = jitscope_must_format(
        "Erlang's functions are unnamed: %s has no JIT, or lists its modules in a way that jitscope does not "
        "know. With a JIT, ERL_FLAGS='+JPperf true' names them.",
        modules->subject->path);
    modules->subject->note(modules->subject->context, sentence);
    free(sentence);
}

static void look_for_first(struct jitscope_beam_modules *modules, uint64_t time) {
    if (time < modules->next_whole_look || modules->failed_looks == MOST_FAILED_LOOKS)
        return;
    modules->next_whole_look = time + RETRY_INTERVAL;
    if (!modules->descriptor)
        modules->descriptor = seek_descriptor(modules);
    if (!(modules->descriptor && look(modules, true)) && ++modules->failed_looks == MOST_FAILED_LOOKS)
        give_up(modules);
}

void jitscope_beam_modules_update(struct jitscope_beam_modules *modules, uint64_t time) {
    if (modules->footprint > MOST_FOOTPRINT)
        forget_details(modules);
    if (!modules->entries.count) {
        look_for_first(modules, time);
    } else if (modules->has_grown && time >= modules->next_whole_look) {
        /* A look that stops at the first known entry may have been misled by a change under way. */
        modules->next_whole_look = time + WHOLE_LOOK_INTERVAL;
        modules->has_grown = false;
        look(modules, true);
    } else {
        modules->has_grown |= look(modules, false) > 0;
    }
}
