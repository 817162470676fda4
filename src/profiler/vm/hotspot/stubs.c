#include "profiler/vm/hotspot/stubs.h"

#include "base/must.h"
#include "format/profiler/java_name.h"

enum {
    WORD = sizeof(uint64_t),
    NAME_SIZE = 96,
    MAX_STUBS = 2048,
    MAX_SEARCHES = 4,
    MAX_BSS_SIZE = 8 << 20,
};

struct stub {
    uint64_t start, end;
    char name[NAME_SIZE];
};

/* A StubCodeDesc, which the exported tables leave out. */
struct listed_stub {
    uint64_t next, group, name, start, end;
};

static bool read_listed(const struct jitscope_hotspot_jvm *jvm, uint64_t address,
                        struct listed_stub *stub_out) {
    uint64_t words[6];
    size_t extra = jvm->layout.version == 8; /* an index follows the name */
    if (!address || !jitscope_vm_read(jvm->memory, address, words, (5 + extra) * WORD))
        return false;
    *stub_out = (struct listed_stub){words[0], words[1], words[2], words[3 + extra], words[4 + extra]};
    return jitscope_hotspot_heap_of(jvm, stub_out->start);
}

static bool leads_to_call_stub(const struct jitscope_hotspot_jvm *jvm, uint64_t address) {
    struct listed_stub stub;
    for (size_t i = 0; i < MAX_STUBS && read_listed(jvm, address, &stub); i++, address = stub.next)
        if (stub.start < jvm->call_stub_return && jvm->call_stub_return < stub.end)
            return i > 0;
    return false;
}

/* In a stripped library, the list is the one variable that leads to the description of the call stub. */
static uint64_t search_for_list(const struct jitscope_hotspot_jvm *jvm) {
    enum { LOWEST_POINTER = 1 << 16, POINTER_BITS = 47 };
    struct jitscope_vm_span bss = jvm->subject->find_section(jvm->subject->context, ".bss");
    uint64_t words[512];
    for (uint64_t offset = 0; offset < JITSCOPE_MIN(bss.size, MAX_BSS_SIZE); offset += sizeof words) {
        size_t size = jitscope_vm_read_some(jvm->memory, bss.address + offset, words,
                                            JITSCOPE_MIN(sizeof words, bss.size - offset));
        for (size_t i = 0; i < size / WORD; i++)
            if (words[i] >= LOWEST_POINTER && !(words[i] >> POINTER_BITS) && words[i] % WORD == 0 &&
                !jitscope_hotspot_heap_of(jvm, words[i]) && leads_to_call_stub(jvm, words[i]))
                return bss.address + offset + i * WORD;
    }
    return 0;
}

static uint64_t first_listed(struct jitscope_hotspot_jvm *jvm) {
    if (!jvm->stub_list && jvm->stub_list_searches < MAX_SEARCHES) {
        jvm->stub_list_searches++;
        jvm->stub_list = jitscope_vm_symbol_address(jvm->subject, "_ZN12StubCodeDesc5_listE");
        if (!jvm->stub_list)
            jvm->stub_list = search_for_list(jvm);
    }
    return jitscope_vm_read_u64(jvm->memory, jvm->stub_list);
}

/* Code that is not listed keeps the blob's name, and reaches from one listed stub to the next. */
static void narrow_by_list(struct jitscope_hotspot_jvm *jvm, uint64_t address, struct stub *stub) {
    struct listed_stub listed;
    struct stub whole = *stub;
    uint64_t next = first_listed(jvm);
    for (size_t i = 0; i < MAX_STUBS && read_listed(jvm, next, &listed); i++, next = listed.next) {
        if (listed.start < whole.start || listed.end > whole.end || listed.end <= listed.start)
            continue;
        if (listed.end <= address) {
            stub->start = JITSCOPE_MAX(stub->start, listed.end);
        } else if (listed.start > address) {
            stub->end = JITSCOPE_MIN(stub->end, listed.start);
        } else {
            *stub = (struct stub){.start = listed.start, .end = listed.end};
            jitscope_hotspot_text_read(jvm->memory, listed.name, stub->name, sizeof stub->name);
            return;
        }
    }
}

