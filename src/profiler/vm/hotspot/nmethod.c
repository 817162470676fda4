#include "profiler/vm/hotspot/nmethod.h"

#include <stdio.h>

#include "base/must.h"
#include "profiler/vm/hotspot/scopes.h"

enum { WORD = sizeof(uint64_t), SENTINELS = 2 };

static uint64_t offset_field(const struct jitscope_hotspot_struct *header, uint64_t field) {
    return jitscope_hotspot_field(header, field, sizeof(uint32_t));
}

/* Versions give a place either as a pointer, or as an offset from the header. */
static uint64_t place_field(const struct jitscope_hotspot_struct *header, uint64_t pointer, uint64_t offset) {
    return pointer != JITSCOPE_HOTSPOT_ABSENT ? jitscope_hotspot_field(header, pointer, WORD)
                                              : header->address + offset_field(header, offset);
}

static struct jitscope_vm_span between(uint64_t start, uint64_t end) {
    return (struct jitscope_vm_span){start, end - start};
}

/* JDK 23 moved the scopes out of the code cache, and JDK 25 the metadata too. */
static struct jitscope_hotspot_debug_info find_debug_info(const struct jitscope_hotspot_layout *layout,
                                                          const struct jitscope_hotspot_struct *header) {
    uint64_t pcs = offset_field(header, layout->nmethod.pcs), start = header->address;
    if (layout->nmethod.immutable_data == JITSCOPE_HOTSPOT_ABSENT) {
        uint64_t scopes = place_field(header, layout->nmethod.scopes_begin, layout->nmethod.scopes);
        return (struct jitscope_hotspot_debug_info){
            .pcs = between(start + pcs, start + offset_field(header, layout->nmethod.dependencies)),
            .scopes = between(scopes, start + pcs),
            .metadata = between(start + offset_field(header, layout->nmethod.metadata), scopes)};
    }
    uint64_t data = jitscope_hotspot_field(header, layout->nmethod.immutable_data, WORD);
    uint64_t scopes = data + offset_field(header, layout->nmethod.scopes);
    struct jitscope_hotspot_debug_info info = {
        .pcs = between(data + pcs, scopes),
        .scopes = between(scopes, data + offset_field(header, layout->nmethod.immutable_size))};
    if (layout->nmethod.metadata != JITSCOPE_HOTSPOT_ABSENT) {
        info.metadata =
            between(start + offset_field(header, layout->blob.data_offset) +
                        jitscope_hotspot_field(header, layout->nmethod.metadata, sizeof(uint16_t)),
                    start + offset_field(header, layout->blob.length));
    } else {
        data = jitscope_hotspot_field(header, layout->blob.mutable_data, WORD);
        info.metadata = between(data + offset_field(header, layout->blob.relocation_size),
                                data + offset_field(header, layout->blob.mutable_size));
    }
    return info;
}

static void find_entries(const struct jitscope_hotspot_layout *layout,
                         const struct jitscope_hotspot_struct *header, struct jitscope_hotspot_blob *blob) {
    bool is_osr = offset_field(header, layout->nmethod.entry_bci) != UINT32_MAX;
    blob->osr_entry = is_osr ? jitscope_hotspot_field(header, layout->nmethod.osr_entry, WORD) : 0;
    blob->verified_entry =
        layout->nmethod.entry != JITSCOPE_HOTSPOT_ABSENT
            ? jitscope_hotspot_field(header, layout->nmethod.entry, WORD)
            : blob->code.address +
                  jitscope_hotspot_field(header, layout->nmethod.entry_offset, sizeof(uint16_t));
    blob->stubs_start = header->address + offset_field(header, layout->nmethod.stubs);
    blob->deopt_handlers[0] = place_field(header, layout->nmethod.deopt_begin, layout->nmethod.deopt_offset);
    blob->deopt_handlers[1] =
        place_field(header, layout->nmethod.handle_deopt_begin, layout->nmethod.handle_deopt_offset);
    blob->original_pc_offset = offset_field(header, layout->nmethod.original_pc);
}

static const char *compiler_of(const struct jitscope_hotspot_jvm *jvm,
                               const struct jitscope_hotspot_struct *header) {
    const char *const levels[] = {NULL, "C1", "C1 profiling", "C1 profiling", jvm->top_tier};
    uint64_t level = jitscope_hotspot_field(header, jvm->layout.nmethod.level, 1);
    return level < JITSCOPE_COUNT_OF(levels) ? levels[level] : NULL;
}

/* Each safepoint has an oop map, and a scope. */
static bool has_only_safepoints(const struct jitscope_hotspot_jvm *jvm,
                                const struct jitscope_hotspot_struct *header, struct jitscope_vm_span pcs) {
    const struct jitscope_hotspot_layout *layout = &jvm->layout;
    if (layout->blob.oop_maps == JITSCOPE_HOTSPOT_ABSENT || layout->oop_maps.count == JITSCOPE_HOTSPOT_ABSENT)
        return false;
    uint64_t maps = jitscope_hotspot_field(header, layout->blob.oop_maps, WORD);
    uint64_t safepoints = maps ? jitscope_vm_read_u32(jvm->memory, maps + layout->oop_maps.count) : 0;
    return pcs.size / layout->pc.size <= safepoints + SENTINELS;
}

bool jitscope_hotspot_nmethod_read(struct jitscope_hotspot_jvm *jvm,
                                   const struct jitscope_hotspot_struct *header,
                                   struct jitscope_hotspot_blob *blob) {
    const struct jitscope_hotspot_layout *layout = &jvm->layout;
    /* No two compilations have the same number. */
    jitscope_hotspot_witness(header, layout->nmethod.id, sizeof(uint32_t), &blob->entry);
    find_entries(layout, header, blob);
    struct jitscope_hotspot_debug_info info = {0};
    const char *compiler = "native wrapper";
    if (blob->kind == JITSCOPE_HOTSPOT_COMPILED) {
        info = find_debug_info(layout, header);
        compiler = compiler_of(jvm, header);
        blob->is_coarse = has_only_safepoints(jvm, header, info.pcs);
    }
    info.method = jitscope_hotspot_field(header, layout->nmethod.method, WORD);
    if (!compiler)
        return false;
    char tier[32];
    snprintf(tier, sizeof tier, "%s%s", compiler, blob->osr_entry ? " OSR" : "");
    struct jitscope_vm_body *body = jitscope_hotspot_scopes_describe(jvm, &info, tier, blob);
    if (!body)
        return false;
    JITSCOPE_MUST_APPEND(&blob->bodies, body);
    blob->entry.footprint += body->footprint + blob->places.capacity * sizeof *blob->places.items;
    return true;
}

static int compare_places(const void *left, const void *right) {
    return JITSCOPE_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

bool jitscope_hotspot_nmethod_has_scope(const struct jitscope_hotspot_blob *blob, uint64_t address) {
    uint32_t offset = (uint32_t)(address - blob->code.address);
    return blob->places.count &&
           bsearch(&offset, blob->places.items, blob->places.count, sizeof offset, compare_places);
}
