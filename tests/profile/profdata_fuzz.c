#include "format/pgo/profdata.h"
#include "profile/round_trip.h"

/* A merge never uses the index of the hash table, so this walks it as a lookup does. */
static void visit_bucket(const struct jitscope_profdata *file, uint64_t name_hash) {
    struct jitscope_profdata_cursor cursor;
    struct jitscope_profdata_item item;
    int result = jitscope_profdata_bucket(file, name_hash, NULL, &cursor);
    while (result == 0 && cursor.left)
        result = jitscope_profdata_read_item(&cursor, NULL, &item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_profdata file;
    if (jitscope_profdata_open(data, size, NULL, &file) < 0)
        return 0;
    for (uint64_t bucket = 0; bucket < file.bucket_count; bucket++)
        visit_bucket(&file, bucket);
    check_round_trip(data, size);
    return 0;
}
