#include "profiler/report/match_by_text.h"

#include "base/must.h"

enum { LONGEST_HEAD = 64 /* rows between a function's start and its first unique one */ };

struct subject {
    struct jitscope_candidate *candidate;
    const struct jitscope_line_row *rows; /* of its version */
    struct jitscope_snippet snippet;      /* zero without a column */
    uint32_t start, last;                 /* rows */
    uint32_t core;                        /* the first unique row between those two, or 0 */
    uint32_t destination;                 /* the row that its start is in the other version, or 0 */
};

struct matcher {
    const struct jitscope_file_pair *file;
    const struct jitscope_namesakes *group;
    struct subject *subjects[JITSCOPE_SIDES]; /* as the group's candidates */
};

static uint32_t image_of(const struct subject *subject, uint32_t row) {
    return subject->rows[row].image == JITSCOPE_NONE ? 0 : subject->rows[row].image;
}

/* Many functions begin alike, and such a beginning goes with the body that follows it. */
static uint32_t find_destination(const struct subject *subject, const struct jitscope_line_row *others) {
    uint32_t head = subject->core - subject->start, image = image_of(subject, subject->core);
    bool is_intact = subject->core && head <= LONGEST_HEAD && head < image;
    for (uint32_t i = 0; is_intact && i < head; i++)
        is_intact = subject->rows[subject->start + i].hash == others[image - head + i].hash;
    return is_intact ? image - head : image_of(subject, subject->start);
}

static struct subject describe(const struct jitscope_file_pair *file, enum jitscope_side side,
                               struct jitscope_candidate *candidate) {
    const struct jitscope_function *function = candidate->function;
    struct subject subject = {.candidate = candidate,
                              .rows = file->map.rows[side].items,
                              .start = jitscope_line_map_row(&file->map, side, function->line),
                              .last = jitscope_line_map_row(&file->map, side, candidate->last_line)};
    const struct jitscope_snippet *snippet =
        jitscope_source_outline_snippet(&file->outlines[side], function->line, function->column);
    if (snippet) {
        subject.snippet = *snippet;
        candidate->column = snippet->offset + 1;
    }
    if (!function->line || subject.rows[subject.start].line != function->line ||
        !subject.rows[subject.start].hash) {
        subject.start = subject.last = 0; /* the text is not what ran */
        return subject;
    }
    /* The last line may also be that of what surrounds it. */
    for (enum jitscope_reach reach = 0; reach < JITSCOPE_REACHES && !subject.core; reach++)
        if (subject.rows[subject.start + 1].next_unique[reach] < subject.last)
            subject.core = subject.rows[subject.start + 1].next_unique[reach];
    subject.destination = find_destination(&subject, file->map.rows[jitscope_other_side(side)].items);
    return subject;
}

static bool is_foreign(const struct subject *subject) {
    return subject->rows[subject->start].is_foreign;
}

/* Whether the body of one is known to be outside the other. Not all lines of a function need be known. */
static bool has_body_elsewhere(const struct subject *one, const struct subject *other) {
    uint32_t image = image_of(one, one->core);
    return one->core && image - other->start != one->core - one->start &&
           (image < other->start || image > other->last);
}

static bool have_other_bodies(const struct subject *old, const struct subject *new) {
    return has_body_elsewhere(old, new) || has_body_elsewhere(new, old);
}

/* ---- Rules that pair the sole owners of a key ---- */

struct rule {
    uint64_t (*key_of)(const struct subject *subject, enum jitscope_side side); /* 0 for none */
    bool (*accepts)(const struct subject *old, const struct subject *new);
    enum jitscope_verdict verdict;
};

