#include "profiler/sources/gdb_list.h"

#include <elf.h>

#include "base/clock.h"
#include "base/must.h"
#include "object/placement.h"

enum { INTERFACE_VERSION = 1, ACTION_REGISTER = 1 };

/* From each end of an image, which is where its code starts and where its symbols and addresses are. */
enum { FINGERPRINT_BYTES = 4096 };

/* What one look may copy, apart from its last image. */
enum { MAX_TAKEN_ENTRIES = 1024, MAX_TAKEN_BYTES = 16 << 20 };

/* A step takes up to 10 microseconds, so this keeps a sweep under 1% of a core. There is no hurry: code that
   has gone has no samples, and new code hides the old wherever it lands. */
#define TIME_FOR_A_STEP (4 * JITSCOPE_MILLISECOND)
enum { MIN_STEPS = 2, MAX_STEPS = 256 };

/* Changes may happen to leave the descriptor as it was, so even a list that looks quiet is swept now and
 * then. */
#define SHORTEST_REST (500 * JITSCOPE_MILLISECOND)
#define REST_FOR_AN_ENTRY (10 * TIME_FOR_A_STEP)

struct look {
    struct jitscope_gdb_list *list;
    const struct jitscope_gdb_host *host;
    void *context;
    struct jitscope_table taken; /* the addresses of the images that this look copied */
    size_t taken_entries;
    uint64_t taken_bytes;
    bool saw_freeing;
};

struct entry {
    uint64_t link; /* where the pointer to it lies */
    uint64_t address;
    struct jitscope_gdb_node node;
};

struct jitscope_gdb_list jitscope_gdb_list_at(uint64_t address, uint64_t since) {
    return (struct jitscope_gdb_list){.address = address, .looked = since, .complete = since};
}

void jitscope_gdb_list_free(struct jitscope_gdb_list *list) {
    free(list->entries.items);
    jitscope_table_free(&list->positions);
    jitscope_table_free(&list->owners);
}

static struct jitscope_gdb_known *find(const struct jitscope_gdb_list *list, uint64_t address) {
    uint64_t position = jitscope_table_get(&list->positions, address);
    return position ? &list->entries.items[position - 1] : NULL;
}

static void remember(struct jitscope_gdb_list *list, struct jitscope_gdb_known known) {
    known.last_sweep = list->sweep.number;
    JITSCOPE_MUST_APPEND(&list->entries, known);
    jitscope_must_succeed(jitscope_table_put(&list->positions, known.address, list->entries.count));
}

struct jitscope_gdb_list jitscope_gdb_list_inherit(const struct jitscope_gdb_list *parent, uint64_t since) {
    struct jitscope_gdb_list list = jitscope_gdb_list_at(parent->address, since);
    for (size_t i = 0; i < parent->entries.count; i++) {
        struct jitscope_gdb_known known = parent->entries.items[i];
        known.id = 0;
        remember(&list, known);
        if (jitscope_table_get(&parent->owners, known.image) == known.address)
            jitscope_must_succeed(jitscope_table_put(&list.owners, known.image, known.address));
    }
    return list;
}

static void forget(struct look *look, struct jitscope_gdb_known *known) {
    struct jitscope_gdb_list *list = look->list;
    if (known->id)
        look->host->unload(look->context, known->id);
    look->saw_freeing = true;
    if (jitscope_table_get(&list->owners, known->image) == known->address)
        jitscope_table_remove(&list->owners, known->image);
    uint64_t position = jitscope_table_remove(&list->positions, known->address);
    *known = list->entries.items[--list->entries.count];
    if (position <= list->entries.count)
        jitscope_must_succeed(jitscope_table_put(&list->positions, known->address, position));
}

static bool read_bytes(const struct look *look, uint64_t address, void *bytes, size_t size) {
    return look->host->read(look->context, address, bytes, size);
}

/* Follows a pointer. At the end of the list, the entry's address is 0. */
static bool read_entry(const struct look *look, uint64_t link, struct entry *entry_out) {
    *entry_out = (struct entry){.link = link};
    return read_bytes(look, link, &entry_out->address, sizeof entry_out->address) &&
           (!entry_out->address ||
            read_bytes(look, entry_out->address, &entry_out->node, sizeof entry_out->node));
}

/* 0 unless there is an ELF image to be read. */
static uint64_t read_fingerprint(const struct look *look, const struct jitscope_gdb_node *node) {
    uint8_t ends[2 * FINGERPRINT_BYTES];
    size_t size = JITSCOPE_MIN(node->size, sizeof ends),
           tail_size = size < node->size ? FINGERPRINT_BYTES : 0;
    bool is_elf = size >= SELFMAG && read_bytes(look, node->image, ends, size - tail_size) &&
                  memcmp(ends, ELFMAG, SELFMAG) == 0 &&
                  (!tail_size || read_bytes(look, node->image + node->size - tail_size,
                                            ends + size - tail_size, tail_size));
    return is_elf ? jitscope_hash_bytes(ends, size) | 1 : 0;
}

