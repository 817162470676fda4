#include "pgo/profile/traits.h"

#include <errno.h>

#include "base/array.h"

/* Clang packs up to ten statement kinds into a hash, and takes the MD5 of any more. */
enum { KIND_BITS = 6, LAST_STATEMENT_KIND = 32, SHORTEST_DIGEST_BITS = 44 };

/* The raw versions at which something changed. */
enum { RAW_OF_LLVM_9 = 4, RAW_OF_LLVM_10_TO_12 = 5, RAW_OF_LLVM_18 = 9, RAW_OF_LLVM_19_TO_22 = 10 };

static const struct jitscope_version_range any_version = {JITSCOPE_PROFDATA_SUMMARY_VERSION,
                                                          JITSCOPE_PROFDATA_NEWEST_VERSION};

static bool is_digest(uint64_t hash) {
    if (!(hash >> SHORTEST_DIGEST_BITS))
        return false;
    bool packed = true;
    for (; hash && packed; hash >>= KIND_BITS)
        packed = hash % (1U << KIND_BITS) - 1 < LAST_STATEMENT_KIND;
    return !packed;
}

/* rustc hashes in its own way under every version, and mangles instrumented code in its own scheme. */
static bool is_rust(const char *name, size_t size) {
    static const char prefix[] = "_R";
    return size > strlen(prefix) && memcmp(name, prefix, strlen(prefix)) == 0;
}

bool jitscope_record_may_be_narrow(const struct jitscope_profile_record *record) {
    return !(record->hash >> JITSCOPE_PROFDATA_NARROW_HASH_BITS) && is_digest(record->hash) &&
           !is_rust(record->name, strlen(record->name));
}

static void note_digest(struct jitscope_evidence *evidence, uint64_t hash) {
    if (evidence->digest_count == JITSCOPE_CONCLUSIVE_DIGESTS)
        return;
    for (size_t i = 0; i < evidence->digest_count; i++)
        if (evidence->digests[i] == hash)
            return;
    evidence->digests[evidence->digest_count++] = hash;
}

void jitscope_evidence_add(struct jitscope_evidence *evidence, const char *name, size_t name_size,
                           uint64_t hash, size_t bitmap_size) {
    bool wide = hash >> JITSCOPE_PROFDATA_NARROW_HASH_BITS;
    evidence->records++;
    evidence->bitmaps |= bitmap_size > 0;
    if (!evidence->ir && (wide || is_digest(hash)) && !is_rust(name, name_size)) {
        note_digest(evidence, hash);
        evidence->wide_digests |= wide;
    }
}

struct jitscope_traits jitscope_traits_none(void) {
    return (struct jitscope_traits){.hashes = any_version, .bitmaps = any_version};
}

enum digest_width { WIDE, NARROW, UNKNOWN_WIDTH };

static enum digest_width declared_width(enum jitscope_profile_source source, unsigned version) {
    if (source == JITSCOPE_SOURCE_INDEXED)
        return version >= JITSCOPE_PROFDATA_NARROW_HASH_VERSION ? NARROW : WIDE;
    if (source == JITSCOPE_SOURCE_UNVERSIONED || version == RAW_OF_LLVM_19_TO_22)
        return UNKNOWN_WIDTH;
    return version > RAW_OF_LLVM_19_TO_22 ? NARROW : WIDE;
}

/* Versions 5, 6 and 7 each changed how clang hashes or counts. */
static struct jitscope_version_range hash_era(enum jitscope_profile_source source, unsigned version) {
    const unsigned second = JITSCOPE_PROFDATA_SECOND_HASH_VERSION,
                   modern = JITSCOPE_PROFDATA_LOGICAL_COUNTERS_VERSION;
    if (source == JITSCOPE_SOURCE_UNVERSIONED)
        return any_version;
    if (source == JITSCOPE_SOURCE_INDEXED && version < modern) {
        unsigned same = JITSCOPE_MAX(version, any_version.low);
        return (struct jitscope_version_range){same, same};
    }
    if (source == JITSCOPE_SOURCE_RAW && version <= RAW_OF_LLVM_10_TO_12)
        return (struct jitscope_version_range){second, version == RAW_OF_LLVM_9 ? second : modern};
    return (struct jitscope_version_range){modern, JITSCOPE_PROFDATA_NEWEST_VERSION};
}

static void bound_by_digests(struct jitscope_traits *traits, enum digest_width width,
                             const struct jitscope_evidence *evidence) {
    if (!evidence->digest_count)
        return;

    if (evidence->wide_digests || width == WIDE)
        traits->hashes.high = JITSCOPE_MIN(traits->hashes.high, JITSCOPE_PROFDATA_NARROW_HASH_VERSION - 1);
    else if (width == NARROW || evidence->digest_count == JITSCOPE_CONCLUSIVE_DIGESTS)
        traits->hashes.low = JITSCOPE_PROFDATA_NARROW_HASH_VERSION;
    else
        traits->maybe_narrow = true;
}