/* What precedes the code of each vtable or itable stub. The exported tables leave it out too. */
struct dispatch_header {
    uint64_t next;
    int16_t index, jump_offset, null_check_offset;
    uint8_t is_vtable, padding;
};

/* An itable stub ends in a second jump, for a class that lacks the interface. */
static void narrow_to_dispatch_stub(const struct jitscope_hotspot_jvm *jvm, uint64_t address,
                                    struct stub *stub) {
    enum { LONGEST = 512, JUMP_SIZE = 3, SECOND_JUMP_SIZE = 5 };
    struct dispatch_header header;
    uint8_t bytes[LONGEST];
    uint64_t end = address - address % WORD;
    size_t size = end > stub->start ? JITSCOPE_MIN(end - stub->start, LONGEST) : 0;
    if (!jitscope_vm_read(jvm->memory, end - size, bytes, size))
        size = 0;
    for (size_t back = 0; back + sizeof header <= size; back += WORD) {
        memcpy(&header, bytes + size - back - sizeof header, sizeof header);
        if ((header.next && !jitscope_hotspot_heap_of(jvm, header.next)) || header.index < 0 ||
            header.null_check_offset < 0 || header.jump_offset <= header.null_check_offset ||
            header.jump_offset >= LONGEST || header.is_vtable > 1)
            continue;
        uint64_t length =
            (uint64_t)header.jump_offset + JUMP_SIZE + (header.is_vtable ? 0 : SECOND_JUMP_SIZE);
        stub->start = end - back;
        stub->end = JITSCOPE_MIN(JITSCOPE_MAX(stub->start + length, address + 1), stub->end);
        strcpy(stub->name, header.is_vtable ? "vtable stub" : "itable stub");
        return;
    }
}

static struct jitscope_vm_body *describe(const struct jitscope_hotspot_jvm *jvm, const struct stub *stub) {
    uint8_t *bytes = jitscope_must_allocate(stub->end - stub->start, 1);
    struct jitscope_range range = {stub->start, stub->end - stub->start, bytes};
    struct jitscope_vm_description description = {.code = {.struct_size = sizeof description.code,
                                                           .name = stub->name,
                                                           .ranges = &range,
                                                           .range_count = 1,
                                                           .module = JITSCOPE_JAVA_MODULE},
                                                  .is_runtime = true};
    struct jitscope_vm_body *body = jitscope_vm_read(jvm->memory, range.address, bytes, range.size)
                                        ? jitscope_vm_body_create(&description)
                                        : NULL;
    free(bytes);
    return body;
}

struct jitscope_vm_body *jitscope_hotspot_stubs_find(struct jitscope_hotspot_jvm *jvm,
                                                     struct jitscope_hotspot_blob *blob, uint64_t address) {
    for (size_t i = 0; i < blob->bodies.count; i++) {
        const struct jitscope_range *range = jitscope_hotspot_code_of(blob->bodies.items[i]);
        if (address - range->address < range->size)
            return blob->bodies.items[i];
    }
    if (blob->bodies.count == MAX_STUBS)
        return NULL;
    struct stub stub = {.start = blob->code.address, .end = blob->code.address + blob->code.size};
    memcpy(stub.name, blob->name, JITSCOPE_MIN(sizeof stub.name, sizeof blob->name));
    if (blob->kind == JITSCOPE_HOTSPOT_DISPATCH)
        narrow_to_dispatch_stub(jvm, address, &stub);
    else if (blob->kind != JITSCOPE_HOTSPOT_INTERPRETER && !blob->frame_size &&
             strncmp(blob->name, "I2C", 3) != 0)
        narrow_by_list(jvm, address, &stub);
    struct jitscope_vm_body *body = describe(jvm, &stub);
    if (body) {
        JITSCOPE_MUST_APPEND(&blob->bodies, body);
        jitscope_hotspot_cache_charge(&jvm->blobs, &blob->entry, body->footprint);
    }
    return body;
}