static bool is_still_there(const struct look *look, const struct entry *entry, uint64_t fingerprint) {
    struct entry again;
    return read_entry(look, entry->link, &again) && again.address == entry->address &&
           again.node.image == entry->node.image && again.node.size == entry->node.size &&
           read_fingerprint(look, &entry->node) == fingerprint;
}

/* Returns NULL, and why, if there is nothing to load. */
static uint8_t *copy_image(struct look *look, const struct jitscope_gdb_node *node, uint64_t fingerprint,
                           const char **cause_out) {
    uint8_t first_byte;
    if (!fingerprint) {
        bool is_readable = read_bytes(look, node->image, &first_byte, 1) &&
                           read_bytes(look, node->image + node->size - 1, &first_byte, 1);
        *cause_out = is_readable ? "it is not an ELF file, or had been freed" : "its memory had been freed";
        return NULL;
    }
    if (node->size > JITSCOPE_MAX_OBJECT_SIZE) {
        *cause_out = "it is larger than the limit of 1 GiB";
        return NULL;
    }
    look->taken_bytes += node->size;
    uint8_t *image = malloc(node->size);
    if (image && read_bytes(look, node->image, image, node->size))
        return image;
    *cause_out = image ? "its memory had been freed" : "there was no memory for a copy";
    free(image);
    return NULL;
}

/* Some JITs leave an entry behind when they free its image, and the memory then holds another entry's. */
static bool is_image_of_other(const struct look *look, const struct entry *entry) {
    const struct jitscope_gdb_known *owner =
        find(look->list, jitscope_table_get(&look->list->owners, entry->node.image));
    if (!owner || owner->address == entry->address)
        return false;
    struct jitscope_gdb_node node = {.image = owner->image, .size = owner->size};
    return read_fingerprint(look, &node) == owner->fingerprint;
}

/* Of two entries that are new to us, the one that was met first is the newer. */
static bool is_image_of_newer(const struct look *look, const struct entry *entry) {
    return jitscope_table_get(&look->taken, entry->node.image) && is_image_of_other(look, entry);
}

/* Fails if the entry changed meanwhile, or there is no room for it. */
static bool take(struct look *look, const struct entry *entry, uint64_t since) {
    struct jitscope_gdb_list *list = look->list;
    if (list->entries.count == JITSCOPE_GDB_MAX_ENTRIES && !find(list, entry->address)) {
        look->host->refuse(look->context, "its list is longer than the limit of 1,048,576 entries");
        return false;
    }
    const struct jitscope_gdb_node *node = &entry->node;
    struct jitscope_gdb_known known = {.address = entry->address,
                                       .image = node->image,
                                       .size = node->size,
                                       .fingerprint = read_fingerprint(look, node)};
    const char *cause = NULL;
    uint8_t *image =
        is_image_of_newer(look, entry) ? NULL : copy_image(look, node, known.fingerprint, &cause);
    bool is_whole = is_still_there(look, entry, known.fingerprint);
    if (is_whole) {
        struct jitscope_gdb_known *replaced = find(list, entry->address);
        if (replaced)
            forget(look, replaced);
        if (image) {
            known.id = look->host->load(look->context, image, node->size, since);
            jitscope_must_succeed(jitscope_table_put(&list->owners, node->image, entry->address));
        } else if (cause) {
            look->host->refuse(look->context, cause);
        }
        remember(list, known);
        jitscope_must_succeed(jitscope_table_put(&look->taken, node->image, true));
    }
    free(image);
    list->sweep.owed |= !is_whole;
    look->taken_entries++;
    return is_whole;
}

static bool may_take_more(const struct look *look) {
    return look->taken_entries < MAX_TAKEN_ENTRIES && look->taken_bytes < MAX_TAKEN_BYTES;
}

/* GDB reads an image only once, so a JIT may free it or write over it while its code lives on. */
static bool is_new(struct look *look, const struct entry *entry) {
    struct jitscope_gdb_known *known = find(look->list, entry->address);
    if (!known || known->image != entry->node.image || known->size != entry->node.size)
        return true;
    uint64_t fingerprint = read_fingerprint(look, &entry->node);
    if (fingerprint == known->fingerprint)
        return false;
    look->saw_freeing = true;
    if (fingerprint && !is_image_of_other(look, entry))
        return true;
    known->fingerprint = fingerprint;
    return false;
}

/* Returns whether the entry was new. */
static bool take_if_new(struct look *look, const struct entry *entry) {
    if (!entry->address || !may_take_more(look) || !is_new(look, entry))
        return false;
    look->list->sweep.owed = true;
    return take(look, entry, look->list->looked);
}

