#include "cli/jit/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include <libiberty/demangle.h>

#include "base/must.h"
#include "base/text.h"
#include "cli/command/messages.h"

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

/* Symbols */

static const char *name_of(LLVMValueRef global) {
    size_t length;
    const char *name = LLVMGetValueName2(global, &length);
    return length ? name : "";
}

static bool is_in_process(LLVMValueRef global) {
    const char *name = name_of(global);
    return dlsym(RTLD_DEFAULT, name + (*name == '\1'));
}

/* The module's variables, then its functions. `global` is NULL to start. */
static LLVMValueRef next_global(LLVMModuleRef module, LLVMValueRef global) {
    if (global && LLVMIsAFunction(global))
        return LLVMGetNextFunction(global);
    LLVMValueRef variable = global ? LLVMGetNextGlobal(global) : LLVMGetFirstGlobal(module);
    return variable ? variable : LLVMGetFirstFunction(module);
}

/* Whether it is defined elsewhere, though the module may know its body. LLVM supplies its own names. */
static bool is_import(LLVMValueRef global) {
    return (LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage) &&
           !jitscope_text_starts_with(name_of(global), "llvm.");
}

static void bind_address(LLVMValueRef global, uintptr_t address) {
    if (!global || !LLVMIsDeclaration(global))
        return;
    LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(global)));
    LLVMReplaceAllUsesWith(global, LLVMConstIntToPtr(LLVMConstInt(word, address, false), LLVMTypeOf(global)));
}

void jitscope_jit_bind_to_host(LLVMModuleRef module) {
    /* glibc links most of these into each program, and LLJIT has its own that never run. */
    bind_address(LLVMGetNamedFunction(module, "atexit"), (uintptr_t)atexit);
    bind_address(LLVMGetNamedFunction(module, "at_quick_exit"), (uintptr_t)at_quick_exit);
    bind_address(LLVMGetNamedFunction(module, "__cxa_atexit"), (uintptr_t)__cxa_atexit);
    bind_address(LLVMGetNamedFunction(module, "pthread_atfork"), (uintptr_t)pthread_atfork);
    static char library_handle; /* any address inside this program */
    bind_address(LLVMGetNamedGlobal(module, "__dso_handle"), (uintptr_t)&library_handle);

    for (LLVMValueRef global = NULL; (global = next_global(module, global));)
        if (is_import(global) && LLVMGetLinkage(global) == LLVMExternalWeakLinkage && !is_in_process(global))
            bind_address(global, 0);
    jitscope_llvm_bind_thread_locals(module);
}

static bool is_missing(LLVMValueRef global) {
    return is_import(global) && LLVMGetFirstUse(global) &&
           !((LLVMIsAFunction(global) || !LLVMIsThreadLocal(global)) && is_in_process(global));
}

bool jitscope_jit_lacks_imports(LLVMModuleRef module) {
    for (LLVMValueRef global = NULL; (global = next_global(module, global));)
        if (is_missing(global))
            return true;
    return false;
}

int jitscope_jit_check_imports(LLVMModuleRef module) {
    bool is_whole = true;
    for (LLVMValueRef global = NULL; (global = next_global(module, global));) {
        if (!is_missing(global))
            continue;
        char *spelling = cplus_demangle(name_of(global), DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
        jitscope_cli_say("unresolved symbol: %s", spelling ? spelling : name_of(global));
        free(spelling);
        is_whole = false;
    }
    return is_whole ? 0
                    : jitscope_cli_fail(-ENOENT,
                                        "name a shared library with --load, or join more IR with llvm-link");
}

/* Constructors */

struct constructor {
    uint64_t priority;
    size_t position;
    LLVMValueRef function;
};

static int compare_constructors(const void *first, const void *second) {
    const struct constructor *a = first, *b = second;
    return a->priority != b->priority ? JITSCOPE_COMPARE(a->priority, b->priority)
                                      : JITSCOPE_COMPARE(a->position, b->position);
}

static void make_table(LLVMModuleRef module, const char *list_name, const char *table_name, bool backwards) {
    JITSCOPE_ARRAY(struct constructor) constructors = {0};
    LLVMValueRef list = LLVMGetNamedGlobal(module, list_name);
    LLVMValueRef items = list ? LLVMGetInitializer(list) : NULL;
    for (int i = 0; items && i < LLVMGetNumOperands(items); i++) {
        LLVMValueRef item = LLVMGetOperand(items, i);
        if (LLVMIsAConstantStruct(item) && !LLVMIsNull(LLVMGetOperand(item, 1)))
            JITSCOPE_MUST_APPEND(&constructors,
                                 (struct constructor){LLVMConstIntGetZExtValue(LLVMGetOperand(item, 0)), i,
                                                      LLVMGetOperand(item, 1)});
    }
    JITSCOPE_ARRAY_SORT(&constructors, compare_constructors);

    LLVMTypeRef pointer = LLVMPointerType(LLVMInt8TypeInContext(LLVMGetModuleContext(module)), 0);
    LLVMValueRef *functions = jitscope_must_allocate(constructors.count + 1, sizeof(LLVMValueRef));
    for (size_t i = 0; i < constructors.count; i++)
        functions[backwards ? constructors.count - 1 - i : i] =
            LLVMConstPointerCast(constructors.items[i].function, pointer);
    functions[constructors.count] = LLVMConstNull(pointer);
    LLVMValueRef elements = LLVMConstArray(pointer, functions, constructors.count + 1);
    LLVMValueRef table = LLVMAddGlobal(module, LLVMTypeOf(elements), table_name);
    LLVMSetInitializer(table, elements);
    LLVMSetGlobalConstant(table, true);
    if (list) {
        LLVMReplaceAllUsesWith(list, LLVMConstNull(LLVMTypeOf(list)));
        LLVMDeleteGlobal(list);
    }
    free(functions);
    free(constructors.items);
}

void jitscope_jit_list_constructors(LLVMModuleRef module) {
    make_table(module, "llvm.global_ctors", JITSCOPE_JIT_CONSTRUCTORS, false);
    make_table(module, "llvm.global_dtors", JITSCOPE_JIT_DESTRUCTORS, true);
}
