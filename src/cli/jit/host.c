#include "cli/jit/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "base/must.h"
#include "object/demangle.h"
#include "pgo/llvm/ir.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/thread_local.h"

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

static bool is_in_process(LLVMValueRef global) {
    const char *name = jitscope_ir_name(global);
    return dlsym(RTLD_DEFAULT, name + (*name == '\1'));
}

/* Symbols */

static void bind_address(LLVMValueRef global, uintptr_t address) {
    if (global && LLVMIsDeclaration(global))
        LLVMReplaceAllUsesWith(global, jitscope_ir_pointer(LLVMGlobalGetValueType(global), address));
}

/* JIT code emulates thread-local storage, and so cannot reach a library's, which std::call_once must. dlsym
 * gives the calling thread's copy. */
static void bind_thread_local(LLVMValueRef variable) {
    LLVMContextRef context = jitscope_ir_context(variable);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    jitscope_thread_local_redirect(builder, variable);
    LLVMValueRef arguments[] = {jitscope_ir_word(context, (uintptr_t)RTLD_DEFAULT),
                                LLVMBuildGlobalString(builder, jitscope_ir_name(variable), "")};
    LLVMTypeRef parameters[] = {LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[1])};
    LLVMTypeRef type =
        LLVMFunctionType(LLVMTypeOf(variable), parameters, JITSCOPE_COUNT_OF(parameters), false);
    LLVMBuildRet(builder, LLVMBuildCall2(builder, type, jitscope_ir_pointer(type, (uintptr_t)dlsym),
                                         arguments, JITSCOPE_COUNT_OF(arguments), ""));
    LLVMDisposeBuilder(builder);
}

void jitscope_jit_bind_to_host(LLVMModuleRef module, void (*exit_function)(int)) {
    /* glibc links most of these into each program, and LLJIT has its own that never run. */
    bind_address(LLVMGetNamedFunction(module, "exit"), (uintptr_t)exit_function);
    bind_address(LLVMGetNamedFunction(module, "atexit"), (uintptr_t)atexit);
    bind_address(LLVMGetNamedFunction(module, "at_quick_exit"), (uintptr_t)at_quick_exit);
    bind_address(LLVMGetNamedFunction(module, "__cxa_atexit"), (uintptr_t)__cxa_atexit);
    bind_address(LLVMGetNamedFunction(module, "pthread_atfork"), (uintptr_t)pthread_atfork);
    static char library_handle; /* any address inside this program */
    bind_address(LLVMGetNamedGlobal(module, "__dso_handle"), (uintptr_t)&library_handle);

    JITSCOPE_EACH_GLOBAL (global, module) {
        if (!LLVMIsDeclaration(global) || jitscope_ir_is_reserved(global))
            continue;
        if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage && !is_in_process(global))
            bind_address(global, 0);
        else if (!jitscope_ir_has_address(global) && is_in_process(global))
            bind_thread_local(global);
    }
}

int jitscope_jit_check_imports(LLVMModuleRef module, const struct jitscope_llvm_log *log) {
    bool is_whole = true;
    JITSCOPE_EACH_GLOBAL (global, module) {
        if (!jitscope_ir_is_import(global) || jitscope_ir_is_reserved(global) || !LLVMGetFirstUse(global))
            continue;
        if (jitscope_ir_has_address(global) && is_in_process(global))
            continue;
        char *spelling = jitscope_demangle(jitscope_ir_name(global));
        jitscope_llvm_say(log, JITSCOPE_LLVM_ERROR, "unresolved symbol: %s",
                          spelling ? spelling : jitscope_ir_name(global));
        free(spelling);
        is_whole = false;
    }
    return is_whole ? 0
                    : JITSCOPE_LLVM_FAIL(log, -ENOENT,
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

    jitscope_ir_values table = {0};
    for (size_t i = 0; i < constructors.count; i++)
        JITSCOPE_MUST_APPEND(&table, constructors.items[backwards ? constructors.count - 1 - i : i].function);
    JITSCOPE_MUST_APPEND(&table, jitscope_ir_pointer(LLVMInt8TypeInContext(LLVMGetModuleContext(module)), 0));
    jitscope_ir_add_table(module, table_name, &table);
    if (list)
        jitscope_ir_delete(list);
    free(table.items);
    free(constructors.items);
}

void jitscope_jit_list_constructors(LLVMModuleRef module) {
    make_table(module, "llvm.global_ctors", JITSCOPE_JIT_CONSTRUCTORS, false);
    make_table(module, "llvm.global_dtors", JITSCOPE_JIT_DESTRUCTORS, true);
}
