#include "cli/profdata/phrases.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/text.h"
#include "format/pgo/profraw_layout.h"

#define MALFORMED "malformed instrumentation profile data"
#define UNRECOGNIZED "unrecognized instrumentation profile encoding format"
#define BAD_HEADER "invalid instrumentation profile data (file header is corrupt)"
#define UNSUPPORTED "unsupported instrumentation profile format version"
#define VERSION_MISMATCH "raw profile version mismatch"

/* LLVM gives the first half on one thread, and the second on several. */
#define MIXED_KINDS "Merge IR generated profile with Clang generated profile. (" UNSUPPORTED ")"

/* The first row with a failure's errno and the start of its cause applies. */
static const struct {
    int number;
    const char *cause, *phrase;
} phrases[] = {
    {EBADMSG, "expected a raw, indexed or text profile", UNRECOGNIZED},
    {EBADMSG, "this is UTF-16", UNRECOGNIZED},
    {EBADMSG, "expected UTF-8 text", UNRECOGNIZED},
    {EBADMSG, "expected another raw profile", "invalid instrumentation profile data (bad magic)"},
    {EBADMSG, "expected hash type", "unsupported instrumentation profile hash type"},
    {EBADMSG, "expected a flag", BAD_HEADER},
    {EBADMSG, "truncated: the file ends inside a header", BAD_HEADER},
    {EBADMSG, "truncated or damaged: the header declares", BAD_HEADER},
    {EBADMSG, "truncated", "truncated profile data"},
    {EBADMSG, "the compressed names are damaged", "failed to uncompress data (zlib)"},
    {EBADMSG, "expected a function's hash", MALFORMED ": function hash is not a valid integer"},
    {EBADMSG, "expected a counter", MALFORMED ": count is invalid"},
    {EBADMSG, "expected the number of bitmap bytes",
     MALFORMED ": number of bitmap bytes is not a valid integer"},
    {EBADMSG, "expected a bitmap byte", MALFORMED ": bitmap byte is not a valid integer"},
    {EBADMSG, "", MALFORMED},
    {ENOTSUP, "unknown", UNSUPPORTED},
    {ENOTSUP, "this is", UNRECOGNIZED},
    {EINVAL, "its IR instrumentation", MIXED_KINDS},
    {EINVAL, "its frontend instrumentation", MIXED_KINDS},
    {EINVAL, "its ", UNSUPPORTED},
    {ESRCH, "it holds only counters", "debug info/binary for correlation is required"},
    {ESRCH, "", "unable to correlate profile"},
};

/* Passes over "WORD NUMBER: ". */
static const char *after_place(const char *text, const char *word) {
    const char *colon = jitscope_text_starts_with(text, word) ? strstr(text, ": ") : NULL;
    return colon ? colon + strlen(": ") : text;
}

/* This phrase has numbers in it. */
static bool word_raw_version(const char *cause, struct jitscope_error *phrase) {
    static const char start[] = "unknown raw profile version ";
    if (!jitscope_text_starts_with(cause, start))
        return false;
    const char *digits = cause + strlen(start);
    jitscope_error_set(
        phrase, 0, VERSION_MISMATCH ": Profile uses raw profile format version = %.*s; expected version = %d",
        (int)strspn(digits, "0123456789"), digits, JITSCOPE_PROFRAW_NEWEST_VERSION);
    return true;
}

static bool choose_phrase(int result, const char *cause, struct jitscope_error *phrase) {
    if (word_raw_version(cause, phrase))
        return true;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(phrases); i++) {
        if (result == -phrases[i].number && jitscope_text_starts_with(cause, phrases[i].cause)) {
            jitscope_error_set(phrase, 0, "%s", phrases[i].phrase);
            return true;
        }
    }
    return false;
}

void jitscope_phrases_insert(struct jitscope_error *error, int result, const char *path) {
    const struct jitscope_error original = *error;
    if (!jitscope_text_starts_with(original.message, path) ||
        !jitscope_text_starts_with(original.message + strlen(path), ": "))
        return;
    const char *details = original.message + strlen(path) + strlen(": ");
    struct jitscope_error phrase;
    if (choose_phrase(result, after_place(after_place(details, "offset "), "line "), &phrase))
        jitscope_error_set(error, result, "%s: %s: %s", path, phrase.message, details);
}

const char *jitscope_phrases_advice(const char *message) {
    /* Each is given once in a process, which has one standard error. */
    static struct {
        const char *phrase, *advice;
        atomic_bool given;
    } notes[] = {
        {UNRECOGNIZED, .advice = "Perhaps you forgot to use the --sample or --memory option?"},
        {VERSION_MISMATCH, .advice =
                               "PLEASE update this tool to version in the raw profile, or regenerate raw "
                               "profile with expected version."},
        {"(counter mismatch)",
         .advice = "Make sure that all profile data to be merged is generated from the same binary."},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(notes); i++)
        if (strstr(message, notes[i].phrase))
            return atomic_exchange(&notes[i].given, true) ? NULL : notes[i].advice;
    return NULL;
}
