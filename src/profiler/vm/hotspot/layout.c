#include "profiler/vm/hotspot/layout.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

enum { MAX_ENTRIES = 8192, MAX_STRIDE = 128, NAME_SIZE = 64, ENTRIES_AT_ONCE = 32 };

struct wanted {
    const char *type;
    const char *field; /* NULL for the type's size */
    size_t member;
    bool is_optional;
};

// clang-format off
#define NEED(type, field, member) {type, field, offsetof(struct jitscope_hotspot_layout, member), false}
#define MAYBE(type, field, member) {type, field, offsetof(struct jitscope_hotspot_layout, member), true}
// clang-format on

/* Where a member has several rows, versions differ in the name. */
static const struct wanted wanted_rows[] = {
    NEED("Abstract_VM_Version", "_vm_major_version", statics.major),
    MAYBE("Abstract_VM_Version", "_vm_security_version", statics.security),
    NEED("Abstract_VM_Version", "_s_vm_release", statics.release),
    MAYBE("CodeCache", "_heap", statics.heap),
    MAYBE("CodeCache", "_heaps", statics.heaps),
    NEED("AbstractInterpreter", "_code", statics.interpreter),
    NEED("StubRoutines", "_call_stub_return_address", statics.call_stub_return),
    MAYBE("JVMFlag", "flags", statics.flags),
    MAYBE("Flag", "flags", statics.flags),
    MAYBE("JVMFlag", "numFlags", statics.flag_count),
    MAYBE("Flag", "numFlags", statics.flag_count),
    MAYBE("CompressedOops", "_base", statics.oop_base),
    MAYBE("CompressedOops", "_narrow_oop._base", statics.oop_base),
    MAYBE("CompressedOops", "_shift", statics.oop_shift),
    MAYBE("CompressedOops", "_narrow_oop._shift", statics.oop_shift),

    NEED("GrowableArrayBase", "_len", array.length),
    NEED("GenericGrowableArray", "_len", array.length),
    NEED("GrowableArray<int>", "_data", array.items),
    NEED("CodeHeap", "_memory", heap.memory),
    NEED("CodeHeap", "_segmap", heap.segment_map),
    NEED("CodeHeap", "_log2_segment_size", heap.segment_shift),
    NEED("VirtualSpace", "_low_boundary", heap.start),
    NEED("VirtualSpace", "_high_boundary", heap.end),
    NEED("HeapBlock", NULL, block.size),
    NEED("HeapBlock::Header", "_used", block.is_used),

    NEED("CodeBlob", "_name", blob.name),
    NEED("CodeBlob", "_size", blob.length),
    NEED("CodeBlob", "_frame_size", blob.frame_words),
    MAYBE("CodeBlob", "_oop_maps", blob.oop_maps),
    MAYBE("CodeBlob", "_code_begin", blob.code_begin),
    MAYBE("CodeBlob", "_code_end", blob.code_end),
    MAYBE("CodeBlob", "_code_offset", blob.code_offset),
    NEED("CodeBlob", "_data_offset", blob.data_offset),
    MAYBE("CodeBlob", "_mutable_data", blob.mutable_data),
    MAYBE("CodeBlob", "_mutable_data_size", blob.mutable_size),
    MAYBE("CodeBlob", "_relocation_size", blob.relocation_size),

    NEED("nmethod", NULL, nmethod.size),
    NEED("nmethod", "_method", nmethod.method),
    NEED("CompiledMethod", "_method", nmethod.method),
    NEED("nmethod", "_compile_id", nmethod.id),
    NEED("nmethod", "_comp_level", nmethod.level),
    NEED("nmethod", "_entry_bci", nmethod.entry_bci),
    MAYBE("nmethod", "_verified_entry_point", nmethod.entry),
    MAYBE("nmethod", "_verified_entry_offset", nmethod.entry_offset),
    NEED("nmethod", "_osr_entry_point", nmethod.osr_entry),
    NEED("nmethod", "_stub_offset", nmethod.stubs),
    NEED("nmethod", "_orig_pc_offset", nmethod.original_pc),
    MAYBE("CompiledMethod", "_deopt_handler_begin", nmethod.deopt_begin),
    MAYBE("CompiledMethod", "_deopt_mh_handler_begin", nmethod.handle_deopt_begin),
    MAYBE("nmethod", "_deopt_handler_offset", nmethod.deopt_offset),
    MAYBE("nmethod", "_deoptimize_offset", nmethod.deopt_offset),
    MAYBE("nmethod", "_deopt_mh_handler_offset", nmethod.handle_deopt_offset),
    MAYBE("nmethod", "_deoptimize_mh_offset", nmethod.handle_deopt_offset),
    MAYBE("nmethod", "_metadata_offset", nmethod.metadata),
    MAYBE("nmethod", "_scopes_data_offset", nmethod.scopes),
    MAYBE("CompiledMethod", "_scopes_data_begin", nmethod.scopes_begin),
    NEED("nmethod", "_scopes_pcs_offset", nmethod.pcs),
    MAYBE("nmethod", "_dependencies_offset", nmethod.dependencies),
    MAYBE("nmethod", "_immutable_data", nmethod.immutable_data),
    MAYBE("nmethod", "_immutable_data_size", nmethod.immutable_size),
    NEED("PcDesc", NULL, pc.size),
    NEED("PcDesc", "_pc_offset", pc.offset),
    NEED("PcDesc", "_scope_decode_offset", pc.scope),
    MAYBE("ImmutableOopMapSet", "_count", oop_maps.count),
    MAYBE("OopMapSet", "_om_count", oop_maps.count),

    NEED("Method", "_constMethod", method.constant_part),
    NEED("ConstMethod", NULL, const_method.size),
    NEED("ConstMethod", "_constants", const_method.pool),
    NEED("ConstMethod", "_constMethod_size", const_method.words),
    NEED("ConstMethod", "_flags", const_method.flags),
    NEED("ConstMethod", "_flags._flags", const_method.flags),
    NEED("ConstMethod", "_code_size", const_method.code_size),
    NEED("ConstMethod", "_name_index", const_method.name),
    NEED("ConstantPool", NULL, pool.size),
    NEED("ConstantPool", "_pool_holder", pool.holder),
    NEED("ConstantPool", "_length", pool.length),
    MAYBE("ConstantPool", "_source_file_name_index", pool.source),
    MAYBE("InstanceKlass", "_source_file_name_index", class.source),
    NEED("Klass", "_name", class.name),
    NEED("Symbol", "_length", symbol.length),
    NEED("Symbol", "_body", symbol.text),

    NEED("StubQueue", "_stub_buffer", queue.buffer),
    NEED("StubQueue", "_queue_end", queue.end),
    NEED("InterpreterCodelet", "_size", codelet.length),
    NEED("InterpreterCodelet", "_description", codelet.description),

    MAYBE("JVMFlag", NULL, flag.size),
    MAYBE("Flag", NULL, flag.size),
    MAYBE("JVMFlag", "_name", flag.name),
    MAYBE("Flag", "_name", flag.name),
    MAYBE("JVMFlag", "_addr", flag.address),
    MAYBE("Flag", "_addr", flag.address),
    MAYBE("JVMFlag", "_flags", flag.origin),
    MAYBE("Flag", "_flags", flag.origin),
};
static const struct wanted *const rows_end = wanted_rows + JITSCOPE_COUNT_OF(wanted_rows);

