/* Choosing the indexed version. The number is more than a container: clang picks its frontend hashing by it,
 * and llvm-cov its reading of MC/DC bitmaps. */
#include "pgo/profile/version.h"

#include <errno.h>

#include "pgo/profile/log.h"

/* Something in the profile that only some versions can hold. */
struct need {
    bool present;
    struct jitscope_version_range versions;
    const char *otherwise;
};

enum { NEEDS = 6 };

static unsigned version_of_llvm(unsigned release) {
    static const struct {
        unsigned release, version;
    } changes[] = {{23, 14}, {22, 13}, {19, 12}, {18, 11}, {17, 10},
                   {16, 9},  {15, 8},  {12, 7},  {11, 6},  {JITSCOPE_OLDEST_LLVM, 5}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(changes); i++)
        if (release >= changes[i].release)
            return changes[i].version;
    return 0;
}

static struct jitscope_version_range since(unsigned version) {
    return (struct jitscope_version_range){version, JITSCOPE_PROFDATA_NEWEST_VERSION};
}

static bool holds(struct jitscope_version_range range, unsigned version) {
    return range.low <= version && version <= range.high;
}

static void guessed(const struct jitscope_profile *profile, const char *question, unsigned version) {
    jitscope_profile_warn(profile,
                          "the inputs cannot tell %s; writing indexed version %u, which --llvm-version=N or "
                          "JITSCOPE_LLVM_VERSION=N overrides",
                          question, version);
}

/* Returns the oldest version worth writing for the frontend's hashes, and sets `*doubt` if that is a guess.
 */
static unsigned likely_for_hashes(const struct jitscope_traits *traits,
                                  const struct jitscope_evidence *evidence, const char **doubt) {
    const unsigned modern = JITSCOPE_PROFDATA_LOGICAL_COUNTERS_VERSION;
    const unsigned narrow = JITSCOPE_PROFDATA_NARROW_HASH_VERSION;
    struct jitscope_version_range range = traits->hashes;
    if (!traits->has_records || (traits->flags & JITSCOPE_PROFILE_IR) || range.low >= range.high)
        return range.low;
    if (traits->maybe_narrow && holds(range, narrow) && evidence->digest_count == JITSCOPE_CONCLUSIVE_DIGESTS)
        return narrow;
    if (range.low >= modern)
        return range.low;
    *doubt = "which clang hashed their functions";
    return range.high > modern ? modern : range.low;
}

static unsigned oldest_fitting(const struct jitscope_profile *profile,
                               const struct jitscope_evidence *evidence, const struct need needs[NEEDS]) {
    const struct jitscope_traits *traits = &profile->traits;
    const char *doubt = NULL;
    unsigned version = likely_for_hashes(traits, evidence, &doubt);
    if (holds(traits->hashes, JITSCOPE_PROFDATA_SECOND_HASH_VERSION))
        version = JITSCOPE_MAX(version, JITSCOPE_PROFDATA_SECOND_HASH_VERSION);
    for (size_t i = 0; i < NEEDS; i++)
        if (needs[i].present)
            version = JITSCOPE_MAX(version, needs[i].versions.low);
    /* Binary ids are worth a newer version only if every compiler that was used can read it. */
    if (profile->binary_ids.list.count && !traits->from_old_llvm &&
        traits->hashes.high >= JITSCOPE_PROFDATA_BINARY_IDS_VERSION)
        version = JITSCOPE_MAX(version, JITSCOPE_PROFDATA_BINARY_IDS_VERSION);
    if (evidence->bitmaps && version == JITSCOPE_PROFDATA_BITMAP_VERSION && traits->bitmaps.high > version) {
        doubt = "whether their MC/DC bitmaps are those of LLVM 18 or of a later release";
        version = JITSCOPE_PROFDATA_VTABLES_VERSION;
    }
    if (doubt)
        guessed(profile, doubt, version);
    return version;
}

