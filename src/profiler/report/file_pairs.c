#include "profiler/report/file_pairs.h"

#include "base/must.h"
#include "profiler/report/numbering.h"

enum { LONGEST_ENDING = 12 /* in parts of a path */ };

struct file {
    const char *name;
    const char *build_id;
    const struct jitscope_source_file *stamp;
    struct jitscope_source_outline outline;
    struct file *partner;
    bool is_doubtful;
    uint32_t pair;
};

struct pairing {
    JITSCOPE_ARRAY(struct file) files[JITSCOPE_SIDES];
    /* For an old and a new file: how many names no other unpaired file has, and those of them that are the
     * source's own. */
    struct jitscope_table shared_stems, shared_names;
};

static void list_files(struct pairing *pairing, enum jitscope_side side,
                       const struct jitscope_recording *recording, struct jitscope_candidate *candidates) {
    struct jitscope_table numbers = {0};
    for (struct jitscope_candidate *it = candidates; it < candidates + recording->functions.count; it++) {
        it->file = jitscope_number_of(&numbers, (uintptr_t)it->function->file) - 1;
        if (it->file == pairing->files[side].count)
            JITSCOPE_MUST_APPEND(&pairing->files[side], (struct file){.name = it->function->file});
        if (it->build_id)
            pairing->files[side].items[it->file].build_id = it->build_id;
    }
    for (size_t i = 0; i < recording->source_files.count; i++) {
        const struct jitscope_source_file *stamp = &recording->source_files.items[i];
        uint64_t number = jitscope_table_get(&numbers, (uintptr_t)stamp->file);
        struct file *file = number ? &pairing->files[side].items[number - 1] : NULL;
        if (file && !file->stamp) {
            file->stamp = stamp;
            file->outline = jitscope_source_outline_read(stamp->outline, stamp->outline_size);
        }
    }
    jitscope_table_free(&numbers);
}

/* ---- Evidence ---- */

static struct jitscope_table texts_of(const struct jitscope_source_outline *outline) {
    struct jitscope_table texts = {0};
    for (size_t i = 0; i < outline->lines.count; i++)
        if (outline->lines.items[i])
            jitscope_number_of(&texts, outline->lines.items[i]);
    for (size_t i = 0; i < outline->snippets.count; i++)
        if (outline->snippets.items[i].is_whole && outline->snippets.items[i].text)
            jitscope_number_of(&texts, outline->snippets.items[i].text);
    return texts;
}

static bool read_alike(const struct file *old, const struct file *new) {
    struct jitscope_table a = texts_of(&old->outline), b = texts_of(&new->outline);
    size_t common = 0, fewer = JITSCOPE_MIN(a.count, b.count);
    for (size_t i = 0; i < a.capacity; i++)
        common += a.entries[i].value && jitscope_table_get(&b, a.entries[i].key);
    jitscope_table_free(&a);
    jitscope_table_free(&b);
    return 2 * common > fewer;
}

static uint64_t key_of_both(const struct pairing *pairing, const struct file *old, const struct file *new) {
    return jitscope_table_pair((uint32_t)(old - pairing->files[JITSCOPE_OLD].items),
                               (uint32_t)(new - pairing->files[JITSCOPE_NEW].items));
}

static bool are_alike(const struct pairing *pairing, const struct file *old, const struct file *new,
                      uint64_t names_needed) {
    if (old->outline.lines.count && new->outline.lines.count)
        return read_alike(old, new);
    return jitscope_table_get(&pairing->shared_names, key_of_both(pairing, old, new)) >= names_needed;
}

/* One binary does not have a file under two names. */
static bool may_pair(const struct file *old, const struct file *new) {
    return !old->partner && !new->partner &&
           !(old->build_id && new->build_id &&strcmp(old->build_id, new->build_id) == 0);
}

static void count_shared_names(struct pairing *pairing,
                               const struct jitscope_recording *const recordings[JITSCOPE_SIDES],
                               struct jitscope_candidate *const candidates[JITSCOPE_SIDES]) {
    struct jitscope_sole_owners owners = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0; i < recordings[side]->functions.count; i++) {
            struct file *file = &pairing->files[side].items[candidates[side][i].file];
            if (!file->partner && *file->name)
                jitscope_sole_owners_add(&owners, side, (uintptr_t)candidates[side][i].stem, file);
        }
    struct jitscope_table seen = {0};
    for (size_t i = 0; i < recordings[JITSCOPE_OLD]->functions.count; i++) {
        const struct jitscope_candidate *it = &candidates[JITSCOPE_OLD][i];
        const struct file *old = jitscope_sole_owner(&owners, JITSCOPE_OLD, (uintptr_t)it->stem),
                          *new = jitscope_sole_owner(&owners, JITSCOPE_NEW, (uintptr_t)it->stem);
        if (!old || !new || jitscope_table_get(&seen, (uintptr_t)it->stem))
            continue;
        jitscope_add_to_total(&seen, (uintptr_t)it->stem, 1);
        jitscope_add_to_total(&pairing->shared_stems, key_of_both(pairing, old, new), 1);
        if (it->naming != JITSCOPE_ANONYMOUS)
            jitscope_add_to_total(&pairing->shared_names, key_of_both(pairing, old, new), 1);
    }
    jitscope_table_free(&seen);
    jitscope_sole_owners_free(&owners);
}