void jitscope_hotspot_text_read(const struct jitscope_vm_memory *memory, uint64_t address, char *text,
                                size_t size) {
    text[jitscope_vm_read_some(memory, address, text, size - 1)] = '\0';
}

/* One of the exported tables, read from start to end. */
struct table {
    const struct jitscope_vm_subject *subject;
    const char *kind; /* "Struct" or "Type" */
    uint64_t start, stride, type_column;

    uint8_t window[ENTRIES_AT_ONCE * MAX_STRIDE];
    size_t window_size, next;
    const uint8_t *entry;
    uint64_t type_address;
    char type[NAME_SIZE];
};

static uint64_t read_export(const struct table *table, const char *suffix) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table->kind, suffix);
    return jitscope_vm_read_u64(&table->subject->memory, jitscope_vm_symbol_address(table->subject, name));
}

static bool open_table(struct table *table, const struct jitscope_vm_subject *subject, const char *kind) {
    *table = (struct table){.subject = subject, .kind = kind};
    table->start = read_export(table, "s");
    table->stride = read_export(table, "EntryArrayStride");
    table->type_column = read_export(table, "EntryTypeNameOffset");
    return table->start && table->stride >= sizeof(uint64_t) && table->stride <= MAX_STRIDE;
}

static uint64_t cell(const struct table *table, uint64_t column) {
    uint64_t value = 0;
    if (column <= table->stride - sizeof value)
        memcpy(&value, table->entry + column, sizeof value);
    return value;
}

static bool next_entry(struct table *table) {
    const struct jitscope_vm_memory *memory = &table->subject->memory;
    size_t place = table->next % ENTRIES_AT_ONCE * table->stride;
    if (place == 0)
        table->window_size = jitscope_vm_read_some(memory, table->start + table->next * table->stride,
                                                   table->window, ENTRIES_AT_ONCE * table->stride);
    if (table->next++ == MAX_ENTRIES || place + table->stride > table->window_size)
        return false;
    table->entry = table->window + place;
    uint64_t type_address = cell(table, table->type_column);
    if (type_address != table->type_address)
        jitscope_hotspot_text_read(memory, type_address, table->type, sizeof table->type);
    table->type_address = type_address;
    return type_address != 0;
}

