/* LLVM's text profiles. They spell out the names that records hold as hashes, so both directions ask their
 * caller to translate. */
#ifndef JITSCOPE_FORMAT_PGO_PROFTEXT_H
#define JITSCOPE_FORMAT_PGO_PROFTEXT_H

#include "format/pgo/profdata.h"
#include "format/pgo/proflines.h"

#define JITSCOPE_PROFTEXT_UNKNOWN_NAME "** External Symbol **"

/* The lines that may open a file, in the order that LLVM writes them. */
struct jitscope_proftext_flag {
    const char *word;
    unsigned flags;
    const char *comment; /* NULL for none */
};
enum { JITSCOPE_PROFTEXT_FLAGS = 6 };
extern const struct jitscope_proftext_flag jitscope_proftext_flags[JITSCOPE_PROFTEXT_FLAGS];

/* Whether a line is $NUMBER, rightly written or not. Swift's names begin with $ too, and a letter. */
static inline bool jitscope_proftext_opens_bitmap(struct jitscope_profspan line) {
    if (!line.size || line.text[0] != '$')
        return false;
    struct jitscope_profspan rest =
        jitscope_profspan_trim((struct jitscope_profspan){line.text + 1, line.size - 1});
    return rest.size && rest.text[0] >= '0' && rest.text[0] <= '9';
}

/* Each function returns 0, or a negative errno that ends the reading. */
struct jitscope_proftext_visitor {
    void *context;
    int (*name)(void *context, const char *name, size_t size, bool is_vtable, uint64_t *hash_out);
    int (*traces_seen)(void *context, uint64_t count);
    int (*trace)(void *context, const struct jitscope_proftrace *trace);
    int (*record)(void *context, const struct jitscope_profrecord *draft);
};

/* Returns 0, -EBADMSG, -ENOTSUP for a sample profile, -ENOMEM, or what the visitor did. */
int jitscope_proftext_read(const void *bytes, size_t size, const struct jitscope_proftext_visitor *visitor,
                           struct jitscope_error *error, unsigned *flags_out);

struct jitscope_proftext_names {
    void *context;
    const char *(*find)(void *context, uint64_t hash); /* NULL if it is unknown */
};

/* Writes nothing and returns -EILSEQ if a name would not be read back as itself. The stream keeps any error
 * of its own. */
int jitscope_proftext_write(const struct jitscope_profdata_contents *contents,
                            const struct jitscope_proftext_names *names, FILE *stream,
                            struct jitscope_error *error);

/* The same for some records in the caller's order, with flags but no comments above them, and no traces. */
int jitscope_proftext_write_records(unsigned flags, const struct jitscope_profile_record *const *records,
                                    size_t count, const struct jitscope_proftext_names *names, FILE *stream,
                                    struct jitscope_error *error);

/* Whether it is a sample profile, which opens with NAME:TOTAL:HEAD and has no hash after that. */
bool jitscope_proftext_is_of_samples(struct jitscope_proflines lines);

#endif
