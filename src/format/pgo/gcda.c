#include "format/pgo/gcda.h"

#include "base/array.h"

#define MAGIC UINT32_C(0x67636461)
#define FUNCTION_TAG UINT32_C(0x01000000)
#define ARCS_TAG UINT32_C(0x01a10000)
#define OBJECT_SUMMARY_TAG UINT32_C(0xa1000000)
#define PROGRAM_SUMMARY_TAG UINT32_C(0xa3000000)

enum { GRAPH_CHECKSUM_RELEASE = 47, OBJECT_SUMMARY_RELEASE = 90 };
enum { HEADER_WORDS = 3, RECORD_HEAD_WORDS = 2, WORD_BITS = 32 };

static void add_record(struct jitscope_gcda *file, uint32_t tag, const uint32_t *words, uint32_t count) {
    jitscope_buffer_u32(&file->bytes, tag);
    jitscope_buffer_u32(&file->bytes, count);
    jitscope_buffer_bytes(&file->bytes, words, count * sizeof *words);
}

/* A version is four characters: "408*" for GCC 4.8, and "B11*" for 11.1. */
void jitscope_gcda_start(struct jitscope_gcda *file, uint32_t version, uint32_t stamp) {
    uint8_t first = version >> 24, second = version >> 16, third = version >> 8;
    unsigned major = first >= 'A' ? (first - 'A') * 10 + (second - '0') : first - '0';
    file->release = major * 10 + (third - '0');
    jitscope_buffer_bytes(&file->bytes, (uint32_t[HEADER_WORDS]){MAGIC, version, stamp},
                          HEADER_WORDS * sizeof(uint32_t));
}

void jitscope_gcda_add_function(struct jitscope_gcda *file, uint32_t id, uint32_t checksum,
                                uint32_t graph_checksum) {
    uint32_t words[] = {id, checksum, graph_checksum};
    add_record(file, FUNCTION_TAG, words,
               JITSCOPE_COUNT_OF(words) - (file->release < GRAPH_CHECKSUM_RELEASE));
}

/* The low word comes first on every machine. */
void jitscope_gcda_add_arcs(struct jitscope_gcda *file, const uint64_t *counts, uint32_t count) {
    jitscope_buffer_u32(&file->bytes, ARCS_TAG);
    jitscope_buffer_u32(&file->bytes, 2 * count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value = counts[i];
        jitscope_buffer_u32(&file->bytes, value);
        jitscope_buffer_u32(&file->bytes, value >> WORD_BITS);
    }
}

void jitscope_gcda_add_summary(struct jitscope_gcda *file) {
    static const uint32_t of_object[] = {1, 0}, of_program[] = {0, 0, 1};
    if (file->release >= OBJECT_SUMMARY_RELEASE)
        add_record(file, OBJECT_SUMMARY_TAG, of_object, JITSCOPE_COUNT_OF(of_object));
    else
        add_record(file, PROGRAM_SUMMARY_TAG, of_program, JITSCOPE_COUNT_OF(of_program));
}

void jitscope_gcda_finish(struct jitscope_gcda *file) {
    add_record(file, 0, NULL, 0);
}

/* ---- Merging ----
 *
 * Only the new file's own lengths are followed, so nothing in the old one can lead astray.
 */

static uint32_t word_at(const uint8_t *bytes, size_t index) {
    uint32_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

static bool same_layout(const uint32_t *words, const uint8_t *old, size_t count) {
    bool is_same = memcmp(words, old, HEADER_WORDS * sizeof *words) == 0;
    for (size_t at = HEADER_WORDS; at < count && is_same; at += RECORD_HEAD_WORDS + words[at + 1]) {
        size_t fixed = RECORD_HEAD_WORDS + (words[at] == FUNCTION_TAG ? words[at + 1] : 0);
        is_same = memcmp(words + at, old + at * sizeof *words, fixed * sizeof *words) == 0;
    }
    return is_same;
}

static void add_arcs(uint32_t *words, const uint8_t *old, size_t start, size_t end) {
    for (size_t at = start; at < end; at += 2) {
        uint64_t sum = ((uint64_t)words[at + 1] << WORD_BITS | words[at]) +
                       ((uint64_t)word_at(old, at + 1) << WORD_BITS | word_at(old, at));
        words[at] = sum;
        words[at + 1] = sum >> WORD_BITS;
    }
}

bool jitscope_gcda_merge(struct jitscope_gcda *file, const void *old, size_t size, bool is_new_run) {
    uint32_t *words = (void *)file->bytes.data;
    size_t count = size / sizeof *words;
    if (size != file->bytes.size || !same_layout(words, old, count))
        return false;
    for (size_t at = HEADER_WORDS, end; at < count; at = end) {
        size_t start = at + RECORD_HEAD_WORDS;
        end = start + words[at + 1];
        if (words[at] == ARCS_TAG) {
            add_arcs(words, old, start, end);
        } else if (words[at] == OBJECT_SUMMARY_TAG || words[at] == PROGRAM_SUMMARY_TAG) {
            size_t runs = words[at] == OBJECT_SUMMARY_TAG ? start : end - 1;
            words[runs] = word_at(old, runs) + is_new_run;
        }
    }
    return true;
}