static uint64_t *member_of(struct jitscope_hotspot_layout *layout, const struct wanted *row) {
    return (uint64_t *)((char *)layout + row->member);
}

static bool is_static(const struct wanted *row) {
    const struct jitscope_hotspot_layout *layout;
    return row->member - offsetof(struct jitscope_hotspot_layout, statics) < sizeof layout->statics;
}

/* Leaves out all types but `only`, if that is given. */
static void read_fields(const struct jitscope_vm_subject *subject, const char *only,
                        struct jitscope_hotspot_layout *layout) {
    struct table table;
    if (!open_table(&table, subject, "Struct"))
        return;
    uint64_t names = read_export(&table, "EntryFieldNameOffset");
    uint64_t offsets = read_export(&table, "EntryOffsetOffset");
    uint64_t addresses = read_export(&table, "EntryAddressOffset");
    while (next_entry(&table)) {
        if (only && strcmp(table.type, only) != 0)
            continue;
        char field[NAME_SIZE] = "";
        for (const struct wanted *row = wanted_rows; row < rows_end; row++) {
            if (!row->field || strcmp(row->type, table.type) != 0)
                continue;
            if (!*field)
                jitscope_hotspot_text_read(&subject->memory, cell(&table, names), field, sizeof field);
            uint64_t value = cell(&table, is_static(row) ? addresses : offsets);
            if (strcmp(row->field, field) == 0 && (is_static(row) || value < JITSCOPE_HOTSPOT_LARGEST_STRUCT))
                *member_of(layout, row) = value;
        }
    }
}

static void read_sizes(const struct jitscope_vm_subject *subject, struct jitscope_hotspot_layout *layout) {
    struct table table;
    if (!open_table(&table, subject, "Type"))
        return;
    uint64_t sizes = read_export(&table, "EntrySizeOffset");
    while (next_entry(&table)) {
        uint64_t size = cell(&table, sizes);
        for (const struct wanted *row = wanted_rows; row < rows_end; row++) {
            if (!row->field && size > 0 && size <= JITSCOPE_HOTSPOT_LARGEST_STRUCT &&
                strcmp(row->type, table.type) == 0)
                *member_of(layout, row) = size;
        }
    }
}

/* Up to JDK 8, HotSpot had version numbers of its own: 25 is that of JDK 8. */
static void read_version(const struct jitscope_vm_memory *memory, struct jitscope_hotspot_layout *layout) {
    enum { HOTSPOT_OF_JDK_8 = 25, IMPLAUSIBLE = 1000 };
    uint32_t major = jitscope_vm_read_u32(memory, layout->statics.major);
    if (layout->statics.security == JITSCOPE_HOTSPOT_ABSENT)
        layout->version = major == HOTSPOT_OF_JDK_8 ? 8 : 0;
    else
        layout->version = major < IMPLAUSIBLE ? (int)major : 0;
    jitscope_hotspot_text_read(memory, jitscope_vm_read_u64(memory, layout->statics.release), layout->release,
                               sizeof layout->release);
}

static bool has(uint64_t member) {
    return member != JITSCOPE_HOTSPOT_ABSENT;
}

static bool has_alternatives(const struct jitscope_hotspot_layout *layout) {
    return (has(layout->statics.heap) || has(layout->statics.heaps)) &&
           (has(layout->blob.code_begin) || has(layout->blob.code_offset)) &&
           (has(layout->nmethod.entry) || has(layout->nmethod.entry_offset)) &&
           (has(layout->nmethod.metadata) || has(layout->blob.mutable_data)) &&
           (has(layout->nmethod.scopes) || has(layout->nmethod.scopes_begin)) &&
           (has(layout->nmethod.dependencies) || has(layout->nmethod.immutable_data));
}

int jitscope_hotspot_layout_read(const struct jitscope_vm_subject *subject,
                                 struct jitscope_hotspot_layout *layout) {
    *layout = (struct jitscope_hotspot_layout){0};
    for (const struct wanted *row = wanted_rows; row < rows_end; row++) {
        *member_of(layout, row) = JITSCOPE_HOTSPOT_ABSENT;
    }
    /* Constructors fill the tables in as the library loads, so they are believed only once the JVM runs. */
    read_fields(subject, "StubRoutines", layout);
    if (!jitscope_vm_read_u64(&subject->memory, layout->statics.call_stub_return))
        return -EAGAIN;
    read_fields(subject, NULL, layout);
    read_sizes(subject, layout);
    read_version(&subject->memory, layout);
    for (const struct wanted *row = wanted_rows; row < rows_end; row++) {
        if (!row->is_optional && !has(*member_of(layout, row)))
            return -ENOTSUP;
    }
    return has_alternatives(layout) ? 0 : -ENOTSUP;
}
