/* JITLink takes no listener. With debug support on, it adds a copy of each object, with its addresses filled
 * in, to GDB's list, and it lets go of the object's buffer when linking ends. That is our cue to look in the
 * list. */
#include "pgo/llvm/jitlink.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "pgo/llvm/ir.h"
#include "pgo/llvm/log.h"

#if LLVM_VERSION_MAJOR >= 18
#include <llvm-c/LLJITUtils.h>
#endif

enum {
    CHECKS_FOR_EACH_LOAD = 16
}; /* slots of the table, so that loading costs the same however much is loaded */

struct gdb_entry {
    uintptr_t next, previous, image;
    uint64_t size;
};

struct jitscope_llvm_jit_descriptor {
    uint32_t version, action;
    uintptr_t relevant, first;
};

/* An object that is being linked. */
struct link {
    struct jitscope_cxx_buffer buffer;
    LLVMMemoryBufferRef object;
    struct jitscope_llvm_attachment *attachment;
    uintptr_t older_entries;
};

/* The list leads to images that have been unmapped, and other engines change it under a lock that we cannot
 * take.
 */
static bool read_safely(void *target, uintptr_t address, size_t size) {
    struct iovec to = {target, size}, from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

static uintptr_t newest_entry(const struct jitscope_llvm_attachment *attachment) {
    return __atomic_load_n(&attachment->gdb_list->first, __ATOMIC_ACQUIRE);
}

/* Freeing */

static bool is_freed(const struct jitscope_llvm_object *object) {
    void *witness = malloc(object->witness_size);
    bool freed = witness && (!read_safely(witness, object->witness, object->witness_size) ||
                             jitscope_hash_bytes(witness, object->witness_size) != object->witness_hash);
    free(witness);
    return freed;
}

static void sweep(struct jitscope_llvm_attachment *attachment, size_t slot_count) {
    const struct jitscope_table *objects = &attachment->objects;
    for (size_t checked = 0; checked < JITSCOPE_MIN(slot_count, objects->capacity);) {
        const struct jitscope_llvm_object *object =
            (void *)(uintptr_t)objects->entries[attachment->sweep_position % objects->capacity].value;
        if (object && is_freed(object)) {
            jitscope_attachment_unload(attachment, object->key); /* which may move another into this slot */
            continue;
        }
        attachment->sweep_position++;
        checked++;
    }
}

void jitscope_llvm_attachment_sweep(struct jitscope_llvm_attachment *attachment) {
    if (!attachment->gdb_list)
        return;
    pthread_mutex_lock(&attachment->lock);
    sweep(attachment, SIZE_MAX);
    pthread_mutex_unlock(&attachment->lock);
}

/* Loading */

/* Only the section headers differ between an object and its image. */
static bool is_image_of(const char *image, const char *object, size_t size,
                        struct jitscope_llvm_object *loaded) {
    Elf64_Ehdr header;
    if (size < sizeof header)
        return false;
    memcpy(&header, object, sizeof header);
    if (header.e_shoff >= size || memcmp(image, object, header.e_shoff) != 0)
        return false;
    loaded->witness = loaded->key + header.e_shoff;
    loaded->witness_size = size - header.e_shoff;
    loaded->witness_hash = jitscope_hash_bytes(image + header.e_shoff, loaded->witness_size);
    return true;
}

/* Finds nothing if linking failed. */
static bool find_image(const struct link *link, char *image, struct jitscope_llvm_object *loaded) {
    size_t size = LLVMGetBufferSize(link->object);
    struct gdb_entry entry;
    for (uintptr_t at = newest_entry(link->attachment); at && at != link->older_entries; at = entry.next) {
        if (!read_safely(&entry, at, sizeof entry))
            return false;
        loaded->key = entry.image;
        if (entry.size == size && read_safely(image, entry.image, size) &&
            is_image_of(image, LLVMGetBufferStart(link->object), size, loaded))
            return true;
    }
    return false;
}

static void end_link(struct jitscope_cxx_buffer *buffer) {
    struct link *link = (struct link *)buffer;
    struct jitscope_llvm_attachment *attachment = link->attachment;
    size_t size = LLVMGetBufferSize(link->object);
    char *image = malloc(size);
    struct jitscope_llvm_object loaded;
    if (image && find_image(link, image, &loaded)) {
        pthread_mutex_lock(&attachment->lock);
        sweep(attachment, CHECKS_FOR_EACH_LOAD);
        jitscope_attachment_load(
            attachment, &loaded,
            (struct jitscope_object){sizeof(struct jitscope_object), .bytes = image, .size = size});
        pthread_mutex_unlock(&attachment->lock);
    }
    free(image);
    LLVMDisposeMemoryBuffer(link->object);
    free(link);
}

static LLVMErrorRef begin_link(void *context, LLVMMemoryBufferRef *object) {
    struct jitscope_llvm_attachment *attachment = context;
    struct link *link = jitscope_agent_wants(attachment->agent) ? malloc(sizeof *link) : NULL;
    if (link) {
        *link = (struct link){{.deleted = end_link}, *object, attachment, newest_entry(attachment)};
        *object = jitscope_cxx_wrap_buffer(&link->buffer, *object);
    }
    return NULL;
}

/* LLVM-C has no other way to ask which linker an LLJIT has, and before LLVM 18 not even this. Returns as
 * jitscope_jitlink_follow() does. */
static int enable_debug_support(LLVMOrcLLJITRef jit, const struct jitscope_llvm_log *log) {
#if LLVM_VERSION_MAJOR < 18
    if (jitscope_cxx_is_runtime_dyld(LLVMOrcLLJITGetObjLinkingLayer(jit)))
        return 0;
    return JITSCOPE_LLVM_FAIL(log, -ENOTSUP, "before LLVM 18, an LLJIT must link with RuntimeDyld");
#else
    LLVMErrorRef error = LLVMOrcLLJITEnableDebugSupport(jit);
    if (!error)
        return 1;
    char *reason = LLVMGetErrorMessage(error);
    int result = strstr(reason, "requires JITLink") ? 0 : JITSCOPE_LLVM_FAIL(log, -ENOTSUP, "%s", reason);
    LLVMDisposeErrorMessage(reason);
    return result;
#endif
}

int jitscope_jitlink_follow(struct jitscope_llvm_attachment *attachment, LLVMOrcLLJITRef jit) {
    int result = enable_debug_support(jit, &attachment->log);
    if (result <= 0)
        return result;
    /* Looked up as LLVM's own references are: linking by name could give libjitscope's list instead. */
    struct jitscope_llvm_jit_descriptor copy, *list = dlsym(RTLD_DEFAULT, "__jit_debug_descriptor");
    if (!read_safely(&copy, (uintptr_t)list, sizeof copy))
        return JITSCOPE_LLVM_FAIL(&attachment->log, -ENOTSUP,
                                  "cannot read JITLink's list with process_vm_readv: %s", strerror(errno));
    attachment->gdb_list = list;
    LLVMOrcObjectTransformLayerSetTransform(LLVMOrcLLJITGetObjTransformLayer(jit), begin_link, attachment);
    return 1;
}
