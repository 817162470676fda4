#include <errno.h>

#include "base/array.h"
#include "format/pgo/profdata_item.h"
#include "format/pgo/profsummary.h"

enum {
    FIRST_BUCKET_COUNT = 64,
    FIXED_HEADER_WORDS = 4,
    ITEM_HEAD_SIZE = 3 * sizeof(uint64_t),
    FLUSH_SIZE = 256 * 1024,
    PREFETCH_DISTANCE = 4,
    CACHE_LINE = 64,
    MOST_PREFETCHED = 256,
};

/* One for each entry. Chains number them from 1, so that 0 ends a chain. */
struct node {
    uint64_t name_hash;
    uint64_t size; /* of its name and its records */
    size_t next;
};

struct writer {
    const struct jitscope_profdata_contents *contents;
    unsigned version, flags;
    struct node *nodes;
    size_t *heads;
    size_t bucket_count;
    size_t *order;                            /* the entries as they come in the file */
    uint64_t *bucket_offsets;                 /* 0 for an empty bucket */
    struct jitscope_profsummary summaries[2]; /* of plain and of context-sensitive records */
    struct jitscope_buffer pending;
    FILE *stream;
};

/* GCC finds that a function which only prefetches has no effect, and drops calls to it unless it is inlined.
 */
#define FETCHING __attribute__((always_inline)) static inline void

FETCHING prefetch_bytes(const void *start, size_t size) {
    for (size_t offset = 0; offset < JITSCOPE_MIN(size, MOST_PREFETCHED); offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset);
    __builtin_prefetch((const char *)start + size - 1);
}

FETCHING prefetch_contents(const struct jitscope_profile_record *record) {
    prefetch_bytes(record->counters, record->counter_count * sizeof(uint64_t));
    __builtin_prefetch(record->kinds[JITSCOPE_PROFILE_CALL_TARGETS].sites);
}

static void push_node(struct writer *writer, size_t number) {
    struct node *node = &writer->nodes[number - 1];
    size_t *head = &writer->heads[node->name_hash & (writer->bucket_count - 1)];
    node->next = *head;
    *head = number;
}

static int resize(struct writer *writer, size_t bucket_count) {
    size_t *old = writer->heads, old_count = writer->bucket_count;
    writer->heads = calloc(bucket_count, sizeof *writer->heads);
    writer->bucket_count = bucket_count;
    for (size_t bucket = 0; writer->heads && bucket < old_count; bucket++) {
        for (size_t number = old[bucket], next; number; number = next) {
            next = writer->nodes[number - 1].next;
            push_node(writer, number);
        }
    }
    free(old);
    return writer->heads ? 0 : -ENOMEM;
}

/* Any order of a chain is valid. Growing the table as LLVM does gives its order, and so its very bytes. */
static int build_chains(struct writer *writer) {
    size_t count = writer->contents->entry_count;
    int result = resize(writer, FIRST_BUCKET_COUNT);
    for (size_t number = 1; result == 0 && number <= count; number++) {
        if (4 * number >= 3 * writer->bucket_count)
            result = resize(writer, 2 * writer->bucket_count);
        if (result == 0)
            push_node(writer, number);
    }
    size_t final_count = 1;
    while (count > 2 && final_count <= count * 4 / 3)
        final_count *= 2;
    return result < 0 || final_count == writer->bucket_count ? result : resize(writer, final_count);
}

