/* Runs the VMs' readers on memory that was saved from real runtimes, and then damaged. The input's first byte
 * chooses a tape. Each later byte, with those before it, seeds a batch of changes: a tape takes so long to
 * play that one change for each run would try too few. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/must.h"
#include "vm/tape_player.h"

#ifndef TAPE_FOLDER
#define TAPE_FOLDER "tapes"
#endif

enum {
    CHANGES_IN_BATCH = 24,
    MOST_BATCHES = 32,
    ONE_BATCH_FOR_OPENING_IN = 16,
    NEARBY = 16,
    LEAST_NAMED_FRAMES = 20
};

struct tape {
    struct jitscope_buffer bytes;
    tape_entries entries;
    size_t opening_count; /* the entries up to TAPE_OPEN */
};

enum change_kind { SET_BYTE, SET_HALF_WORD, SET_WORD, ADD_TO_HALF_WORD, COPY_WORD, CHANGE_KINDS };

struct undo {
    uint8_t *bytes;
    size_t size;
    uint64_t value;
};

static JITSCOPE_ARRAY(struct tape) tapes;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void load_tape(const char *path) {
    struct tape tape = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    jitscope_must_succeed(jitscope_file_read_all(fd, &tape.bytes));
    close(fd);
    for (size_t at = 0; at < tape.bytes.size;) {
        struct tape_entry *entry = (struct tape_entry *)(tape.bytes.data + at);
        JITSCOPE_MUST_APPEND(&tape.entries, entry);
        if (entry->kind == TAPE_OPEN)
            tape.opening_count = tape.entries.count;
        at += sizeof *entry + entry->size + tape_padding(entry->size);
    }
    JITSCOPE_MUST_APPEND(&tapes, tape);
    if (tape_play(&tape.entries) < LEAST_NAMED_FRAMES) {
        fprintf(stderr, "%s names too few frames as it is\n", path);
        abort();
    }
}

static void load_tapes(void) {
    glob_t found;
    if (glob(TAPE_FOLDER "/*.tape", 0, NULL, &found) != 0)
        abort();
    for (size_t i = 0; i < found.gl_pathc; i++)
        load_tape(found.gl_pathv[i]);
    globfree(&found);
}

/* Up to a word of what the process could have written. */
static struct undo find_place(const struct tape *tape, size_t index, size_t offset, size_t size) {
    struct tape_entry *entry = tape->entries.items[index % tape->entries.count];
    struct undo place = {.bytes = (uint8_t *)(entry + 1)};
    if (entry->size < size || entry->kind == TAPE_OPEN || entry->kind == TAPE_ANSWER)
        return place;
    place.bytes += offset % (entry->size / size) * size;
    place.size = size;
    memcpy(&place.value, place.bytes, size);
    return place;
}

static uint64_t next_random(uint64_t *state) {
    return jitscope_hash_u64(++*state);
}

/* A word that is copied from nearby makes a pointer lead in a circle, or to an object of another type. */
static struct undo change(const struct tape *tape, size_t index, uint64_t *random) {
    static const size_t sizes[] = {[SET_BYTE] = 1,
                                   [SET_HALF_WORD] = sizeof(uint32_t),
                                   [SET_WORD] = sizeof(uint64_t),
                                   [ADD_TO_HALF_WORD] = sizeof(uint32_t),
                                   [COPY_WORD] = sizeof(uint64_t)};
    enum change_kind kind = next_random(random) % CHANGE_KINDS;
    struct undo place = find_place(tape, index, next_random(random), sizes[kind]);
    uint64_t value = next_random(random), shift = next_random(random) % (CHAR_BIT * sizes[kind]);
    if (kind == ADD_TO_HALF_WORD)
        value = place.value + (uint64_t)(int8_t)value;
    else if (kind == COPY_WORD)
        value = find_place(tape, index + value % NEARBY - NEARBY / 2, next_random(random), sizes[kind]).value;
    else
        value = value % 2 ? ~(value >> shift) : value >> shift << (next_random(random) % 2 ? shift : 0);
    memcpy(place.bytes, &value, place.size);
    return place;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (tapes.count == 0)
        load_tapes();
    if (size == 0)
        return 0;
    const struct tape *tape = &tapes.items[data[0] % tapes.count];
    struct undo undos[MOST_BATCHES * CHANGES_IN_BATCH];
    size_t count = 0;
    for (size_t batch = 1; batch < size && batch <= MOST_BATCHES; batch++) {
        uint64_t random = jitscope_hash_bytes(data, batch + 1);
        bool is_for_opening = data[batch] % ONE_BATCH_FOR_OPENING_IN == 1;
        size_t first = is_for_opening ? 0 : tape->opening_count;
        size_t end = is_for_opening ? tape->opening_count : tape->entries.count;
        for (size_t i = 0; i < (is_for_opening ? 2 : CHANGES_IN_BATCH); i++)
            undos[count++] = change(tape, first + next_random(&random) % (end - first), &random);
    }
    tape_play(&tape->entries);
    while (count-- > 0)
        memcpy(undos[count].bytes, &undos[count].value, undos[count].size);
    return 0;
}
