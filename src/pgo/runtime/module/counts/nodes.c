/* Value sites without an operating system: lists of nodes from a fixed pool.
 *
 * The compiler gives each function an array with a pointer for each site, and the module a section of nodes,
 * which -vp-counters-per-site enlarges. A list only grows at its end, and without a lock, so any CPU or
 * interrupt handler may record. Its first node counts the values that found no room, which keeps the site's
 * total.
 */
#include "base/array.h"
#include "format/pgo/profraw_image.h"
#include "pgo/runtime/module/counts/interface.h"
#include "pgo/runtime/module/counts/sites.h"
#include "pgo/runtime/size_class.h"

#define REPLACEABLE __attribute__((weak))

struct value_node {
    uint64_t value; /* in a site's first node: what note_length() found */
    uint64_t count;
    struct value_node *next;
};

/* The compiler's nodes are as few as the sites, which is enough only where most sites never run. */
enum { EXTRA_NODES = 1024 };

/* Process-wide, because instrumented code passes no context. */
static size_t nodes_taken;
static struct value_node extra_nodes[EXTRA_NODES];

static size_t pool_size(void) {
    return EXTRA_NODES + jitscope_sections_nodes().size / sizeof(struct value_node);
}

static struct value_node *take_node(void) {
    if (__atomic_load_n(&nodes_taken, __ATOMIC_RELAXED) >= pool_size())
        return NULL;
    size_t index = __atomic_fetch_add(&nodes_taken, 1, __ATOMIC_RELAXED);
    if (index < EXTRA_NODES)
        return &extra_nodes[index];
    return index < pool_size() ? (struct value_node *)jitscope_sections_nodes().data + (index - EXTRA_NODES)
                               : NULL;
}

