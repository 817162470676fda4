#include "format/pgo/profdata_buckets.h"

#include <errno.h>

#include "base/array.h"
#include "base/sort_few.h"
#include "format/pgo/name_order.h"

enum { FIRST_BUCKET_COUNT = 64, MOST_NAMES = INT32_MAX, MOST_RESIZES = 32 };

static size_t final_bucket_count(size_t name_count) {
    size_t count = 1;
    while (name_count > 2 && count <= name_count * 4 / 3)
        count *= 2;
    return count;
}

/* Gives how many names the table holds each time that LLVM resizes it: before a name would fill three
 * quarters, and at the end if it is too large. Returns how many times that is. */
static size_t list_resizes(size_t name_count, size_t held_out[MOST_RESIZES]) {
    size_t count = 0;
    for (size_t full = FIRST_BUCKET_COUNT / 4 * 3; full <= name_count; full *= 2)
        held_out[count++] = full - 1;
    if (final_bucket_count(name_count) < FIRST_BUCKET_COUNT)
        held_out[count++] = name_count;
    return count;
}

/* Returns whether each entry is turned an odd number of times, as an array to be freed; or NULL. */
static bool *find_reversed(const struct jitscope_profdata_entry *entries, size_t count) {
    size_t held[MOST_RESIZES], resizes = list_resizes(count, held);
    bool *reversed = calloc(count + 1, sizeof *reversed);
    struct jitscope_ranked_name *names =
        reversed ? jitscope_names_partition(entries, count, held, resizes) : NULL;
    if (!names) {
        free(reversed);
        return NULL;
    }
    for (size_t resize = 0, rank = 0; resize < resizes; resize++)
        for (; rank < held[resize]; rank++)
            reversed[names[rank].entry - entries] = (resizes - resize) % 2;
    free(names);
    return reversed;
}

static void distribute(const struct jitscope_profdata_entry *entries, const bool *reversed, uint32_t *starts,
                       struct jitscope_buckets *buckets) {
    size_t mask = buckets->count - 1;
    for (size_t i = 0; i < buckets->member_count; i++)
        starts[(entries[i].name_hash & mask) + 1]++;
    for (size_t bucket = 1; bucket < buckets->count; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (size_t i = 0; i < buckets->member_count; i++) {
        uint32_t bucket = entries[i].name_hash & mask;
        buckets->members[starts[bucket]++] =
            (struct jitscope_bucket_member){&entries[i], bucket, reversed[i]};
    }
}

int jitscope_buckets_fill(const struct jitscope_profdata_entry *entries, size_t count,
                          struct jitscope_buckets *buckets_out) {
    if (count > MOST_NAMES)
        return -EFBIG;
    struct jitscope_buckets buckets = {.count = final_bucket_count(count), .member_count = count};
    bool *reversed = find_reversed(entries, count);
    uint32_t *starts = calloc(buckets.count + 1, sizeof *starts);
    buckets.members = reversed && starts ? malloc((count + 1) * sizeof *buckets.members) : NULL;
    if (buckets.members) {
        distribute(entries, reversed, starts, &buckets);
        *buckets_out = buckets;
    }
    free(starts);
    free(reversed);
    return buckets.members ? 0 : -ENOMEM;
}

static int by_place(const void *left, const void *right) {
    const struct jitscope_bucket_member *a = left, *b = right;
    if (a->reversed != b->reversed)
        return JITSCOPE_COMPARE(a->reversed, b->reversed);
    /* A table that shrinks joins several buckets, the last first. */
    uint64_t old_a = a->entry->name_hash % FIRST_BUCKET_COUNT,
             old_b = b->entry->name_hash % FIRST_BUCKET_COUNT;
    if (old_a != old_b)
        return JITSCOPE_COMPARE(old_b, old_a);
    int order =
        jitscope_names_compare(a->entry->name, a->entry->name_size, b->entry->name, b->entry->name_size);
    return a->reversed ? order : -order;
}

void jitscope_bucket_arrange(struct jitscope_bucket_member *members, size_t length) {
    jitscope_sort_few(members, length, sizeof *members, by_place);
}
