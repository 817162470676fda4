/* The frame of the two binary formats: the magic number and, in the extended one, the table of sections. */
#ifndef JITSCOPE_PGO_SAMPLE_SECTIONS_H
#define JITSCOPE_PGO_SAMPLE_SECTIONS_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"
#include "pgo/sample/write.h"

enum jitscope_sample_section_type {
    JITSCOPE_SAMPLE_SUMMARY = 1,
    JITSCOPE_SAMPLE_NAMES,
    JITSCOPE_SAMPLE_SYMBOLS,
    JITSCOPE_SAMPLE_OFFSETS,
    JITSCOPE_SAMPLE_METADATA,
    JITSCOPE_SAMPLE_CONTEXTS,
    JITSCOPE_SAMPLE_FUNCTIONS = 32,
};

/* Flags of any section, */
enum { JITSCOPE_SAMPLE_COMPRESSED = 1, JITSCOPE_SAMPLE_FLAT = 2 };

/* and of each type. */
enum {
    JITSCOPE_SAMPLE_SUMMARY_PARTIAL = 1,
    JITSCOPE_SAMPLE_SUMMARY_CONTEXTS = 2,
    JITSCOPE_SAMPLE_SUMMARY_FLOW_SENSITIVE = 4,
    JITSCOPE_SAMPLE_SUMMARY_PREINLINED = 16,
    JITSCOPE_SAMPLE_SUMMARY_VTABLES = 32,
    JITSCOPE_SAMPLE_NAMES_HASHED = 1,
    JITSCOPE_SAMPLE_NAMES_FIXED_SIZE = 2,
    JITSCOPE_SAMPLE_NAMES_UNIQUE = 4,
    JITSCOPE_SAMPLE_OFFSETS_ORDERED = 1,
    JITSCOPE_SAMPLE_METADATA_PROBES = 1,
    JITSCOPE_SAMPLE_METADATA_ATTRIBUTES = 2,
};

/* As the table has it. */
struct jitscope_sample_section {
    uint64_t type;
    uint32_t flags, type_flags;
    uint64_t offset, size;
};

/* Zero it to start, and free its items. */
struct jitscope_sample_header {
    bool is_extended;
    JITSCOPE_ARRAY(struct jitscope_sample_section) sections; /* in the order in which they are to be read */
};

bool jitscope_sample_is_binary(struct jitscope_reader file);

/* Leaves such a file after its header. Every section lies within it. Returns 0 or -EBADMSG. */
int jitscope_sample_header_read(struct jitscope_reader *file, struct jitscope_error *error,
                                struct jitscope_sample_header *header);
void jitscope_sample_header_write(const struct jitscope_sample_header *header,
                                  struct jitscope_buffer *output);

/* The sections of an extended file that is about to be written, with their flags. */
struct jitscope_sample_header
jitscope_sample_header_plan(const struct jitscope_sample_traits *traits,
                            const struct jitscope_sample_binary_options *options, bool has_unique_names);

/* Gives a section's contents, which lie in `room` if they were compressed. Returns 0 or -EBADMSG. */
int jitscope_sample_section_open(struct jitscope_reader file, const struct jitscope_sample_section *section,
                                 struct jitscope_buffer *room, struct jitscope_error *error,
                                 struct jitscope_reader *contents_out);

/* Ends a section whose contents are the end of `output`, from its offset on. Compresses them if its flags say
 * so, and sets its size. */
void jitscope_sample_section_close(struct jitscope_sample_section *section, struct jitscope_buffer *output);

#endif