static struct jitscope_version_range bitmap_era(enum jitscope_profile_source source, unsigned version) {
    struct jitscope_version_range range = {JITSCOPE_PROFDATA_BITMAP_VERSION,
                                           JITSCOPE_PROFDATA_NEWEST_VERSION};
    if (source == JITSCOPE_SOURCE_UNVERSIONED)
        return range;
    if (version == (source == JITSCOPE_SOURCE_RAW ? RAW_OF_LLVM_18 : JITSCOPE_PROFDATA_BITMAP_VERSION))
        range.high = JITSCOPE_PROFDATA_BITMAP_VERSION;
    else
        range.low = JITSCOPE_PROFDATA_VTABLES_VERSION;
    return range;
}

struct jitscope_traits jitscope_traits_of(enum jitscope_profile_source source, unsigned version,
                                          unsigned flags, const struct jitscope_evidence *evidence) {
    struct jitscope_traits traits = jitscope_traits_none();
    traits.last_version = version;
    traits.from_old_llvm = source == JITSCOPE_SOURCE_RAW && version < RAW_OF_LLVM_18;
    traits.has_records = evidence->records > 0;
    if (!traits.has_records) {
        traits.empty_flags = flags;
        return traits;
    }
    traits.flags = flags;
    if (!(flags & JITSCOPE_PROFILE_IR)) {
        traits.hashes = hash_era(source, version);
        bound_by_digests(&traits, evidence->hash_variants ? UNKNOWN_WIDTH : declared_width(source, version),
                         evidence);
    }
    if (evidence->bitmaps)
        traits.bitmaps = bitmap_era(source, version);
    return traits;
}

static struct jitscope_version_range intersect(struct jitscope_version_range a,
                                               struct jitscope_version_range b) {
    return (struct jitscope_version_range){JITSCOPE_MAX(a.low, b.low), JITSCOPE_MIN(a.high, b.high)};
}

static int refuse(const char *added, const char *present, const char *earlier, struct jitscope_error *error) {
    return jitscope_error_set(error, -EINVAL,
                              "its %s cannot be mixed with the %s of %s; merge each kind by itself", added,
                              present, earlier);
}

int jitscope_traits_combine(struct jitscope_traits *traits, const struct jitscope_traits *added,
                            const char *earlier, struct jitscope_error *error) {
    static const struct {
        unsigned flag;
        const char *without, *with;
    } kinds[] = {
        {JITSCOPE_PROFILE_IR, "frontend instrumentation", "IR instrumentation"},
        {JITSCOPE_PROFILE_BYTE_COVERAGE, "full counters", "one-byte coverage"},
        {JITSCOPE_PROFILE_ENTRY_ONLY, "block counters", "function-entry-only coverage"},
        {JITSCOPE_PROFILE_ENTRY_FIRST, "plain counter order", "entry-first counter order"},
        {JITSCOPE_PROFILE_LOOP_ENTRIES, "plain counter placement", "loop-entry counter placement"},
    };
    for (size_t i = 0; traits->has_records && added->has_records && i < JITSCOPE_COUNT_OF(kinds); i++) {
        if ((added->flags & ~traits->flags) & kinds[i].flag)
            return refuse(kinds[i].with, kinds[i].without, earlier, error);
        if ((traits->flags & ~added->flags) & kinds[i].flag)
            return refuse(kinds[i].without, kinds[i].with, earlier, error);
    }
    struct jitscope_version_range bitmaps = intersect(traits->bitmaps, added->bitmaps);
    if (bitmaps.low > bitmaps.high)
        return jitscope_error_set(
            error, -EINVAL,
            "the MC/DC bitmaps of LLVM 18 cannot be mixed with those of later releases, "
            "which number their bits differently; merge each release by itself");
    traits->bitmaps = bitmaps;
    traits->hashes = intersect(traits->hashes, added->hashes);
    traits->flags |= added->flags;
    traits->empty_flags |= added->empty_flags;
    traits->has_records |= added->has_records;
    traits->maybe_narrow |= added->maybe_narrow;
    traits->from_old_llvm |= added->from_old_llvm;
    traits->last_version = added->last_version;
    return 0;
}

unsigned jitscope_traits_flags(const struct jitscope_traits *traits) {
    return traits->has_records ? traits->flags | (traits->empty_flags & JITSCOPE_PROFILE_TEMPORAL)
                               : traits->empty_flags;
}
