/* Which lines of two versions of a file are the same line.
 *
 * As in a patience diff, a line that each version has just once is itself, wherever it went, and such lines
 * divide the rest. Unlike a diff, it leaves a line unmapped where several readings are as good. */
#ifndef JITSCOPE_PROFILER_REPORT_LINE_MAP_H
#define JITSCOPE_PROFILER_REPORT_LINE_MAP_H

#include "profiler/report/namesakes.h"
#include "profiler/store/source_outline.h"

/* Where each version has a line just once: in the whole file, or at least between two mapped lines. */
enum jitscope_reach { JITSCOPE_IN_FILE, JITSCOPE_NEARBY, JITSCOPE_REACHES };

/* Lines that say nothing are left out. The others are *rows*, from 1, between a row for each end of the file.
 */
struct jitscope_line_row {
    uint32_t line;
    uint32_t hash;
    uint32_t image;         /* its row in the other version, or JITSCOPE_NONE */
    uint32_t mapped_before; /* the nearest rows that have an image, which may be this one */
    uint32_t mapped_after;
    uint32_t next_unique[JITSCOPE_REACHES]; /* the first such row from here on */
    bool is_unique[JITSCOPE_REACHES];
    bool is_foreign; /* the other version has no such text */
};

struct jitscope_line_map {
    JITSCOPE_ARRAY(struct jitscope_line_row) rows[JITSCOPE_SIDES];
};

struct jitscope_line_map
jitscope_line_map_make(const struct jitscope_source_outline outlines[JITSCOPE_SIDES]);
void jitscope_line_map_free(struct jitscope_line_map *map);

/* The first row that is not before a line. */
uint32_t jitscope_line_map_row(const struct jitscope_line_map *map, enum jitscope_side side, uint32_t line);

#endif
