/* The public calls that add to a profile. They tell an input's format, and pass it to that reader. */
#include <elf.h>
#include <errno.h>

#include "base/file.h"
#include "base/sized.h"
#include "format/pgo/foreign.h"
#include "format/pgo/lightweight.h"
#include "format/pgo/live_profile.h"
#include "pgo/profile/log.h"
#include "pgo/profile/readers.h"

/* Returns what to tell the owner of a file that is something else, or NULL. */
static const char *foreign_format(struct jitscope_reader file) {
#define SAMPLE "a sample profile; give --sample"
#define MEMPROF "a MemProf profile; use llvm-profdata for it"
    static const struct {
        size_t offset;
        const char *magic, *what;
    } formats[] = {
        {JITSCOPE_SAMPLE_PROFILE_MAGIC_OFFSET, JITSCOPE_SAMPLE_PROFILE_MAGIC, SAMPLE},
        {0, JITSCOPE_GCOV_MAGIC "*704", SAMPLE},
        {0, JITSCOPE_MEMPROF_MAGIC, MEMPROF},
        {0, "---", MEMPROF},
        {0, JITSCOPE_CONTEXTUAL_PROFILE_MAGIC, "a contextual profile; use llvm-ctxprof-util for it"},
        {0, JITSCOPE_GCOV_MAGIC, "GCC's gcov data, not an LLVM profile"},
        {0, ELFMAG, "an ELF file, not a profile; name a binary with --binary-file or --debug-info"},
        {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(formats); i++) {
        size_t size = strlen(formats[i].magic);
        if (file.size >= formats[i].offset + size &&
            memcmp(file.data + formats[i].offset, formats[i].magic, size) == 0)
            return formats[i].what;
    }
    return NULL;
}

/* Bytes that could not begin a text file, in any encoding that has a byte-order mark. */
static bool starts_as_binary(struct jitscope_reader file) {
    enum { UTF16_MARK = 0xfeff, SWAPPED_UTF16_MARK = 0xfffe, FIRST_UTF8_LEAD = 0xc2 };
    struct jitscope_reader start = file;
    uint16_t mark = jitscope_reader_u16(&start);
    if (mark == UTF16_MARK || mark == SWAPPED_UTF16_MARK)
        return false;
    uint8_t first = file.data[0];
    return first < '\t' || first == UINT8_MAX || (first > '~' && first < FIRST_UTF8_LEAD);
}

static int add_any(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct jitscope_reader start = file;
    if (file.size == 0) {
        jitscope_profile_warn(input->profile, "%s is empty: its program may have ended before writing it",
                              input->label);
        return 0;
    }
    if (jitscope_profraw_is_next(file))
        return jitscope_input_add_raw(input, file);
    if (jitscope_reader_u64(&start) == JITSCOPE_PROFDATA_MAGIC)
        return jitscope_input_add_indexed(input, file);
    if (jitscope_live_recognise(file.data, file.size))
        return jitscope_input_add_live(input, file);
    if (jitscope_lightweight_is_map(file.data, file.size))
        return jitscope_input_add_map(input, file);
    if (jitscope_lightweight_is_dump(file.data, file.size))
        return jitscope_input_add_dump(input, file);
    /* A text profile may begin with any name, so the others are recognised only once it is not one. */
    int result = jitscope_input_add_text(input, file);
    if (result != -EBADMSG)
        return result;
    const char *foreign = foreign_format(file);
    if (foreign)
        return jitscope_error_set(&input->error, -ENOTSUP, "this is %s", foreign);
    if (starts_as_binary(file))
        return jitscope_profrecord_fail(&input->error, 0, "expected a raw, indexed or text profile");
    return result;
}

static int check_weight(struct jitscope_profile_input *input) {
    return input->weight ? 0 : jitscope_error_set(&input->error, -EINVAL, "a weight must be at least 1");
}

static int finish(struct jitscope_profile_input *input, int result) {
    if (result < 0)
        jitscope_error_prefix(&input->error, result, input->label);
    return jitscope_profile_report(&input->profile->options, result, &input->error);
}

int jitscope_profile_add_bytes(struct jitscope_profile *profile, const void *bytes, size_t size,
                               const char *label, uint64_t weight) {
    struct jitscope_profile_input input = {
        .profile = profile, .label = label ? label : "a profile in memory", .weight = weight};
    int result = check_weight(&input);
    if (result == 0)
        result = add_any(&input, jitscope_reader_over(bytes, size));
    return finish(&input, result);
}

int jitscope_profile_add_file(struct jitscope_profile *profile, const char *path, uint64_t weight) {
    struct jitscope_error error;
    struct jitscope_input file;
    int result = jitscope_input_open(path, &error, &file);
    if (result < 0)
        return jitscope_profile_report(&profile->options, result, &error);
    result = jitscope_profile_add_bytes(profile, file.data, file.size, path, weight);
    jitscope_input_close(&file);
    return result;
}

static int add_record(struct jitscope_profile_input *input, struct jitscope_profrecord *draft,
                      uint64_t flags) {
    const struct jitscope_profile_record *record = &draft->record;
    if (!record->name || !*record->name || !record->counter_count ||
        (flags & ~(uint64_t)JITSCOPE_PROFILE_ALL_FLAGS))
        return jitscope_error_set(&input->error, -EINVAL, "it needs a name, a counter and known flags");
    draft->name_size = strlen(record->name);
    struct jitscope_evidence evidence = {0};
    jitscope_evidence_add(&evidence, record->name, draft->name_size, record->hash, record->bitmap_size);
    struct jitscope_traits traits = jitscope_traits_of(JITSCOPE_SOURCE_UNVERSIONED, 0, flags, &evidence);
    int result = jitscope_input_admit(input, &traits);
    return result < 0 ? result : jitscope_input_add_draft(input, draft, 0);
}

int jitscope_profile_add_record(struct jitscope_profile *profile,
                                const struct jitscope_profile_record *record, uint64_t flags,
                                uint64_t weight) {
    struct jitscope_profile_input input = {
        .profile = profile, .label = "a record in memory", .weight = weight};
    struct jitscope_profrecord draft = {0};
    int result = jitscope_sized_copy(&draft.record, sizeof draft.record, record, &input.error);
    if (result == 0)
        result = check_weight(&input);
    return finish(&input, result < 0 ? result : add_record(&input, &draft, flags));
}
