/* What an input's counters mean, which decides what it can be mixed with and which indexed versions can hold
 * it.
 */
#ifndef JITSCOPE_PGO_PROFILE_TRAITS_H
#define JITSCOPE_PGO_PROFILE_TRAITS_H

#include "format/pgo/profdata.h"

enum jitscope_profile_source { JITSCOPE_SOURCE_RAW, JITSCOPE_SOURCE_INDEXED, JITSCOPE_SOURCE_UNVERSIONED };

/* Whole digests have their top bits clear by chance, all of this many, once in 16 million inputs. */
enum { JITSCOPE_CONCLUSIVE_DIGESTS = 6 };

/* What an input's records reveal about the compiler. Zero it to start. */
struct jitscope_evidence {
    bool ir; /* if known beforehand, saves looking at hashes that no version changes */
    size_t records;
    /* Hashes that clang made with MD5, which LLVM 22 cuts to 60 bits. Functions of one shape share a hash, so
     * only different ones are evidence. */
    uint64_t digests[JITSCOPE_CONCLUSIVE_DIGESTS];
    size_t digest_count;
    bool wide_digests;
    bool hash_variants; /* an indexed file was written without knowing whether they were cut */
    bool bitmaps;
};

struct jitscope_version_range {
    unsigned low, high; /* empty if low > high */
};

struct jitscope_traits {
    unsigned flags;       /* of the inputs that have records */
    unsigned empty_flags; /* of the others, which mix with anything */
    bool has_records;
    /* The indexed versions under which a compiler reads frontend hashes, and MC/DC bitmaps, as they were
     * meant. */
    struct jitscope_version_range hashes, bitmaps;
    bool maybe_narrow;     /* too few digests were seen to tell whether they were cut */
    bool from_old_llvm;    /* a release that may not read binary ids */
    unsigned last_version; /* of the format of the last input */
};

/* Whether clang made the hash with MD5, and may have cut it. */
bool jitscope_record_may_be_narrow(const struct jitscope_profile_record *record);

void jitscope_evidence_add(struct jitscope_evidence *evidence, const char *name, size_t name_size,
                           uint64_t hash, size_t bitmap_size);

/* Those of no input at all. */
struct jitscope_traits jitscope_traits_none(void);
struct jitscope_traits jitscope_traits_of(enum jitscope_profile_source source, unsigned version,
                                          unsigned flags, const struct jitscope_evidence *evidence);

/* Returns -EINVAL, changing nothing, if the two cannot be mixed. `earlier` names where `traits` came from. */
int jitscope_traits_combine(struct jitscope_traits *traits, const struct jitscope_traits *added,
                            const char *earlier, struct jitscope_error *error);

unsigned jitscope_traits_flags(const struct jitscope_traits *traits);

#endif
