#include "pgo/llvm/cxx_abi.h"

#include <llvm-c/Object.h>
#include <llvm-c/OrcEE.h>

#include "pgo/llvm/ir.h"

/* A class's table starts with two destructors: one that only destroys, and one that also frees. */
static void do_nothing(void *self) {
    (void)self;
}

/* llvm::JITEventListener */

/* An llvm::LoadedObjectInfo. An LLVMSectionIteratorRef points at the SectionRef that it takes. */
struct load_info {
    const struct {
        void (*destructors[2])(void *self);
        uint64_t (*section_load_address)(const struct load_info *self, LLVMSectionIteratorRef section);
    } * virtual_functions;
};

typedef JITSCOPE_ARRAY(struct jitscope_section) section_list;

static bool list_sections(LLVMBinaryRef file, const struct load_info *info, section_list *sections) {
    bool is_whole = true;
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(file);
    for (uint64_t index = 0; is_whole && !LLVMObjectFileIsSectionIteratorAtEnd(file, section); index++) {
        uint64_t address = info->virtual_functions->section_load_address(info, section);
        is_whole = JITSCOPE_ARRAY_RESERVE(sections, sections->count + 1) == 0;
        if (is_whole && address)
            sections->items[sections->count++] =
                (struct jitscope_section){.address = address, .index = index};
        LLVMMoveToNextSection(section);
    }
    LLVMDisposeSectionIterator(section);
    return is_whole;
}

static void notify_loaded(struct jitscope_cxx_listener *self, uint64_t key, LLVMBinaryRef file,
                          const struct load_info *info) {
    section_list sections = {0};
    bool is_whole = list_sections(file, info, &sections);
    LLVMMemoryBufferRef bytes = LLVMBinaryCopyMemoryBuffer(file); /* a view, despite the name */
    struct jitscope_object object = {
        .struct_size = sizeof object,
        .bytes = LLVMGetBufferStart(bytes),
        .size = LLVMGetBufferSize(bytes),
        .sections = sections.items,
        .section_count = sections.count,
    };
    self->loaded(self->context, key, is_whole ? &object : NULL);
    LLVMDisposeMemoryBuffer(bytes);
    free(sections.items);
}

static void notify_freeing(struct jitscope_cxx_listener *self, uint64_t key) {
    self->freeing(self->context, key);
}

static const struct {
    void (*destructors[2])(void *self);
    void (*loaded)(struct jitscope_cxx_listener *self, uint64_t key, LLVMBinaryRef file,
                   const struct load_info *info);
    void (*freeing)(struct jitscope_cxx_listener *self, uint64_t key);
} listener_functions = {{do_nothing, do_nothing}, notify_loaded, notify_freeing};

void mcjit_register_listener(LLVMExecutionEngineRef self, struct jitscope_cxx_listener *listener) __asm__(
    "_ZN4llvm5MCJIT24RegisterJITEventListenerEPNS_16JITEventListenerE");

void jitscope_cxx_listen_to_mcjit(struct jitscope_cxx_listener *listener, LLVMExecutionEngineRef engine) {
    listener->virtual_functions = &listener_functions;
    mcjit_register_listener(engine, listener);
}

void jitscope_cxx_listen_to_layer(struct jitscope_cxx_listener *listener, LLVMOrcObjectLayerRef layer) {
    listener->virtual_functions = &listener_functions;
    LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, (LLVMJITEventListenerRef)listener);
}

#if LLVM_VERSION_MAJOR < 18
extern const struct {
    const void *offset_and_type[2], *functions;
} runtime_dyld_table __asm__("_ZTVN4llvm3orc24RTDyldObjectLinkingLayerE");

bool jitscope_cxx_is_runtime_dyld(LLVMOrcObjectLayerRef layer) {
    return *(const void *const *)layer == &runtime_dyld_table.functions;
}
#endif

/* llvm::MemoryBuffer */

struct string_ref {
    const char *data;
    size_t size;
};

static void delete_buffer(void *self) {
    struct jitscope_cxx_buffer *buffer = self;
    buffer->deleted(buffer);
}

static struct string_ref buffer_identifier(void *self) {
    static const char name[] = "JIT object";
    (void)self;
    return (struct string_ref){name, sizeof name - 1};
}

/* Serves both for advice on paging, which returns nothing, and for the kind, where 0 says "from malloc". */
static int answer_zero(void *self) {
    (void)self;
    return 0;
}

static const struct {
    void (*destructors[2])(void *self);
    struct string_ref (*identifier)(void *self);
    int (*advice_and_kind[3])(void *self);
} buffer_functions = {
    {do_nothing, delete_buffer}, buffer_identifier, {answer_zero, answer_zero, answer_zero}};

LLVMMemoryBufferRef jitscope_cxx_wrap_buffer(struct jitscope_cxx_buffer *buffer,
                                             LLVMMemoryBufferRef contents) {
    buffer->virtual_functions = &buffer_functions;
    buffer->start = LLVMGetBufferStart(contents);
    buffer->end = buffer->start + LLVMGetBufferSize(contents);
    return (LLVMMemoryBufferRef)buffer;
}

/* llvm::Instruction */

bool has_allow_contract(LLVMValueRef self) __asm__("_ZNK4llvm11Instruction16hasAllowContractEv");
void set_fast(LLVMValueRef self, bool is_fast) __asm__("_ZN4llvm11Instruction7setFastEb");

bool jitscope_cxx_allows_contraction(LLVMValueRef instruction) {
    return has_allow_contract(instruction);
}

static bool is_floating_point(LLVMTypeRef type) {
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind || LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return (kind >= LLVMHalfTypeKind && kind <= LLVMPPC_FP128TypeKind) || kind == LLVMBFloatTypeKind;
}

void jitscope_cxx_clear_fast_math(LLVMValueRef instruction) {
    bool computes = LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
                    LLVMIsACallInst(instruction) || LLVMIsAPHINode(instruction) ||
                    LLVMIsASelectInst(instruction);
    if (LLVMIsAFCmpInst(instruction) || (computes && is_floating_point(LLVMTypeOf(instruction))))
        set_fast(instruction, false);
}
