#include "object/frame_entries.h"

#include <errno.h>

#include <dwarf.h>

/* Both are distances from the start of .eh_frame_hdr. */
struct table_row {
    int32_t code;
    int32_t entry;
};

/* How compilers begin an FDE, except in the large code model. */
struct entry_header {
    uint32_t length;
    uint32_t distance_to_cie;
    int32_t distance_to_code;
    int32_t code_size;
};

static bool find_table(struct jitscope_frame_entries *entries) {
    /* The version, then the encodings of .eh_frame's address, the count and the rows, as every linker has
     * them. */
    static const uint8_t usual_start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Shdr header;
    Elf_Data *data =
        elf_rawdata(jitscope_section_named(entries->layout->elf, ".eh_frame_hdr", &header), NULL);
    if (!data)
        return false;
    struct jitscope_reader reader = jitscope_reader_over(data->d_buf, data->d_size);
    const uint8_t *start = jitscope_reader_bytes(&reader, sizeof usual_start + sizeof(int32_t));
    uint32_t count = jitscope_reader_u32(&reader);
    if (!jitscope_reader_expect(&reader, count, sizeof(struct table_row)) ||
        memcmp(start, usual_start, sizeof usual_start) != 0)
        return false;
    entries->table = reader.data + reader.position;
    entries->table_count = count;
    entries->table_base = header.sh_addr;
    return true;
}

int jitscope_frame_entries_load(struct jitscope_frame_entries *entries, const struct jitscope_layout *layout,
                                uint64_t bias) {
    GElf_Shdr header;
    *entries = (struct jitscope_frame_entries){.layout = layout, .bias = bias};
    Elf_Data *data = elf_rawdata(jitscope_section_named(layout->elf, ".eh_frame", &header), NULL);
    if (!data)
        return 0;
    entries->section = jitscope_reader_over(data->d_buf, data->d_size);
    entries->address = header.sh_addr;
    if (layout->basis == JITSCOPE_LAYOUT_BY_SEGMENTS && find_table(entries))
        return 0;
    int result =
        jitscope_frame_index_fill(&entries->index, data->d_buf, data->d_size, header.sh_addr + bias, NULL);
    if (result < 0)
        jitscope_frame_index_free(&entries->index);
    return result == -ENOMEM ? result : 0;
}

void jitscope_frame_entries_free(struct jitscope_frame_entries *entries) {
    jitscope_frame_index_free(&entries->index);
}

static struct table_row table_row(const struct jitscope_frame_entries *entries, size_t index) {
    struct table_row row;
    memcpy(&row, entries->table + index * sizeof row, sizeof row);
    return row;
}

/* How many entries start at or before an address. */
static size_t rank_in_table(const struct jitscope_frame_entries *entries, uint64_t address) {
    size_t low = 0, high = entries->table_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries->table_base + table_row(entries, middle).code <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool find_in_table(const struct jitscope_frame_entries *entries, uint64_t address,
                          struct jitscope_interval *span_out) {
    size_t rank = rank_in_table(entries, address);
    if (rank == 0)
        return false;
    struct table_row row = table_row(entries, rank - 1);
    uint64_t entry_address = entries->table_base + row.entry;
    struct jitscope_reader reader = entries->section;
    struct entry_header entry;
    jitscope_reader_bytes(&reader, entry_address - entries->address);
    jitscope_reader_copy(&reader, &entry, sizeof entry);
    *span_out = (struct jitscope_interval){entries->table_base + row.code, entry.code_size};
    return entry.code_size > 0 &&
           entry_address + offsetof(struct entry_header, distance_to_code) + entry.distance_to_code ==
               span_out->start;
}

static bool find_in_index(const struct jitscope_frame_entries *entries, uint64_t address,
                          struct jitscope_interval *span_out) {
    if (!jitscope_frame_index_find(&entries->index, address + entries->bias, &span_out->start,
                                   &span_out->size))
        return false;
    span_out->start -= entries->bias;
    return true;
}

bool jitscope_frame_entries_find(const struct jitscope_frame_entries *entries, uint64_t address,
                                 struct jitscope_interval *span_out) {
    bool found = entries->table_count ? find_in_table(entries, address, span_out)
                                      : find_in_index(entries, address, span_out);
    return found && jitscope_interval_holds(*span_out, address) &&
           jitscope_layout_area(entries->layout, *span_out);
}

uint64_t jitscope_frame_entries_next(const struct jitscope_frame_entries *entries, uint64_t address) {
    struct jitscope_interval next = {UINT64_MAX, 0};
    size_t rank = rank_in_table(entries, address);
    if (rank < entries->table_count)
        next.start = entries->table_base + table_row(entries, rank).code;
    else
        find_in_index(entries, address, &next);
    return next.start > address ? next.start : UINT64_MAX;
}
