#include "object/frame_entries.h"

#include <errno.h>

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/reader.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70, TABLE_VERSION = 1 };

/* A row of .eh_frame_hdr. Both are distances from that section's start. */
struct table_row {
    int32_t code;
    int32_t entry;
};

struct parsed_entry {
    struct jitscope_interval span;
    Dwarf_Off end, cie_start, cie_end;
    Dwarf_Off start_field; /* where the code's address is */
    size_t field_size;
    uint8_t encoding;
};

static uint64_t read_encoded(const struct jitscope_frame_entries *entries, struct jitscope_reader *reader,
                             uint8_t encoding) {
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return entries->layout->header.e_ident[EI_CLASS] == ELFCLASS64 ? jitscope_reader_u64(reader)
                                                                       : jitscope_reader_u32(reader);
    case DW_EH_PE_udata4:
        return jitscope_reader_u32(reader);
    case DW_EH_PE_sdata4:
        return (int32_t)jitscope_reader_u32(reader);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return jitscope_reader_u64(reader);
    default:
        reader->failed = true;
        return 0;
    }
}

static uint8_t address_encoding(const struct jitscope_frame_entries *entries, const Dwarf_CIE *cie) {
    if (cie->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    struct jitscope_reader data = jitscope_reader_over(cie->augmentation_data, cie->augmentation_data_size);
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        if (*letter != 'R' && *letter != 'P' && *letter != 'L')
            continue;
        uint8_t encoding = jitscope_reader_u8(&data);
        if (*letter == 'R')
            return data.failed ? DW_EH_PE_omit : encoding;
        if (*letter == 'P')
            read_encoded(entries, &data, encoding);
    }
    return DW_EH_PE_absptr;
}

static bool read_record(const struct jitscope_frame_entries *entries, Dwarf_Off offset, Dwarf_Off *end_out,
                        Dwarf_CFI_Entry *record_out) {
    *end_out = offset;
    return offset < entries->data->d_size && dwarf_next_cfi(entries->layout->header.e_ident, entries->data,
                                                            true, offset, end_out, record_out) == 0;
}

/* PHP and LuaJIT count from the start of their one code section. */
static uint64_t text_base(const struct jitscope_frame_entries *entries, uint8_t encoding) {
    const struct jitscope_layout *layout = entries->layout;
    bool counts_from_text = (encoding & BASE_MASK) == DW_EH_PE_textrel && layout->regions.count > 0;
    return counts_from_text ? layout->regions.items[0].span.start : 0;
}

/* Sets `end` also when the record is not a usable entry. */
static bool parse_entry(const struct jitscope_frame_entries *entries, Dwarf_Off offset,
                        struct parsed_entry *entry) {
    Dwarf_CFI_Entry record, cie;
    if (!read_record(entries, offset, &entry->end, &record) || dwarf_cfi_cie_p(&record))
        return false;
    entry->cie_start = record.fde.CIE_pointer;
    if (!read_record(entries, entry->cie_start, &entry->cie_end, &cie) || !dwarf_cfi_cie_p(&cie) ||
        record.fde.end < record.fde.start)
        return false;

    struct jitscope_reader fields = jitscope_reader_over(record.fde.start, record.fde.end - record.fde.start);
    entry->encoding = address_encoding(entries, &cie.cie);
    entry->start_field = record.fde.start - (const uint8_t *)entries->data->d_buf;
    entry->span.start = read_encoded(entries, &fields, entry->encoding);
    entry->field_size = fields.position;
    entry->span.size = read_encoded(entries, &fields, entry->encoding);
    if ((entry->encoding & BASE_MASK) == DW_EH_PE_pcrel)
        entry->span.start += entries->address + entry->start_field;
    else if ((entry->encoding & BASE_MASK) == DW_EH_PE_textrel)
        entry->span.start += text_base(entries, entry->encoding);
    else if ((entry->encoding & BASE_MASK) != DW_EH_PE_absptr)
        return false;
    return !fields.failed && entry->span.size > 0 && jitscope_layout_region(entries->layout, entry->span);
}

