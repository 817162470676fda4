/* Sample profiles (AutoFDO and CSSPGO), as `clang -fprofile-sample-use` takes them. This layer is for our own
 * programs: it ends the process when memory runs out.
 *
 * A profile is a tree. Each function has counts at places in its body, and the functions that were inlined
 * into it. Both are sorted arrays, so adding one profile to another (merge.h) is a walk along both, in which
 * whatever is new moves over without a copy. Profiles that are to meet share one table of names.
 *
 * builder.h makes a profile, and read.h makes one from a file. reshape.h and rename.h change it. arrange.h
 * puts it in the order that people and files want, for write.h. docs/formats/sample-profiles.md has the
 * formats. */
#ifndef JITSCOPE_PGO_SAMPLE_PROFILE_H
#define JITSCOPE_PGO_SAMPLE_PROFILE_H

#include "base/buffer.h"
#include "base/strings.h"
#include "base/table.h"

enum {
    JITSCOPE_SAMPLE_MAX_LINE = 0xffff, /* compilers keep 16 bits of a line's offset */
    JITSCOPE_SAMPLE_MAX_DEPTH = 1000,  /* of inlining, and of a context */
};

/* -funique-internal-linkage-names adds this, and a hash of the file's name, to a static function's. */
#define JITSCOPE_SAMPLE_UNIQUE_SUFFIX ".__uniq."

struct jitscope_sample_place {
    uint32_t line; /* from the function's first; in a profile of probes, the probe's number */
    uint32_t discriminator;
};

enum jitscope_sample_count_kind {
    JITSCOPE_SAMPLE_LINE,   /* how often the place ran */
    JITSCOPE_SAMPLE_TARGET, /* how often it called `name`; such a place has a count of the first kind too */
    JITSCOPE_SAMPLE_VTABLE, /* how often it loaded from the vtable `name` */
};

struct jitscope_sample_count {
    struct jitscope_sample_place place;
    enum jitscope_sample_count_kind kind;
    uint32_t name;
    uint64_t samples;
};

/* As files have them. */
enum { JITSCOPE_SAMPLE_SHOULD_INLINE = 2, JITSCOPE_SAMPLE_COPIED_TO_BASE = 4 };

/* What went wrong in adding up a function or its inlinees. */
enum { JITSCOPE_SAMPLE_OVERFLOWED = 1, JITSCOPE_SAMPLE_MISMATCHED = 2 };

struct jitscope_sample_function {
    union {
        struct jitscope_sample_place place; /* of an inlinee's call */
        struct {
            uint32_t callers; /* of an outermost function: their number, or 0 for none */
            uint32_t unused;  /* so that an initialiser zeroes all of the union */
        };
    };
    uint32_t name;
    uint16_t attributes, troubles;
    uint64_t total;    /* with its inlinees */
    uint64_t head;     /* calls of an outermost function */
    uint64_t checksum; /* of the control flow, in a profile of probes; 0 if unknown */
    uint32_t count_count, inlinee_count;
    struct jitscope_sample_count *counts;      /* by place, kind and name */
    struct jitscope_sample_function *inlinees; /* by place and name */
};

/* A caller in a context-sensitive profile. */
struct jitscope_sample_frame {
    uint32_t name;
    struct jitscope_sample_place place;
};

/* A run of callers, outermost first. */
struct jitscope_sample_callers {
    const struct jitscope_sample_frame *frames;
    size_t count;
};

/* Numbers for names and for runs of callers, from 1. Zero it to start. */
struct jitscope_sample_names {
    struct jitscope_strings texts, callers;
};

struct jitscope_sample_traits {
    bool has_contexts;   /* a function has an entry for each run of callers */
    bool has_probes;     /* places are pseudo-probes, not lines */
    bool flow_sensitive; /* discriminators have bits from the code generator's passes */
    bool preinlined;     /* attributes say what to inline */
    bool hashed_names;   /* each name is its MD5 hash, in decimal */
    bool unique_names;   /* hashed names had the suffix of -funique-internal-linkage-names */
};

