#include "profiler/report/line_map.h"

#include "base/must.h"
#include "profiler/report/numbering.h"

enum { DEEPEST_DIVISION = 8 };

/* Rows of each version, between two that are mapped to each other. */
struct gap {
    uint32_t first[JITSCOPE_SIDES], end[JITSCOPE_SIDES];
};

struct occurrences {
    uint32_t counts[JITSCOPE_SIDES];
    uint32_t rows[JITSCOPE_SIDES]; /* the last */
};

struct census {
    struct jitscope_table numbers;
    JITSCOPE_ARRAY(struct occurrences) texts;
};

struct mapping {
    struct jitscope_line_row *rows[JITSCOPE_SIDES];
    struct census whole;
};

static struct census count_rows(const struct mapping *mapping, struct gap gap) {
    struct census census = {0};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (uint32_t row = gap.first[side]; row < gap.end[side]; row++) {
            uint32_t number = jitscope_number_of(&census.numbers, mapping->rows[side][row].hash);
            if (number > census.texts.count)
                JITSCOPE_MUST_APPEND(&census.texts, (struct occurrences){0});
            census.texts.items[number - 1].counts[side]++;
            census.texts.items[number - 1].rows[side] = row;
        }
    return census;
}

static void free_census(struct census *census) {
    jitscope_table_free(&census->numbers);
    free(census->texts.items);
}

static const struct occurrences *occurrences_of(const struct census *census,
                                                const struct jitscope_line_row *row) {
    return &census->texts.items[jitscope_table_get(&census->numbers, row->hash) - 1];
}

static bool is_as_frequent(const struct census *census, const struct jitscope_line_row *row) {
    const struct occurrences *it = occurrences_of(census, row);
    return it->counts[JITSCOPE_OLD] == it->counts[JITSCOPE_NEW];
}

static void link_rows(struct mapping *mapping, uint32_t old, uint32_t new) {
    mapping->rows[JITSCOPE_OLD][old].image = new;
    mapping->rows[JITSCOPE_NEW][new].image = old;
}

static bool link_unique(struct mapping *mapping, const struct census *census) {
    bool found = false;
    for (size_t i = 0; i < census->texts.count; i++) {
        const struct occurrences *it = &census->texts.items[i];
        if (it->counts[JITSCOPE_OLD] != 1 || it->counts[JITSCOPE_NEW] != 1)
            continue;
        link_rows(mapping, it->rows[JITSCOPE_OLD], it->rows[JITSCOPE_NEW]);
        for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
            mapping->rows[side][it->rows[side]].is_unique[JITSCOPE_IN_FILE] = census == &mapping->whole;
            mapping->rows[side][it->rows[side]].is_unique[JITSCOPE_NEARBY] = true;
        }
        found = true;
    }
    return found;
}

/* Whether text that was only moved came into the gap or left it. What remains may have come with it. */
static bool was_crossed(const struct mapping *mapping, const struct census *census, struct gap gap) {
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (uint32_t row = gap.first[side]; row < gap.end[side]; row++)
            if (!is_as_frequent(census, &mapping->rows[side][row]) &&
                is_as_frequent(&mapping->whole, &mapping->rows[side][row]))
                return true;
    return false;
}

/* For a gap in which nothing changed, or in which lines were only rewritten where they stood. */
static bool link_in_place(struct mapping *mapping, const struct census *census, struct gap gap) {
    uint32_t length = gap.end[JITSCOPE_OLD] - gap.first[JITSCOPE_OLD];
    if (length != gap.end[JITSCOPE_NEW] - gap.first[JITSCOPE_NEW])
        return false;
    const struct jitscope_line_row *old = &mapping->rows[JITSCOPE_OLD][gap.first[JITSCOPE_OLD]],
                                   *new = &mapping->rows[JITSCOPE_NEW][gap.first[JITSCOPE_NEW]];
    for (uint32_t i = 0; i < length; i++)
        if (old[i].hash != new[i].hash &&
            (!census || (!old[i].is_foreign && !new[i].is_foreign) || is_as_frequent(census, &old[i]) ||
             is_as_frequent(census, &new[i])))
            return false;
    for (uint32_t i = 0; i < length; i++)
        if (old[i].hash == new[i].hash)
            link_rows(mapping, gap.first[JITSCOPE_OLD] + i, gap.first[JITSCOPE_NEW] + i);
    return true;
}

static uint32_t next_kept(const struct mapping *mapping, const struct census *census, struct gap gap,
                          enum jitscope_side side, uint32_t row) {
    while (row < gap.end[side] && !is_as_frequent(census, &mapping->rows[side][row]))
        row++;
    return row;
}

/* For a gap in which lines were only added, or only removed: those whose number is the same kept their order.
 */