static int measure_entry(struct writer *writer, const struct jitscope_profdata_entry *entry,
                         struct node *node) {
    node->name_hash = entry->name_hash;
    node->size = entry->name_size;
    for (size_t i = 0; i < entry->record_count; i++) {
        const struct jitscope_profile_record *record = entry->records[i];
        size_t size = jitscope_profdata_record_size(record, writer->version);
        if (!size)
            return -EFBIG;
        node->size += size;
        /* LLVM goes by this bit even in a frontend's hash, where it is set by chance. */
        bool sensitive = record->hash & JITSCOPE_PROFILE_CONTEXT_SENSITIVE_HASH;
        if (jitscope_profsummary_add(&writer->summaries[sensitive], record) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int measure_entries(struct writer *writer) {
    const struct jitscope_profdata_entry *entries = writer->contents->entries;
    size_t count = writer->contents->entry_count;
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (i + 4 * (size_t)PREFETCH_DISTANCE < count) {
            prefetch_bytes(entries[i + 4 * (size_t)PREFETCH_DISTANCE].records[0], sizeof **entries->records);
            prefetch_contents(entries[i + PREFETCH_DISTANCE].records[0]);
        }
        result = measure_entry(writer, &entries[i], &writer->nodes[i]);
    }
    return result;
}

static size_t chain_length(const struct writer *writer, size_t bucket) {
    size_t length = 0;
    for (size_t number = writer->heads[bucket]; number; number = writer->nodes[number - 1].next)
        length++;
    return length;
}

/* Lays the buckets out from `*offset`, and moves it past them. */
static int place_buckets(struct writer *writer, uint64_t *offset) {
    writer->bucket_offsets = calloc(writer->bucket_count, sizeof *writer->bucket_offsets);
    if (!writer->bucket_offsets)
        return -ENOMEM;
    for (size_t bucket = 0, placed = 0; bucket < writer->bucket_count; bucket++) {
        if (!writer->heads[bucket])
            continue;
        if (chain_length(writer, bucket) > UINT16_MAX)
            return -EFBIG;
        writer->bucket_offsets[bucket] = *offset;
        *offset += sizeof(uint16_t);
        for (size_t number = writer->heads[bucket]; number; number = writer->nodes[number - 1].next) {
            writer->order[placed++] = number - 1;
            *offset += ITEM_HEAD_SIZE + writer->nodes[number - 1].size;
        }
    }
    return 0;
}

static void flush(struct writer *writer) {
    if (writer->pending.size)
        fwrite(writer->pending.data, 1, writer->pending.size, writer->stream);
    writer->pending.size = 0;
}

/* The file's order is that of the hashes, so every step to an entry's data would miss the cache. */
FETCHING prefetch_to_write(const struct writer *writer, size_t position) {
    const struct jitscope_profdata_entry *entries = writer->contents->entries;
    const size_t *order = writer->order + position;
    if (position + 4 * (size_t)PREFETCH_DISTANCE >= writer->contents->entry_count)
        return;
    prefetch_bytes(&entries[order[4 * PREFETCH_DISTANCE]], sizeof *entries);
    __builtin_prefetch(&writer->nodes[order[4 * PREFETCH_DISTANCE]]);
    __builtin_prefetch(entries[order[3 * PREFETCH_DISTANCE]].records);
    const struct jitscope_profdata_entry *soon = &entries[order[2 * PREFETCH_DISTANCE]];
    prefetch_bytes(soon->name, soon->name_size);
    prefetch_bytes(soon->records[0], sizeof **soon->records);
    prefetch_contents(entries[order[PREFETCH_DISTANCE]].records[0]);
}

static void write_buckets(struct writer *writer) {
    struct jitscope_buffer *out = &writer->pending;
    for (size_t position = 0; position < writer->contents->entry_count; position++) {
        prefetch_to_write(writer, position);
        size_t index = writer->order[position];
        const struct jitscope_profdata_entry *entry = &writer->contents->entries[index];
        size_t bucket = entry->name_hash & (writer->bucket_count - 1);
        if (writer->heads[bucket] == index + 1)
            jitscope_buffer_u16(out, chain_length(writer, bucket));
        jitscope_buffer_u64(out, entry->name_hash);
        jitscope_buffer_u64(out, entry->name_size);
        jitscope_buffer_u64(out, writer->nodes[index].size - entry->name_size);
        jitscope_buffer_bytes(out, entry->name, entry->name_size);
        for (size_t i = 0; i < entry->record_count; i++)
            jitscope_profdata_write_record(out, entry->records[i], writer->version);
        if (out->size >= FLUSH_SIZE)
            flush(writer);
    }
}

/* Returns whether any record had variants. */
static bool encode_with_variants(const struct writer *writer, size_t bucket, struct jitscope_buffer *out) {
    bool has_variants = false;
    jitscope_buffer_u16(out, chain_length(writer, bucket));
    for (size_t number = writer->heads[bucket]; number; number = writer->nodes[number - 1].next)
        has_variants |= jitscope_profdata_write_variants(out, &writer->contents->entries[number - 1],
                                                         writer->version, writer->contents->needs_variants);
    return has_variants;
}

/* Listing reads the buckets in a row, but a lookup goes by their offsets. So a bucket that needs variants
 * gets a second copy, after all others at `start`, which only lookups reach. */
static void encode_variants(struct writer *writer, uint64_t start, struct jitscope_buffer *out) {
    for (size_t bucket = 0; writer->contents->needs_variants && bucket < writer->bucket_count; bucket++) {
        size_t old_size = out->size;
        if (!old_size)
            jitscope_buffer_u64(out, JITSCOPE_PROFDATA_VARIANTS_MARK);
        uint64_t offset = start + out->size;
        if (encode_with_variants(writer, bucket, out))
            writer->bucket_offsets[bucket] = offset;
        else
            out->size = old_size;
    }
}

static void encode_sized(struct jitscope_buffer *tail, const struct jitscope_buffer *section) {
    jitscope_buffer_u64(tail, section->size);
    jitscope_buffer_bytes(tail, section->data, section->size);
    jitscope_buffer_align(tail, JITSCOPE_PROFRAW_ALIGNMENT);
}

/* Encodes the index and all that follows it, from the aligned offset `start`. */
static void encode_tail(const struct writer *writer, uint64_t start, struct jitscope_buffer *tail,
                        uint64_t offsets[JITSCOPE_PROFDATA_SECTIONS]) {
    const struct jitscope_profdata_contents *contents = writer->contents;
    offsets[JITSCOPE_PROFDATA_BUCKETS] = start;
    jitscope_buffer_u64(tail, writer->bucket_count);
    jitscope_buffer_u64(tail, contents->entry_count);
    jitscope_buffer_bytes(tail, writer->bucket_offsets, writer->bucket_count * sizeof(uint64_t));
    if (writer->version >= JITSCOPE_PROFDATA_BINARY_IDS_VERSION) {
        offsets[JITSCOPE_PROFDATA_BINARY_IDS] = start + tail->size;
        encode_sized(tail, &contents->binary_ids);
    }
    if (writer->version >= JITSCOPE_PROFDATA_VTABLES_VERSION) {
        offsets[JITSCOPE_PROFDATA_VTABLE_NAMES] = start + tail->size;
        encode_sized(tail, &contents->vtable_names);
    }
    if (!(writer->flags & JITSCOPE_PROFILE_TEMPORAL))
        return;
    offsets[JITSCOPE_PROFDATA_TRACES] = start + tail->size;
    jitscope_buffer_u64(tail, contents->trace_count);
    jitscope_buffer_u64(tail, contents->traces_seen);
    for (size_t i = 0; i < contents->trace_count; i++) {
        const struct jitscope_proftrace *trace = &contents->traces[i];
        jitscope_buffer_u64(tail, trace->weight);
        jitscope_buffer_u64(tail, trace->length);
        jitscope_buffer_bytes(tail, trace->name_hashes, trace->length * sizeof(uint64_t));
    }
}

/* Leaves the header's offsets at zero. */
static int encode_head(struct writer *writer) {
    const uint64_t header[FIXED_HEADER_WORDS] = {
        JITSCOPE_PROFDATA_MAGIC, (uint64_t)writer->flags << JITSCOPE_PROFILE_FLAG_SHIFT | writer->version};
    jitscope_buffer_bytes(&writer->pending, header, sizeof header);
    jitscope_buffer_zeros(&writer->pending,
                          jitscope_profdata_section_count(writer->version) * sizeof(uint64_t));
    int result = jitscope_profsummary_write(&writer->summaries[false], &writer->pending);
    if (result == 0 && (writer->flags & JITSCOPE_PROFILE_CONTEXT_SENSITIVE))
        result = jitscope_profsummary_write(&writer->summaries[true], &writer->pending);
    return result;
}

static int write_file(struct writer *writer) {
    int result = measure_entries(writer);
    if (result == 0)
        result = build_chains(writer);
    if (result == 0)
        result = encode_head(writer);
    uint64_t end = writer->pending.size;
    if (result == 0)
        result = place_buckets(writer, &end);
    if (result < 0)
        return result;

    struct jitscope_buffer variants = {0}, tail = {0};
    encode_variants(writer, end, &variants);
    end += variants.size;
    uint64_t offsets[JITSCOPE_PROFDATA_SECTIONS] = {0};
    encode_tail(writer, end + jitscope_profraw_padding(end), &tail, offsets);
    jitscope_buffer_patch(&writer->pending, FIXED_HEADER_WORDS * sizeof(uint64_t), offsets,
                          jitscope_profdata_section_count(writer->version) * sizeof(uint64_t));
    write_buckets(writer);
    jitscope_buffer_bytes(&writer->pending, variants.data, variants.size);
    jitscope_buffer_zeros(&writer->pending, jitscope_profraw_padding(end));
    flush(writer);
    result = variants.failed || tail.failed || writer->pending.failed ? -ENOMEM : 0;
    if (result == 0)
        fwrite(tail.data, 1, tail.size, writer->stream);
    jitscope_buffer_free(&variants);
    jitscope_buffer_free(&tail);
    return result;
}

int jitscope_profdata_write(const struct jitscope_profdata_contents *contents, unsigned version,
                            FILE *stream) {
    struct writer writer = {
        .contents = contents,
        .version = version,
        .flags = contents->flags,
        .nodes = calloc(contents->entry_count + 1, sizeof *writer.nodes),
        .order = calloc(contents->entry_count + 1, sizeof *writer.order),
        .stream = stream,
    };
    if (version < JITSCOPE_PROFDATA_TRACES_VERSION)
        writer.flags &= ~JITSCOPE_PROFILE_TEMPORAL;
    int result = writer.nodes && writer.order ? write_file(&writer) : -ENOMEM;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(writer.summaries); i++)
        jitscope_profsummary_free(&writer.summaries[i]);
    jitscope_buffer_free(&writer.pending);
    free(writer.bucket_offsets);
    free(writer.heads);
    free(writer.order);
    free(writer.nodes);
    return result;
}