int jitscope_version_requested(const struct jitscope_profile_write_options *options,
                               struct jitscope_error *error, unsigned *version_out) {
    unsigned version = options->indexed_version;
    if (options->llvm_release && version)
        return jitscope_error_set(error, -EINVAL, "choose an LLVM release or an indexed version, not both");
    if (options->llvm_release && !(version = version_of_llvm(options->llvm_release)))
        return jitscope_error_set(error, -EINVAL, "cannot write for LLVM %u; the oldest release is %d",
                                  options->llvm_release, JITSCOPE_OLDEST_LLVM);
    if (version && !holds(since(JITSCOPE_PROFDATA_SUMMARY_VERSION), version))
        return jitscope_error_set(error, -EINVAL, "unknown indexed profile version %u; choose from %d to %d",
                                  version, JITSCOPE_PROFDATA_SUMMARY_VERSION,
                                  JITSCOPE_PROFDATA_NEWEST_VERSION);
    *version_out = version;
    return 0;
}

static void list_needs(const struct jitscope_profile *profile, struct need needs_out[NEEDS]) {
    const struct jitscope_traits *traits = &profile->traits;
    const struct jitscope_evidence *evidence = &profile->snapshot.evidence;
    unsigned flags = jitscope_traits_flags(traits);
    bool mixed_hashes = traits->hashes.low > traits->hashes.high;
    const struct need needs[NEEDS] = {
        {true, traits->hashes,
         mixed_hashes
             ? "the inputs come from releases of clang that hash functions differently, and each would "
               "find only some of its functions"
             : "clang would hash functions differently, and lose the counts of some"},
        {evidence->bitmaps, traits->bitmaps, "MC/DC bitmaps are lost or misread"},
        {profile->snapshot.has_vtable_sites, since(JITSCOPE_PROFDATA_VTABLES_VERSION),
         "vtable profiles are lost"},
        {flags & JITSCOPE_PROFILE_TEMPORAL, since(JITSCOPE_PROFDATA_TRACES_VERSION),
         "temporal traces are lost"},
        {flags & (JITSCOPE_PROFILE_ENTRY_FIRST | JITSCOPE_PROFILE_BYTE_COVERAGE),
         since(JITSCOPE_PROFDATA_LOGICAL_COUNTERS_VERSION), "its readers do not know this instrumentation"},
        {flags & JITSCOPE_PROFILE_LOOP_ENTRIES, since(JITSCOPE_PROFDATA_VTABLES_VERSION),
         "its readers do not know loop-entry counters"},
    };
    memcpy(needs_out, needs, sizeof needs);
}

static bool is_unmet(const struct need *need, unsigned version) {
    return need->present && !holds(need->versions, version);
}

const char *jitscope_version_loss(const struct jitscope_profile *profile, unsigned version) {
    struct need needs[NEEDS];
    list_needs(profile, needs);
    for (size_t i = 0; i < NEEDS; i++)
        if (is_unmet(&needs[i], version))
            return needs[i].otherwise;
    return NULL;
}

int jitscope_version_choose(const struct jitscope_profile *profile,
                            const struct jitscope_profile_write_options *options,
                            struct jitscope_error *error, struct jitscope_version_choice *choice_out) {
    unsigned version = 0;
    int result = jitscope_version_requested(options, error, &version);
    if (result < 0)
        return result;
    struct need needs[NEEDS];
    list_needs(profile, needs);
    if (!version)
        version = oldest_fitting(profile, &profile->snapshot.evidence, needs);
    for (size_t i = 0; i < NEEDS; i++)
        if (is_unmet(&needs[i], version))
            jitscope_profile_warn(profile, "indexed version %u changes the profile's meaning: %s", version,
                                  needs[i].otherwise);
    /* In an older file, clang 22 looks a function up by the whole digest, of which its own runs keep only
     * part. */
    bool may_be_for_clang_22 = profile->traits.maybe_narrow && !options->llvm_release &&
                               holds(profile->traits.hashes, JITSCOPE_PROFDATA_NARROW_HASH_VERSION);
    *choice_out = (struct jitscope_version_choice){
        version, may_be_for_clang_22 && version < JITSCOPE_PROFDATA_NARROW_HASH_VERSION};
    return 0;
}
