#include "record/resolve/copied_text.h"

#include "base/must.h"
#include "record/resolve/binary.h"

enum { PAGE_BYTES = 4096 };

enum verdict { UNDECIDED, SAME, DIFFERENT };

static size_t read_from_file(struct jitscope_elf *image, const struct jitscope_region *region,
                             uint64_t address, uint8_t *bytes) {
    uint64_t image_address;
    return jitscope_elf_address_of_offset(image, jitscope_region_file_offset(region, address), &image_address)
               ? jitscope_elf_read_code(image, image_address, bytes, PAGE_BYTES - address % PAGE_BYTES)
               : 0;
}

static enum verdict compare_page(struct jitscope_elf *image, const struct jitscope_region *region,
                                 uint64_t address, struct jitscope_memory *memory) {
    uint8_t filed[PAGE_BYTES], loaded[PAGE_BYTES];
    /* A segment may start in the middle of a page. */
    uint64_t start = address - address % PAGE_BYTES;
    size_t size = read_from_file(image, region, start, filed);
    if (size == 0)
        size = read_from_file(image, region, start = address, filed);
    if (size == 0 || jitscope_memory_read(memory, start, loaded, size) != size)
        return UNDECIDED;
    if (memcmp(filed, loaded, size) == 0)
        return SAME;
    bool is_still_empty = loaded[0] == 0 && memcmp(loaded, loaded + 1, size - 1) == 0;
    return is_still_empty ? UNDECIDED : DIFFERENT;
}

bool jitscope_copied_text_holds(struct jitscope_copied_text *copied, const struct jitscope_region *region,
                                uint64_t address, struct jitscope_memory *memory) {
    enum verdict verdict = jitscope_table_get(&copied->verdicts, address / PAGE_BYTES);
    if (verdict != UNDECIDED)
        return verdict == SAME;
    struct jitscope_elf *image = jitscope_binary_mapped_image(region->binary);
    uint64_t serial = jitscope_binary_serial(region->binary);
    verdict = compare_page(image, region, address, memory);
    /* As when the process has exited. */
    if (verdict == UNDECIDED)
        return copied->copied_binary == serial || jitscope_elf_is_program(image);
    if (verdict == SAME)
        copied->copied_binary = serial;
    jitscope_must_succeed(jitscope_table_put(&copied->verdicts, address / PAGE_BYTES, verdict));
    return verdict == SAME;
}