/* Set `names` and zero the rest to start. */
struct jitscope_sample_profile {
    struct jitscope_sample_names *names;  /* borrowed */
    struct jitscope_sample_function root; /* its inlinees are the outermost functions */
    struct jitscope_sample_traits traits;
    struct jitscope_strings symbols; /* of the whole binary, so that a compiler can tell cold from new */
};

void jitscope_sample_names_free(struct jitscope_sample_names *names);
void jitscope_sample_profile_free(struct jitscope_sample_profile *profile);
void jitscope_sample_function_free(struct jitscope_sample_function *function);

uint32_t jitscope_sample_name_add(struct jitscope_sample_names *names, const char *text, size_t size);
uint32_t jitscope_sample_name_add_hash(struct jitscope_sample_names *names, uint64_t hash);

static inline const struct jitscope_string *jitscope_sample_name(const struct jitscope_sample_names *names,
                                                                 uint32_t number) {
    return &names->texts.list.items[number - 1];
}

/* Returns an array to be freed, which is 1 at the number of each name that the profile uses. */
uint32_t *jitscope_sample_names_in_use(const struct jitscope_sample_profile *profile, bool with_vtables);

uint32_t jitscope_sample_callers_add(struct jitscope_sample_names *names,
                                     struct jitscope_sample_callers callers);
struct jitscope_sample_callers jitscope_sample_callers_of(const struct jitscope_sample_names *names,
                                                          const struct jitscope_sample_function *outermost);

/* These append text as files have it: "3" or "3.1", and "main:3 @ parse:1.2 @ next". */
void jitscope_sample_spell_place(struct jitscope_buffer *text, struct jitscope_sample_place place);
void jitscope_sample_spell_context(struct jitscope_buffer *text, const struct jitscope_sample_names *names,
                                   const struct jitscope_sample_function *outermost);

/* The last of those in a buffer that is emptied first, with a NUL. */
const char *jitscope_sample_context_text(struct jitscope_buffer *text,
                                         const struct jitscope_sample_names *names,
                                         const struct jitscope_sample_function *outermost);

static inline uint64_t jitscope_sample_place_key(struct jitscope_sample_place place) {
    return jitscope_table_pair(place.line, place.discriminator);
}

static inline int jitscope_sample_place_compare(struct jitscope_sample_place a,
                                                struct jitscope_sample_place b) {
    return JITSCOPE_COMPARE(jitscope_sample_place_key(a), jitscope_sample_place_key(b));
}

/* The orders of a function's two arrays. */
static inline int jitscope_sample_count_compare(const struct jitscope_sample_count *a,
                                                const struct jitscope_sample_count *b) {
    int order = jitscope_sample_place_compare(a->place, b->place);
    return order ? order
                 : JITSCOPE_COMPARE(jitscope_table_pair(a->kind, a->name),
                                    jitscope_table_pair(b->kind, b->name));
}

static inline int jitscope_sample_function_compare(const struct jitscope_sample_function *a,
                                                   const struct jitscope_sample_function *b) {
    int order = jitscope_sample_place_compare(a->place, b->place);
    return order ? order : JITSCOPE_COMPARE(a->name, b->name);
}

/* Returns the inlinee with the place and name of `key`, or NULL. Not for an arranged profile. */
struct jitscope_sample_function *
jitscope_sample_function_find(const struct jitscope_sample_function *function,
                              const struct jitscope_sample_function *key);

struct jitscope_sample_function
jitscope_sample_function_copy(const struct jitscope_sample_function *function);

size_t jitscope_sample_function_lines(const struct jitscope_sample_function *function);

/* How often it was entered, as compilers estimate it: from its first place. */
uint64_t jitscope_sample_function_entries(const struct jitscope_sample_function *function);

/* The same for an outermost function, whose own count of calls is exact where there are contexts. */
static inline uint64_t jitscope_sample_profile_entries(const struct jitscope_sample_profile *profile,
                                                       const struct jitscope_sample_function *function) {
    return profile->traits.has_contexts && function->head ? function->head
                                                          : jitscope_sample_function_entries(function);
}

#endif