static void apply(const struct matcher *matcher, struct rule rule) {
    struct jitscope_sole_owners owners = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (size_t i = 0; i < matcher->group->sides[side].count; i++) {
            struct subject *subject = &matcher->subjects[side][i];
            uint64_t key = subject->start ? rule.key_of(subject, side) : 0;
            if (key)
                jitscope_sole_owners_add(&owners, side, key, subject);
        }
    const struct jitscope_table *keys = &owners.sides[JITSCOPE_OLD];
    for (size_t i = 0; i < keys->capacity; i++) {
        if (!keys->entries[i].value)
            continue;
        const struct subject *old = jitscope_sole_owner(&owners, JITSCOPE_OLD, keys->entries[i].key),
                             *new = jitscope_sole_owner(&owners, JITSCOPE_NEW, keys->entries[i].key);
        if (old && new &&rule.accepts(old, new))
            jitscope_candidates_pair(old->candidate, new->candidate, rule.verdict);
    }
    jitscope_sole_owners_free(&owners);
}

/* Keys name a mapped row as the old version has it. */
static uint32_t old_row(const struct subject *subject, enum jitscope_side side, uint32_t row) {
    return side == JITSCOPE_OLD ? row : image_of(subject, row);
}

static uint64_t key_of_core(const struct subject *subject, enum jitscope_side side) {
    return old_row(subject, side, subject->core);
}

/* Otherwise one may be nested in the other, and each have been missed by one recording. */
static bool begin_alike(const struct subject *old, const struct subject *new) {
    if (old->rows[old->start].hash == new->rows[new->start].hash)
        return old->candidate->column == new->candidate->column;
    bool open_alike = old->snippet.text && old->snippet.text == new->snippet.text;
    return old->core - old->start == new->core - new->start &&
           (open_alike || is_foreign(old) || is_foreign(new));
}

static uint64_t key_of_text(const struct subject *subject, enum jitscope_side side) {
    (void)side;
    return subject->snippet.is_whole && !subject->candidate->partner ? subject->snippet.text : 0;
}

/* On a line that is still there, it may be a copy of the other. */
static bool are_on_edited_lines(const struct subject *old, const struct subject *new) {
    return is_foreign(old) && is_foreign(new);
}

/* For functions whose first lines were edited, or are those of their first statements. */
static uint64_t key_of_first_kept(const struct subject *subject, enum jitscope_side side) {
    uint32_t row = subject->rows[subject->start].mapped_after;
    bool is_own = row < subject->last || (row == subject->start && !subject->candidate->column);
    return is_own && !subject->candidate->partner ? old_row(subject, side, row) : 0;
}

static bool had_start_edited(const struct subject *old, const struct subject *new) {
    return (!old->destination || !new->destination) && (is_foreign(old) || is_foreign(new)) &&
           !have_other_bodies(old, new);
}

/* The unmapped rows around its start. */
static uint64_t key_of_hole(const struct subject *subject, enum jitscope_side side) {
    const struct jitscope_line_row *row = &subject->rows[subject->start];
    if (row->image != JITSCOPE_NONE)
        return 0;
    return jitscope_table_pair(old_row(subject, side, row->mapped_before),
                               old_row(subject, side, row->mapped_after));
}

static uint64_t key_of_setting(const struct subject *subject, enum jitscope_side side) {
    uint64_t hole = subject->snippet.setting ? key_of_hole(subject, side) : 0;
    return hole ? jitscope_hash_u64(hole) ^ subject->snippet.setting : 0;
}

static bool are_hot(const struct subject *old, const struct subject *new) {
    return old->candidate->is_hot && new->candidate->is_hot;
}

static bool is_one_row(const struct subject *subject) {
    return subject->rows[subject->start].mapped_after - subject->rows[subject->start].mapped_before == 2;
}

/* Without columns, only that both are hot speaks against their being two functions of that line. */
static bool stand_alike(const struct subject *old, const struct subject *new) {
    const struct jitscope_snippet *a = &old->snippet, *b = &new->snippet;
    if (!old->candidate->column)
        return are_hot(old, new);
    if (a->text && a->text == b->text)
        return true;
    return old->candidate->column == new->candidate->column &&
           (a->setting == b->setting || a->is_whole != b->is_whole);
}

static bool was_rewritten(const struct subject *old, const struct subject *new) {
    if (!stand_alike(old, new) || have_other_bodies(old, new))
        return false;
    return is_one_row(old) && is_one_row(new) ? is_foreign(old) || is_foreign(new)
                                              : are_on_edited_lines(old, new) && are_hot(old, new);
}

