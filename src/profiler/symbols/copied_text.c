#include "profiler/symbols/copied_text.h"

#include "base/must.h"
#include "profiler/symbols/binary.h"

enum { PAGE_BYTES = 4096, HASHED_BYTES = 256 };

/* A verdict on a page is one of these, or else the file offset that it was copied from plus COPIED. */
enum { UNDECIDED, DIFFERENT, COPIED };

void jitscope_copied_text_inherit(struct jitscope_copied_text *child,
                                  const struct jitscope_copied_text *parent) {
    child->source = parent->source;
    jitscope_binary_retain(child->source.binary);
}

void jitscope_copied_text_free(struct jitscope_copied_text *copied) {
    jitscope_table_free(&copied->verdicts);
    jitscope_table_free(&copied->source_pages);
    jitscope_binary_release(copied->source.binary);
}

void jitscope_copied_text_forget(struct jitscope_copied_text *copied, const struct jitscope_region *region) {
    if ((region->end - region->start) / PAGE_BYTES > copied->verdicts.count)
        jitscope_table_free(&copied->verdicts);
    for (uint64_t page = region->start / PAGE_BYTES;
         copied->verdicts.count && page * PAGE_BYTES < region->end; page++)
        jitscope_table_remove(&copied->verdicts, page);
}

static size_t read_from_file(const struct jitscope_binary *binary, uint64_t offset, uint8_t *bytes,
                             size_t size) {
    struct jitscope_elf *image = jitscope_binary_mapped_image(binary);
    uint64_t address;
    return jitscope_elf_address_of_offset(image, offset, &address)
               ? jitscope_elf_read_code(image, address, bytes, size)
               : 0;
}

/* How much of a page is in use. A copy may end within its last page, or not have been made yet. */
static size_t read_from_process(struct jitscope_memory *memory, uint64_t page, uint8_t *bytes) {
    size_t size = jitscope_memory_read(memory, page, bytes, PAGE_BYTES);
    while (size > 0 && bytes[size - 1] == 0)
        size--;
    return size;
}

static uint64_t judge_in_place(const struct jitscope_region *region, uint64_t address,
                               struct jitscope_memory *memory) {
    uint8_t filed[PAGE_BYTES], loaded[PAGE_BYTES];
    uint64_t page = address - address % PAGE_BYTES, offset = jitscope_region_file_offset(region, page);
    /* A segment may start in the middle of a page. */
    size_t skipped = read_from_file(region->binary, offset, filed, 1) ? 0 : address - page;
    size_t size = read_from_file(region->binary, offset + skipped, filed, PAGE_BYTES - skipped);
    if (size == 0 || read_from_process(memory, page, loaded) == 0)
        return UNDECIDED;
    return memcmp(filed, loaded + skipped, size) == 0 ? offset + COPIED : DIFFERENT;
}

static void index_source(struct jitscope_copied_text *copied) {
    const struct jitscope_region *source = &copied->source;
    uint8_t start[HASHED_BYTES];
    for (uint64_t address = source->start; address < source->end; address += PAGE_BYTES) {
        uint64_t offset = jitscope_region_file_offset(source, address);
        if (read_from_file(source->binary, offset, start, sizeof start) == sizeof start)
            jitscope_must_succeed(jitscope_table_put(&copied->source_pages,
                                                     jitscope_hash_bytes(start, sizeof start), offset + 1));
    }
}

static uint64_t judge_elsewhere(struct jitscope_copied_text *copied, uint64_t address,
                                struct jitscope_memory *memory) {
    uint8_t filed[PAGE_BYTES], loaded[PAGE_BYTES];
    size_t size = read_from_process(memory, address - address % PAGE_BYTES, loaded);
    if (size == 0)
        return UNDECIDED;
    if (copied->source_pages.count == 0)
        index_source(copied);
    uint64_t found = jitscope_table_get(&copied->source_pages, jitscope_hash_bytes(loaded, HASHED_BYTES));
    bool is_same = found && read_from_file(copied->source.binary, found - 1, filed, size) == size &&
                   memcmp(filed, loaded, size) == 0;
    return is_same ? found - 1 + COPIED : DIFFERENT;
}

/* A copy's other pages are judged at once, since the process may be gone when samples first reach them. */
static void judge_neighbours(struct jitscope_copied_text *copied, uint64_t address, int64_t step,
                             struct jitscope_memory *memory) {
    for (uint64_t verdict; !jitscope_table_get(&copied->verdicts, (address += step) / PAGE_BYTES) &&
                           (verdict = judge_elsewhere(copied, address, memory)) >= COPIED;)
        jitscope_must_succeed(jitscope_table_put(&copied->verdicts, address / PAGE_BYTES, verdict));
}

struct jitscope_file_place jitscope_copied_text_find(struct jitscope_copied_text *copied,
                                                     const struct jitscope_region *region, uint64_t address,
                                                     struct jitscope_memory *memory) {
    struct jitscope_binary *binary = region->binary ? region->binary : copied->source.binary;
    if (!binary)
        return (struct jitscope_file_place){0};
    uint64_t verdict = jitscope_table_get(&copied->verdicts, address / PAGE_BYTES);
    if (verdict == UNDECIDED) {
        verdict = region->binary ? judge_in_place(region, address, memory)
                                 : judge_elsewhere(copied, address, memory);
        if (verdict != UNDECIDED)
            jitscope_must_succeed(jitscope_table_put(&copied->verdicts, address / PAGE_BYTES, verdict));
        if (verdict >= COPIED && !region->binary) {
            judge_neighbours(copied, address, PAGE_BYTES, memory);
            judge_neighbours(copied, address, -PAGE_BYTES, memory);
        }
    }
    if (verdict >= COPIED && !copied->source.binary) {
        copied->source = *region;
        jitscope_binary_retain(binary);
    }
    if (verdict >= COPIED)
        return (struct jitscope_file_place){binary, verdict - COPIED + address % PAGE_BYTES};
    /* As when the process has exited. */
    if (verdict == UNDECIDED && region->binary &&
        (binary == copied->source.binary || jitscope_elf_is_program(jitscope_binary_mapped_image(binary))))
        return (struct jitscope_file_place){binary, jitscope_region_file_offset(region, address)};
    return (struct jitscope_file_place){0};
}