static uint64_t first_link(const struct jitscope_gdb_list *list) {
    return list->address + offsetof(struct jitscope_gdb_descriptor, first);
}

static uint64_t link_in(uint64_t node_address) {
    return node_address + offsetof(struct jitscope_gdb_node, next);
}

/* If there is more than one look can take, the sweep goes on from there. */
static void take_from_front(struct look *look) {
    struct jitscope_gdb_list *list = look->list;
    struct entry entry;
    uint64_t link = first_link(list);
    while (read_entry(look, link, &entry) && take_if_new(look, &entry))
        link = link_in(entry.address);
    if (!may_take_more(look) && !list->sweep.link)
        list->sweep = (struct jitscope_gdb_sweep){.number = list->sweep.number,
                                                  .started = list->complete,
                                                  .link = link,
                                                  .is_partial = true,
                                                  .owed = true};
}

/* For a JIT that adds its entries elsewhere than at the front. */
static void take_back_from(struct look *look, uint64_t address) {
    struct jitscope_gdb_node node;
    struct entry entry;
    while (read_bytes(look, address, &node, sizeof node) && node.previous &&
           read_entry(look, link_in(node.previous), &entry) && entry.address == address &&
           take_if_new(look, &entry))
        address = node.previous;
}

/* A sweep of a list that was changing may have been led astray, so it takes two to show an entry gone. */
static void finish_sweep(struct look *look) {
    struct jitscope_gdb_list *list = look->list;
    struct jitscope_gdb_descriptor descriptor;
    if (!read_bytes(look, list->address, &descriptor, sizeof descriptor) ||
        memcmp(&descriptor, &list->descriptor, sizeof descriptor) != 0)
        list->sweep.owed = true;
    for (size_t i = list->entries.count; i-- > 0;) {
        struct jitscope_gdb_known *known = &list->entries.items[i];
        bool is_missed = known->last_sweep != list->sweep.number;
        if (is_missed && (known->was_missed || !list->sweep.owed))
            forget(look, known);
        else
            known->was_missed = is_missed;
    }
    list->complete = list->sweep.started;
}

/* Returns whether the sweep goes on. One that meets a broken or circular list just ends. */
static bool take_step(struct look *look, size_t *steps_left) {
    struct jitscope_gdb_list *list = look->list;
    struct entry entry;
    if (!read_entry(look, list->sweep.link, &entry) || list->sweep.steps++ > list->entries.count)
        return false;
    if (!entry.address) {
        if (!list->sweep.is_partial)
            finish_sweep(look);
        return false;
    }
    list->sweep.link = link_in(entry.address);
    if (is_new(look, &entry))
        return take(look, &entry, list->complete);
    find(list, entry.address)->last_sweep = list->sweep.number;
    --*steps_left;
    return true;
}

static uint64_t rest_of(const struct jitscope_gdb_list *list) {
    return SHORTEST_REST + list->entries.count * REST_FOR_AN_ENTRY;
}

static void sweep(struct look *look, uint64_t now) {
    struct jitscope_gdb_list *list = look->list;
    if (!list->sweep.link && !list->sweep.owed && now - list->sweep.started < rest_of(list)) {
        list->complete = now;
        return;
    }
    if (!list->sweep.link)
        list->sweep = (struct jitscope_gdb_sweep){
            .number = list->sweep.number + 1, .started = now, .link = first_link(list)};
    uint64_t steps_earned = (now - list->looked) / TIME_FOR_A_STEP;
    size_t steps_left = JITSCOPE_MAX(JITSCOPE_MIN(steps_earned, MAX_STEPS), MIN_STEPS);
    while (list->sweep.link && steps_left > 0 && may_take_more(look))
        if (!take_step(look, &steps_left))
            list->sweep.link = 0;
}

bool jitscope_gdb_list_look(struct jitscope_gdb_list *list, const struct jitscope_gdb_host *host,
                            void *context, uint64_t now) {
    struct look look = {.list = list, .host = host, .context = context};
    struct jitscope_gdb_descriptor descriptor;
    if (read_bytes(&look, list->address, &descriptor, sizeof descriptor) &&
        descriptor.version == INTERFACE_VERSION) {
        list->sweep.owed |= memcmp(&descriptor, &list->descriptor, sizeof descriptor) != 0;
        list->descriptor = descriptor;
        if (descriptor.first)
            take_from_front(&look);
        if (descriptor.action == ACTION_REGISTER && descriptor.relevant != descriptor.first)
            take_back_from(&look, descriptor.relevant);
        sweep(&look, now);
    }
    list->looked = now;
    jitscope_table_free(&look.taken);
    if (look.saw_freeing)
        list->freeing_until = now + rest_of(list);
    return look.taken_entries > 0 && now < list->freeing_until;
}