static void link_in_order(struct mapping *mapping, const struct census *census, struct gap gap) {
    bool gained = false, lost = false;
    for (size_t i = 0; i < census->texts.count; i++) {
        gained |= census->texts.items[i].counts[JITSCOPE_NEW] > census->texts.items[i].counts[JITSCOPE_OLD];
        lost |= census->texts.items[i].counts[JITSCOPE_NEW] < census->texts.items[i].counts[JITSCOPE_OLD];
    }
    for (int is_checked = 0; !(gained && lost) && is_checked < 2; is_checked++)
        for (uint32_t old = gap.first[JITSCOPE_OLD], new = gap.first[JITSCOPE_NEW];
             (old = next_kept(mapping, census, gap, JITSCOPE_OLD, old)) < gap.end[JITSCOPE_OLD];
             old++, new ++) {
            new = next_kept(mapping, census, gap, JITSCOPE_NEW, new);
            if (mapping->rows[JITSCOPE_OLD][old].hash != mapping->rows[JITSCOPE_NEW][new].hash)
                return;
            if (is_checked)
                link_rows(mapping, old, new);
        }
}

static uint32_t next_mapped(const struct jitscope_line_row *rows, uint32_t row) {
    while (rows[row].image == JITSCOPE_NONE)
        row++;
    return row;
}

static void map_gap(struct mapping *mapping, struct gap gap, unsigned depth);

/* Goes on only between rows that are neighbours in both versions. */
static void divide(struct mapping *mapping, struct gap gap, unsigned depth) {
    const struct jitscope_line_row *old = mapping->rows[JITSCOPE_OLD], *new = mapping->rows[JITSCOPE_NEW];
    for (uint32_t first = gap.first[JITSCOPE_OLD], end; first <= gap.end[JITSCOPE_OLD]; first = end + 1) {
        end = next_mapped(old, first);
        uint32_t new_first = old[first - 1].image + 1;
        if (end > first && next_mapped(new, new_first) == old[end].image)
            map_gap(mapping, (struct gap){{first, new_first}, {end, old[end].image}}, depth);
    }
}

static void map_gap(struct mapping *mapping, struct gap gap, unsigned depth) {
    if (gap.first[JITSCOPE_NEW] == gap.end[JITSCOPE_NEW] || link_in_place(mapping, NULL, gap))
        return;
    struct census census = count_rows(mapping, gap);
    if (!was_crossed(mapping, &census, gap)) {
        if (depth < DEEPEST_DIVISION && link_unique(mapping, &census))
            divide(mapping, gap, depth + 1);
        else if (!link_in_place(mapping, &census, gap))
            link_in_order(mapping, &census, gap);
    }
    free_census(&census);
}

static void note_neighbours(struct jitscope_line_row *rows, uint32_t count) {
    for (uint32_t row = 1; row < count; row++)
        rows[row].mapped_before = rows[row].image != JITSCOPE_NONE ? row : rows[row - 1].mapped_before;
    for (uint32_t row = count; row-- > 0;) {
        rows[row].mapped_after = rows[row].image != JITSCOPE_NONE ? row : rows[row + 1].mapped_after;
        for (enum jitscope_reach reach = 0; reach < JITSCOPE_REACHES; reach++)
            rows[row].next_unique[reach] =
                rows[row].is_unique[reach] || row + 1 == count ? row : rows[row + 1].next_unique[reach];
    }
}

struct jitscope_line_map
jitscope_line_map_make(const struct jitscope_source_outline outlines[JITSCOPE_SIDES]) {
    struct jitscope_line_map map = {0};
    struct mapping mapping = {0};
    struct gap all = {.first = {1, 1}};
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++) {
        JITSCOPE_MUST_APPEND(&map.rows[side], (struct jitscope_line_row){0});
        for (uint32_t i = 0; i < outlines[side].lines.count; i++)
            if (outlines[side].lines.items[i])
                JITSCOPE_MUST_APPEND(&map.rows[side],
                                     (struct jitscope_line_row){.line = i + 1,
                                                                .hash = outlines[side].lines.items[i],
                                                                .image = JITSCOPE_NONE});
        all.end[side] = (uint32_t)map.rows[side].count;
        JITSCOPE_MUST_APPEND(&map.rows[side], (struct jitscope_line_row){.line = UINT32_MAX});
        mapping.rows[side] = map.rows[side].items;
    }
    link_rows(&mapping, all.end[JITSCOPE_OLD], all.end[JITSCOPE_NEW]);
    mapping.whole = count_rows(&mapping, all);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        for (struct jitscope_line_row *row = mapping.rows[side] + 1; row->hash; row++)
            row->is_foreign = !occurrences_of(&mapping.whole, row)->counts[jitscope_other_side(side)];
    link_unique(&mapping, &mapping.whole);
    divide(&mapping, all, 1);
    free_census(&mapping.whole);
    for (enum jitscope_side side = 0; side < JITSCOPE_SIDES; side++)
        note_neighbours(mapping.rows[side], all.end[side] + 1);
    return map;
}

void jitscope_line_map_free(struct jitscope_line_map *map) {
    free(map->rows[JITSCOPE_OLD].items);
    free(map->rows[JITSCOPE_NEW].items);
}

uint32_t jitscope_line_map_row(const struct jitscope_line_map *map, enum jitscope_side side, uint32_t line) {
    uint32_t low = 1, high = (uint32_t)map->rows[side].count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (map->rows[side].items[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