static struct value_node *follow(struct value_node *const *link) {
    return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

/* Adds a node for `value` if the link is the list's end. The result may be another CPU's node instead. */
static struct value_node *follow_or_extend(struct value_node **link, uint64_t value) {
    struct value_node *node = follow(link), *added = node ? NULL : take_node();
    if (!added)
        return node;
    added->value = value;
    return __atomic_compare_exchange_n(link, &node, added, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE) ? added
                                                                                                      : node;
}

/* NULL under -vp-static-alloc=false. */
static struct value_node **sites_of(const void *record) {
    return *(struct value_node * *const *)((const char *)record + jitscope_sections_layout().values);
}

REPLACEABLE void __llvm_profile_instrument_target_value(uint64_t value, void *record, uint32_t index,
                                                        uint64_t count) {
    struct value_node **sites = record ? sites_of(record) : NULL;
    struct value_node *others = sites ? follow_or_extend(&sites[index], 0) : NULL, *node = others;
    if (!others)
        return;
    size_t room = value == JITSCOPE_OTHER_VALUES ? 0 : JITSCOPE_PROFRAW_MAX_SITE_VALUES - 1;
    do
        node = room-- ? follow_or_extend(&node->next, value) : NULL;
    while (node && node->value != value);
    __atomic_fetch_add(&(node ? node : others)->count, count, __ATOMIC_RELAXED);
}

REPLACEABLE void __llvm_profile_instrument_target(uint64_t value, void *record, uint32_t index) {
    __llvm_profile_instrument_target_value(value, record, index, 1);
}

REPLACEABLE void __llvm_profile_instrument_memop(uint64_t size, void *record, uint32_t index) {
    __llvm_profile_instrument_target_value(jitscope_size_class(size), record, index, 1);
}

static struct value_node *first_node(const struct jitscope_raw_image *image, size_t record, unsigned index) {
    struct value_node **sites = sites_of(image->records.data + record * image->layout.size);
    return sites ? follow(&sites[index]) : NULL;
}

REPLACEABLE void jitscope_module_sites_reset(const struct jitscope_sections *sections) {
    const struct jitscope_raw_image *image = &sections->image;
    for (size_t record = 0; record < jitscope_raw_image_record_count(image); record++)
        for (unsigned index = 0; index < jitscope_raw_image_all_sites(image, record); index++)
            for (struct value_node *node = first_node(image, record, index); node; node = follow(&node->next))
                __atomic_store_n(&node->count, 0, __ATOMIC_RELAXED);
}

/* ---- Writing ---- */

REPLACEABLE uint64_t jitscope_module_sites_room(const struct jitscope_sections *sections) {
    uint64_t site_count = jitscope_raw_image_count_sites(&sections->image);
    return JITSCOPE_MIN(site_count * JITSCOPE_PROFRAW_MAX_SITE_VALUES, pool_size());
}

static uint64_t count_of(const struct value_node *node) {
    return __atomic_load_n(&node->count, __ATOMIC_RELAXED);
}

/* A function's size is written before its values, and code goes on recording meanwhile: the stream's own, at
 * least. So each site is told first how many values it will write. */
static unsigned note_length(struct value_node *first) {
    unsigned length = 0;
    for (const struct value_node *node = first; node; node = follow(&node->next))
        length += count_of(node) > 0;
    if (first)
        first->value = length;
    return length;
}

static unsigned noted_length(const struct value_node *first) {
    return first ? first->value : 0;
}

static void write_site(const struct value_node *first, unsigned kind, struct jitscope_byte_stream *stream) {
    uint64_t others = jitscope_raw_value_encode(jitscope_site_number(0, kind, 0), JITSCOPE_OTHER_VALUES);
    const struct value_node *node = first;
    for (unsigned left = noted_length(first); left; left--) {
        while (node && !count_of(node))
            node = follow(&node->next);
        /* The list can only run out if a reset has come between. */
        struct jitscope_raw_value entry = {node && node != first ? node->value : others,
                                           node ? count_of(node) : 0};
        jitscope_byte_stream_write(stream, &entry, sizeof entry);
        node = node ? follow(&node->next) : NULL;
    }
}

static void write_kind(const struct jitscope_raw_image *image, size_t record, unsigned kind,
                       unsigned first_index, struct jitscope_byte_stream *stream) {
    uint32_t site_count = jitscope_raw_image_site_count(image, record, kind), head[] = {kind, site_count};
    jitscope_byte_stream_write(stream, head, sizeof head);
    for (unsigned site = 0; site < site_count + jitscope_profraw_padding(site_count); site++) {
        uint8_t length = site < site_count ? noted_length(first_node(image, record, first_index + site)) : 0;
        jitscope_byte_stream_write(stream, &length, sizeof length);
    }
    for (unsigned site = 0; site < site_count; site++)
        write_site(first_node(image, record, first_index + site), kind, stream);
}

static void write_function(const struct jitscope_raw_image *image, size_t record,
                           struct jitscope_byte_stream *stream) {
    struct {
        uint32_t size, kind_count;
    } head = {JITSCOPE_PROFRAW_VALUE_HEAD_SIZE, 0};
    for (unsigned kind = 0, index = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++) {
        unsigned site_count = jitscope_raw_image_site_count(image, record, kind), value_count = 0;
        for (unsigned end = index + site_count; index < end; index++)
            value_count += note_length(first_node(image, record, index));
        head.size += site_count ? jitscope_profraw_value_kind_size(site_count, value_count) : 0;
        head.kind_count += site_count > 0;
    }
    jitscope_byte_stream_write(stream, &head, sizeof head);
    for (unsigned kind = 0, index = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++) {
        unsigned site_count = jitscope_raw_image_site_count(image, record, kind);
        if (site_count)
            write_kind(image, record, kind, index, stream);
        index += site_count;
    }
}

REPLACEABLE void jitscope_module_sites_write(const struct jitscope_sections *sections,
                                             struct jitscope_byte_stream *stream) {
    for (size_t record = 0; record < jitscope_raw_image_record_count(&sections->image); record++)
        if (jitscope_raw_image_all_sites(&sections->image, record))
            write_function(&sections->image, record, stream);
}
