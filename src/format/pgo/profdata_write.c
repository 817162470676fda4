#include <errno.h>

#include "base/array.h"
#include "base/prefetch.h"
#include "format/pgo/profdata_buckets.h"
#include "format/pgo/profdata_item.h"
#include "format/pgo/profsummary.h"

enum { FIXED_HEADER_WORDS = 4, FLUSH_SIZE = 256 * 1024, STAGE = 4 };

struct writer {
    const struct jitscope_profdata_contents *contents;
    unsigned version, flags;
    struct jitscope_buckets buckets;
    uint64_t *bucket_offsets; /* their items' sizes until they are placed; 0 for an empty bucket */
    struct jitscope_profsummary summaries[2]; /* of plain and of context-sensitive records */
    struct jitscope_buffer pending;
    FILE *stream;
};

JITSCOPE_PREFETCHING prefetch_record(const struct jitscope_profile_record *record) {
    jitscope_prefetch_bytes(record, sizeof *record);
}

JITSCOPE_PREFETCHING prefetch_contents(const struct jitscope_profile_record *record) {
    jitscope_prefetch_bytes(record->counters, record->counter_count * sizeof(uint64_t));
}

static int measure_entry(struct writer *writer, const struct jitscope_profdata_entry *entry) {
    uint64_t size = JITSCOPE_PROFDATA_ITEM_HEAD_SIZE + entry->name_size;
    for (size_t i = 0; i < entry->record_count; i++) {
        const struct jitscope_profile_record *record = entry->records[i];
        size_t record_size = jitscope_profdata_record_size(record, writer->version);
        if (!record_size)
            return -EFBIG;
        size += record_size;
        /* LLVM goes by this bit even in a frontend's hash, where it is set by chance. */
        bool sensitive = record->hash & JITSCOPE_PROFILE_CONTEXT_SENSITIVE_HASH;
        if (jitscope_profsummary_add(&writer->summaries[sensitive], record) < 0)
            return -ENOMEM;
    }
    writer->bucket_offsets[entry->name_hash & (writer->buckets.count - 1)] += size;
    return 0;
}

static int measure_entries(struct writer *writer) {
    const struct jitscope_profdata_entry *entries = writer->contents->entries;
    size_t count = writer->contents->entry_count;
    writer->bucket_offsets = calloc(writer->buckets.count, sizeof *writer->bucket_offsets);
    int result = writer->bucket_offsets ? 0 : -ENOMEM;
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (i + 4 * STAGE < count) {
            prefetch_record(entries[i + 4 * STAGE].records[0]);
            prefetch_contents(entries[i + 2 * STAGE].records[0]);
            __builtin_prefetch(
                &writer->bucket_offsets[entries[i + 2 * STAGE].name_hash & (writer->buckets.count - 1)]);
        }
        result = measure_entry(writer, &entries[i]);
    }
    return result;
}

/* Lays the buckets out from `*offset`, and moves it past them. */
static int place_buckets(struct writer *writer, uint64_t *offset) {
    const struct jitscope_buckets *buckets = &writer->buckets;
    for (size_t i = UINT16_MAX; i < buckets->member_count; i++)
        if (buckets->members[i].bucket == buckets->members[i - UINT16_MAX].bucket)
            return -EFBIG;
    uint64_t next = *offset;
    for (size_t bucket = 0; bucket < buckets->count; bucket++) {
        uint64_t size = writer->bucket_offsets[bucket], if_used = -(uint64_t)(size > 0);
        writer->bucket_offsets[bucket] = next & if_used;
        next += (sizeof(uint16_t) + size) & if_used;
    }
    *offset = next;
    return 0;
}

/* Writes whole pieces of FLUSH_SIZE, for which the kernel can use large pages. */
static void flush(struct writer *writer) {
    size_t size = writer->pending.size / FLUSH_SIZE * FLUSH_SIZE;
    fwrite(writer->pending.data, 1, size, writer->stream);
    jitscope_buffer_consume(&writer->pending, size);
}