/* ---- First lines ---- */

static struct jitscope_candidates at_destination(const struct matcher *matcher, enum jitscope_side side,
                                                 const struct subject *subject) {
    enum jitscope_side other = jitscope_other_side(side);
    uint32_t line = matcher->file->map.rows[other].items[subject->destination].line;
    return jitscope_candidates_at(matcher->group->sides[other],
                                  jitscope_table_pair(line, subject->candidate->column));
}

static void pair_first_lines(const struct matcher *matcher) {
    struct jitscope_candidates olds = matcher->group->sides[JITSCOPE_OLD],
                               news = matcher->group->sides[JITSCOPE_NEW];
    bool numbers_keep_order = !jitscope_namesakes_count_apart(matcher->group);
    for (size_t i = 0; i < olds.count;) {
        const struct subject *old = &matcher->subjects[JITSCOPE_OLD][i];
        struct jitscope_candidates here =
                                       jitscope_candidates_at(olds, jitscope_candidate_place(old->candidate)),
                                   there = at_destination(matcher, JITSCOPE_OLD, old);
        const struct subject *new = &matcher->subjects[JITSCOPE_NEW][there.items - news.items];
        if (there.count &&
            (!old->candidate->function->line ||
             (old->destination && new->destination == old->start && !have_other_bodies(old, new))))
            jitscope_candidates_pair_at_place(here, there, numbers_keep_order, JITSCOPE_CERTAIN);
        i += JITSCOPE_MAX(here.count, 1);
    }
}

/* A list's first item is on the line that opens the list. So is a copy that is put before it. */
static void doubt_first_items(const struct matcher *matcher, enum jitscope_side side) {
    for (size_t i = 1; i < matcher->group->sides[side].count; i++) {
        const struct subject *first = &matcher->subjects[side][i - 1], *second = first + 1;
        if (!second->candidate->partner && !second->destination && second->snippet.text &&
            !second->snippet.offset && first->snippet.offset && first->snippet.text == second->snippet.text &&
            !first->core)
            jitscope_candidate_unpair(first->candidate);
    }
}

static void find_the_alone(const struct matcher *matcher, enum jitscope_side side) {
    for (size_t i = 0; i < matcher->group->sides[side].count; i++) {
        const struct subject *it = &matcher->subjects[side][i];
        if (it->candidate->partner || !it->destination || at_destination(matcher, side, it).count)
            continue;
        /* Without a column this may be a first statement, and another may now precede it. */
        const struct jitscope_line_row *others = matcher->file->map.rows[jitscope_other_side(side)].items;
        bool has_its_head =
            it->candidate->column || it->rows[it->start - 1].hash == others[it->destination - 1].hash;
        if (has_its_head && (!it->core || image_of(it, it->core) - it->destination == it->core - it->start))
            it->candidate->verdict = JITSCOPE_ALONE;
    }
}

void jitscope_match_by_text(const struct jitscope_file_pair *file, const struct jitscope_namesakes *group) {
    struct matcher matcher = {.file = file, .group = group};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        matcher.subjects[side] = jitscope_must_allocate(group->sides[side].count + 1, sizeof(struct subject));
        for (size_t i = 0; i < group->sides[side].count; i++)
            matcher.subjects[side][i] = describe(file, side, group->sides[side].items[i]);
    }
    apply(&matcher, (struct rule){key_of_core, begin_alike, JITSCOPE_CERTAIN});
    pair_first_lines(&matcher);
    apply(&matcher, (struct rule){key_of_text, are_on_edited_lines, JITSCOPE_CERTAIN});
    apply(&matcher, (struct rule){key_of_first_kept, had_start_edited, JITSCOPE_LIKELY});
    apply(&matcher, (struct rule){key_of_setting, are_hot, JITSCOPE_LIKELY});
    apply(&matcher, (struct rule){key_of_hole, was_rewritten, JITSCOPE_LIKELY});
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        doubt_first_items(&matcher, side);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        find_the_alone(&matcher, side);
        free(matcher.subjects[side]);
    }
}
