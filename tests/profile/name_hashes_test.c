/* Hashing many names at once gives what libmd gives for each. */
#include <stdlib.h>

#include "pgo/profile/names.h"
#include "support/unit.h"

/* Every name has an allocation of its own size, so that ASan sees a read past its end. */
static void check_names(size_t count, size_t (*size_of)(size_t index)) {
    struct jitscope_hashed_name *names = calloc(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        char *text = malloc(size_of(i));
        for (size_t j = 0; j < size_of(i); j++)
            text[j] = (char)(31 * i + 7 * j);
        names[i] = (struct jitscope_hashed_name){.text = text, .size = size_of(i)};
    }
    jitscope_names_hash(names, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(names[i].hash, jitscope_name_hashed(names[i].text, names[i].size).hash);
        free((void *)names[i].text);
    }
    assert_int_equal(names[count].hash, 0);
    free(names);
}

static size_t rising(size_t index) {
    return index;
}

static size_t uneven(size_t index) {
    return index % 11 == 3 ? 5000 + index : index * 37 % 130;
}

static void every_length_is_padded_right(void **state) {
    (void)state;
    check_names(300, rising);
}

static void any_number_of_names_is_hashed(void **state) {
    (void)state;
    for (size_t count = 0; count < 70; count++)
        check_names(count, uneven);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_length_is_padded_right),
                                       cmocka_unit_test(any_number_of_names_is_hashed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