/* The file's order is that of the hashes, so every step to an entry's data would miss the cache. */
JITSCOPE_PREFETCHING prefetch_to_write(const struct jitscope_buckets *buckets, size_t position) {
    const struct jitscope_bucket_member *members = buckets->members + position;
    if (position + 8 * STAGE >= buckets->member_count)
        return;
    JITSCOPE_FETCH_AHEAD(members[8 * STAGE].entry);
    const struct jitscope_profdata_entry *later = members[6 * STAGE].entry;
    __builtin_prefetch(later->records);
    jitscope_prefetch_bytes(later->name, later->name_size);
    prefetch_record(members[4 * STAGE].entry->records[0]);
    const struct jitscope_profile_record *soon = members[2 * STAGE].entry->records[0];
    prefetch_contents(soon);
    __builtin_prefetch(soon->kinds[JITSCOPE_PROFILE_CALL_TARGETS].sites ?: (const void *)soon);
}

/* Writes the head of the bucket that starts with a member, and returns where it ends. */
static size_t open_bucket(struct jitscope_buckets *buckets, size_t first, struct jitscope_buffer *out) {
    size_t length = jitscope_bucket_length(buckets, first);
    if (length > 1)
        jitscope_bucket_arrange(buckets->members + first, length);
    jitscope_buffer_u16(out, length);
    return first + length;
}

static void write_buckets(struct writer *writer) {
    struct jitscope_buckets *buckets = &writer->buckets;
    for (size_t position = 0; position < buckets->member_count;) {
        for (size_t end = open_bucket(buckets, position, &writer->pending); position < end; position++) {
            prefetch_to_write(buckets, position);
            jitscope_profdata_write_item(&writer->pending, buckets->members[position].entry, writer->version,
                                         NULL);
        }
        if (writer->pending.size >= FLUSH_SIZE)
            flush(writer);
    }
}

/* Listing reads the buckets in a row, but a lookup goes by their offsets. So a bucket that needs variants
 * gets a second copy, after all others at `start`, which only lookups reach. */
static void encode_variants(struct writer *writer, uint64_t start, struct jitscope_buffer *out) {
    struct jitscope_buckets *buckets = &writer->buckets;
    for (size_t position = 0; writer->contents->needs_variants && position < buckets->member_count;) {
        size_t old_size = out->size, bucket = buckets->members[position].bucket;
        if (!old_size)
            jitscope_buffer_u64(out, JITSCOPE_PROFDATA_VARIANTS_MARK);
        uint64_t offset = start + out->size;
        bool has_variants = false;
        for (size_t end = open_bucket(buckets, position, out); position < end; position++)
            has_variants |= jitscope_profdata_write_item(out, buckets->members[position].entry,
                                                         writer->version, writer->contents->needs_variants);
        if (has_variants)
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
    jitscope_buffer_u64(tail, writer->buckets.count);
    jitscope_buffer_u64(tail, contents->entry_count);
    jitscope_buffer_bytes(tail, writer->bucket_offsets, writer->buckets.count * sizeof(uint64_t));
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
    int result =
        jitscope_buckets_fill(writer->contents->entries, writer->contents->entry_count, &writer->buckets);
    if (result == 0)
        result = measure_entries(writer);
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
    result = variants.failed || tail.failed || writer->pending.failed ? -ENOMEM : 0;
    if (result == 0) {
        fwrite(writer->pending.data, 1, writer->pending.size, writer->stream);
        fwrite(tail.data, 1, tail.size, writer->stream);
    }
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
        .stream = stream,
    };
    if (version < JITSCOPE_PROFDATA_TRACES_VERSION)
        writer.flags &= ~JITSCOPE_PROFILE_TEMPORAL;
    int result = write_file(&writer);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(writer.summaries); i++)
        jitscope_profsummary_free(&writer.summaries[i]);
    jitscope_buffer_free(&writer.pending);
    free(writer.bucket_offsets);
    free(writer.buckets.members);
    return result;
}
