#include "profile/round_trip.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "jitscope/profile.h"

/* The third copy of an indexed file is the first to be compared with a blank. */
enum { NEWEST_VERSION = 14, COPIES = 3 };
enum { MOST_GROWTH = 16, SMALLEST_OUTPUT = 2048 };

struct file {
    void *bytes;
    size_t size;
};

static void require(bool condition) {
    if (!condition)
        abort();
}

static int rewrite(struct file input, int times, unsigned flags, struct file *output) {
    const struct jitscope_profile_write_options options = {.struct_size = sizeof options,
                                                           .flags =
                                                               flags | JITSCOPE_PROFILE_WRITE_VTABLE_NAMES,
                                                           .indexed_version = NEWEST_VERSION};
    struct jitscope_profile *profile;
    require(jitscope_profile_create(NULL, &profile) == 0);
    int result = 0;
    for (int weight = 1; result == 0 && weight <= times; weight++)
        result = jitscope_profile_add_bytes(profile, input.bytes, input.size, "input", weight);
    const struct jitscope_profile_record *const *records;
    size_t count;
    require(jitscope_profile_list(profile, &records, &count) == 0 && (result == 0 || count == 0));
    if (result == 0)
        result = jitscope_profile_write_memory(profile, &options, &output->bytes, &output->size);
    jitscope_profile_destroy(profile);
    return result;
}

void check_round_trip(const uint8_t *data, size_t size) {
    struct file first = {0}, second = {0}, text = {0}, from_text = {0};
    if (rewrite((struct file){(void *)data, size}, COPIES, 0, &first) < 0)
        return;
    if (first.size > MOST_GROWTH * size + SMALLEST_OUTPUT) {
        free(first.bytes); /* thousands of empty sites, which only slow the search */
        return;
    }
    require(rewrite(first, 1, 0, &second) == 0);
    require(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    int result = rewrite(first, 1, JITSCOPE_PROFILE_WRITE_TEXT, &text);
    require(result == -EILSEQ || (result == 0 && rewrite(text, 1, 0, &from_text) == 0));
    free(first.bytes);
    free(second.bytes);
    free(text.bytes);
    free(from_text.bytes);
}