static bool find_table(struct jitscope_frame_entries *entries) {
    GElf_Shdr header;
    Elf_Data *data =
        elf_rawdata(jitscope_section_named(entries->layout->elf, ".eh_frame_hdr", &header), NULL);
    if (!data)
        return false;
    struct jitscope_reader reader = jitscope_reader_over(data->d_buf, data->d_size);
    uint8_t version = jitscope_reader_u8(&reader);
    uint8_t address_format = jitscope_reader_u8(&reader);
    uint8_t count_format = jitscope_reader_u8(&reader);
    uint8_t row_format = jitscope_reader_u8(&reader);
    read_encoded(entries, &reader, address_format);
    uint64_t count = read_encoded(entries, &reader, count_format);
    if (version != TABLE_VERSION || row_format != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        !jitscope_reader_expect(&reader, count, sizeof(struct table_row)))
        return false;
    entries->table = reader.data + reader.position;
    entries->table_count = count;
    entries->table_base = header.sh_addr;
    return true;
}

int jitscope_frame_entries_load(struct jitscope_frame_entries *entries,
                                const struct jitscope_layout *layout) {
    GElf_Shdr header;
    *entries = (struct jitscope_frame_entries){.layout = layout};
    entries->data = elf_rawdata(jitscope_section_named(layout->elf, ".eh_frame", &header), NULL);
    if (!entries->data)
        return 0;
    entries->address = header.sh_addr;
    if (find_table(entries))
        return 0;

    struct parsed_entry parsed;
    for (Dwarf_Off offset = 0;; offset = parsed.end) {
        if (parse_entry(entries, offset, &parsed)) {
            struct jitscope_frame_entry *entry = JITSCOPE_ARRAY_PUSH(&entries->list);
            if (!entry) {
                jitscope_frame_entries_free(entries);
                return -ENOMEM;
            }
            *entry = (struct jitscope_frame_entry){parsed.span, offset, text_base(entries, parsed.encoding)};
        }
        if (parsed.end <= offset)
            break;
    }
    JITSCOPE_ARRAY_SORT(&entries->list, jitscope_interval_compare);
    return 0;
}

void jitscope_frame_entries_free(struct jitscope_frame_entries *entries) {
    free(entries->list.items);
    *entries = (struct jitscope_frame_entries){0};
}

static struct table_row table_row(const struct jitscope_frame_entries *entries, size_t index) {
    struct table_row row;
    memcpy(&row, entries->table + index * sizeof row, sizeof row);
    return row;
}

bool jitscope_frame_entries_find(const struct jitscope_frame_entries *entries, uint64_t address,
                                 struct jitscope_frame_entry *entry_out) {
    if (entries->table_count == 0) {
        const struct jitscope_frame_entry *entry = JITSCOPE_INTERVALS_FIND(&entries->list, address);
        if (entry)
            *entry_out = *entry;
        return entry != NULL;
    }
    size_t low = 0, high = entries->table_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (entries->table_base + table_row(entries, middle).code <= address)
            low = middle;
        else
            high = middle;
    }
    struct parsed_entry parsed;
    uint64_t offset = entries->table_base + table_row(entries, low).entry - entries->address;
    if (!parse_entry(entries, offset, &parsed) || !jitscope_interval_holds(parsed.span, address))
        return false;
    *entry_out = (struct jitscope_frame_entry){parsed.span, offset, text_base(entries, parsed.encoding)};
    return true;
}

/* The pointers to exception handlers are copied as they are: no profiler or debugger follows them. */
void jitscope_frame_entries_copy(const struct jitscope_frame_entries *entries,
                                 const struct jitscope_frame_entry *entry, uint64_t bias,
                                 uint64_t output_address, struct jitscope_buffer *output) {
    struct parsed_entry parsed;
    uint32_t distance_to_cie;
    const size_t usual_header_size = sizeof(uint32_t) + sizeof distance_to_cie;
    if (entry->text_base || !parse_entry(entries, entry->offset, &parsed) ||
        parsed.start_field - entry->offset != usual_header_size)
        return;
    const uint8_t *bytes = entries->data->d_buf;
    size_t cie_start = output->size;
    jitscope_buffer_bytes(output, bytes + parsed.cie_start, parsed.cie_end - parsed.cie_start);
    size_t start_field = output->size + usual_header_size, cie_field = start_field - sizeof distance_to_cie;
    jitscope_buffer_bytes(output, bytes + entry->offset, parsed.end - entry->offset);

    distance_to_cie = cie_field - cie_start;
    jitscope_buffer_patch(output, cie_field, &distance_to_cie, sizeof distance_to_cie);
    uint64_t start = parsed.span.start + bias;
    if ((parsed.encoding & BASE_MASK) == DW_EH_PE_pcrel)
        start -= output_address + start_field;
    jitscope_buffer_patch(output, start_field, &start, parsed.field_size);
}
