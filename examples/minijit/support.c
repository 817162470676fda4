#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "minijit.h"

static struct block {
    struct block *next;
    max_align_t contents[];
} * blocks;

void fail(struct place place, const char *format, ...) {
    if (place.line)
        fprintf(stderr, "%s:%u:%u: ", place.file, place.line, place.column);
    else
        fprintf(stderr, "%s: ", place.file ? place.file : "minijit");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void *allocate(size_t size) {
    struct block *block = calloc(1, sizeof *block + size);
    if (!block)
        fail((struct place){0}, "out of memory");
    block->next = blocks;
    blocks = block;
    return block->contents;
}

void release_all(void) {
    while (blocks) {
        struct block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}