/* ---- Pairing ---- */

/* Any other key is the number of parts at the end of a path. */
enum { BY_NAME = -1, BY_CONTENTS = 0 };

/* 0 if it has none. */
static uint64_t key_of(const struct file *file, int kind) {
    if (kind == BY_NAME)
        return jitscope_hash_text(file->name) | 1;
    if (kind == BY_CONTENTS)
        return file->stamp ? jitscope_table_pair((uint32_t)file->stamp->size, file->stamp->crc32) : 0;
    const char *start = file->name + strlen(file->name);
    for (; start > file->name && (start[-1] != '/' || --kind > 0); start--)
        continue;
    return *start && kind <= 1 ? jitscope_hash_text(start) | 1 : 0;
}

static void join(struct file *old, struct file *new) {
    old->partner = new;
    new->partner = old;
}

static void pair_by(struct pairing *pairing, int kind) {
    struct jitscope_sole_owners owners = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0; i < pairing->files[side].count; i++) {
            struct file *file = &pairing->files[side].items[i];
            if (!file->partner && key_of(file, kind))
                jitscope_sole_owners_add(&owners, side, key_of(file, kind), file);
        }
    for (size_t i = 0; i < pairing->files[JITSCOPE_OLD].count; i++) {
        struct file *old = &pairing->files[JITSCOPE_OLD].items[i];
        uint64_t key = old->partner ? 0 : key_of(old, kind);
        struct file *new = jitscope_sole_owner(&owners, JITSCOPE_NEW, key);
        if (!new || !jitscope_sole_owner(&owners, JITSCOPE_OLD, key) ||
            (kind != BY_NAME && !may_pair(old, new)))
            continue;
        join(old, new);
        bool is_copy = old->stamp && key_of(old, BY_CONTENTS) == key_of(new, BY_CONTENTS);
        old->is_doubtful = kind != BY_NAME && !is_copy && !are_alike(pairing, old, new, 1);
    }
    jitscope_sole_owners_free(&owners);
}

static void pair_renamed(struct pairing *pairing) {
    const struct jitscope_table *shared = &pairing->shared_stems;
    for (size_t i = 0; i < shared->capacity; i++) {
        if (!shared->entries[i].value)
            continue;
        struct file *old = &pairing->files[JITSCOPE_OLD].items[shared->entries[i].key >> 32],
                    *new = &pairing->files[JITSCOPE_NEW].items[(uint32_t)shared->entries[i].key];
        if (may_pair(old, new) && are_alike(pairing, old, new, 2))
            join(old, new);
    }
}

/* ---- The result ---- */

static void add_to_pair(jitscope_file_pairs *pairs, enum jitscope_side side, struct file *file) {
    if (side == JITSCOPE_NEW && file->partner) {
        file->pair = file->partner->pair;
    } else {
        file->pair = (uint32_t)pairs->count;
        JITSCOPE_MUST_APPEND(pairs, (struct jitscope_file_pair){.is_doubtful = file->is_doubtful});
    }
    struct jitscope_file_pair *pair = &pairs->items[file->pair];
    pair->names[side] = file->name;
    pair->stamps[side] = file->stamp;
    pair->outlines[side] = file->outline;
    if (side == JITSCOPE_OLD || !file->partner || !file->stamp || !file->partner->stamp)
        return;
    bool is_same = key_of(file, BY_CONTENTS) == key_of(file->partner, BY_CONTENTS);
    pair->change = is_same ? JITSCOPE_FILE_SAME : JITSCOPE_FILE_EDITED;
    if (!is_same && file->outline.lines.count && file->partner->outline.lines.count)
        pair->map = jitscope_line_map_make(pair->outlines);
}

jitscope_file_pairs
jitscope_file_pairs_make(const struct jitscope_recording *const recordings[JITSCOPE_SIDES],
                         struct jitscope_candidate *const candidates[JITSCOPE_SIDES]) {
    struct pairing pairing = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        list_files(&pairing, side, recordings[side], candidates[side]);
    pair_by(&pairing, BY_NAME);
    pair_by(&pairing, BY_CONTENTS);
    count_shared_names(&pairing, recordings, candidates);
    for (int parts = LONGEST_ENDING; parts > 0; parts--)
        pair_by(&pairing, parts);
    pair_renamed(&pairing);

    jitscope_file_pairs pairs = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        for (size_t i = 0; i < pairing.files[side].count; i++)
            add_to_pair(&pairs, side, &pairing.files[side].items[i]);
        for (size_t i = 0; i < recordings[side]->functions.count; i++)
            candidates[side][i].file = pairing.files[side].items[candidates[side][i].file].pair;
    }
    free(pairing.files[JITSCOPE_OLD].items);
    free(pairing.files[JITSCOPE_NEW].items);
    jitscope_table_free(&pairing.shared_stems);
    jitscope_table_free(&pairing.shared_names);
    return pairs;
}

void jitscope_file_pairs_free(jitscope_file_pairs *pairs) {
    for (size_t i = 0; i < pairs->count; i++) {
        jitscope_source_outline_free(&pairs->items[i].outlines[JITSCOPE_OLD]);
        jitscope_source_outline_free(&pairs->items[i].outlines[JITSCOPE_NEW]);
        jitscope_line_map_free(&pairs->items[i].map);
    }
    free(pairs->items);
}
