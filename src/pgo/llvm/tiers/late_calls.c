#include "pgo/llvm/tiers/late_calls.h"

#include <errno.h>

#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/piece.h"

struct jitscope_late_name {
    atomic_uintptr_t address; /* 0 until a call has needed it, or a module has defined it */
    size_t callers;
    struct jitscope_late_name *next; /* with the same hash */
    char text[];
};

/* Names */

static struct jitscope_late_name *find_name(const struct jitscope_llvm_session *session, const char *text) {
    struct jitscope_late_name *name =
        jitscope_table_get_pointer(&session->late_names, jitscope_hash_text(text));
    while (name && strcmp(name->text, text) != 0)
        name = name->next;
    return name;
}

static struct jitscope_late_name *take_name(struct jitscope_llvm_session *session, const char *text) {
    struct jitscope_late_name *name = find_name(session, text);
    if (!name && (name = calloc(1, sizeof *name + strlen(text) + 1))) {
        memcpy(name->text, text, strlen(text) + 1);
        name->next = jitscope_table_get_pointer(&session->late_names, jitscope_hash_text(text));
        if (jitscope_table_put(&session->late_names, jitscope_hash_text(text), (uintptr_t)name) < 0) {
            free(name);
            return NULL;
        }
    }
    if (name)
        name->callers++;
    return name;
}

/* One that shares its hash stays. No real program has two such. */
static void release_name(struct jitscope_llvm_session *session, struct jitscope_late_name *name) {
    uint64_t hash = jitscope_hash_text(name->text);
    if (--name->callers > 0 || name->next || jitscope_table_get_pointer(&session->late_names, hash) != name)
        return;
    jitscope_table_remove(&session->late_names, hash);
    free(name);
}

static struct jitscope_late_name *name_of_export(const struct jitscope_tier_function *function) {
    return function->is_exported ? find_name(function->tiers->session, jitscope_tier_function_name(function))
                                 : NULL;
}

void jitscope_late_calls_add_exports(const struct jitscope_llvm_tiers *tiers) {
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        struct jitscope_late_name *name = name_of_export(function);
        if (name)
            name->address = function->identity;
    }
}

void jitscope_late_calls_remove(struct jitscope_llvm_tiers *tiers) {
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        struct jitscope_late_name *name = tiers->is_bound ? name_of_export(function) : NULL;
        if (name && name->address == function->identity)
            name->address = 0;
    }
    for (size_t i = 0; i < tiers->late_names.count; i++)
        release_name(tiers->session, tiers->late_names.items[i]);
}

/* Calls */

static uintptr_t look_in_modules(struct jitscope_llvm_session *session, struct jitscope_late_name *name) {
    pthread_mutex_lock(&session->lock);
    for (const struct jitscope_llvm_tiers *tiers = session->newest; tiers && !name->address;
         tiers = tiers->older) {
        const struct jitscope_tier_symbol *symbol = jitscope_tiers_find_symbol(tiers, name->text);
        if (symbol && symbol->function && symbol->function->is_exported)
            name->address = symbol->address;
    }
    pthread_mutex_unlock(&session->lock);
    return name->address;
}

static uintptr_t look_up(const struct jitscope_llvm_tiers *caller, struct jitscope_late_name *name) {
    struct jitscope_llvm_session *session = caller->session;
    int old_errno = errno;
    if (!look_in_modules(session, name) && session->options.resolve) {
        uintptr_t none = 0, address = session->options.resolve(session->options.context, name->text);
        atomic_compare_exchange_strong(&name->address, &none, address);
    }
    if (!name->address)
        jitscope_llvm_say(&caller->log, JITSCOPE_LLVM_ERROR, "%s was called, and no module defines it",
                          name->text);
    errno = old_errno;
    return name->address;
}

/* return name->address ? name->address : look_up(tiers, name); */
static LLVMValueRef add_finder(LLVMBuilderRef builder, LLVMValueRef callee,
                               const struct jitscope_llvm_tiers *tiers,
                               const struct jitscope_late_name *name) {
    LLVMContextRef context = jitscope_ir_context(callee);
    LLVMTypeRef pointer = LLVMTypeOf(callee);
    LLVMValueRef finder =
        LLVMAddFunction(LLVMGetGlobalParent(callee), "", LLVMFunctionType(pointer, NULL, 0, false));
    LLVMSetLinkage(finder, LLVMInternalLinkage);
    jitscope_ir_add_attribute(finder, "alwaysinline");
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, finder, ""));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMBasicBlockRef known = LLVMAppendBasicBlockInContext(context, finder, "");
    LLVMBasicBlockRef unknown = LLVMAppendBasicBlockInContext(context, finder, "");
    LLVMValueRef address = jitscope_ir_build_host_load(builder, pointer, &name->address);
    jitscope_ir_build_likely_branch(builder, LLVMBuildIsNotNull(builder, address, ""), known, unknown);
    LLVMPositionBuilderAtEnd(builder, known);
    LLVMBuildRet(builder, address);
    LLVMPositionBuilderAtEnd(builder, unknown);
    LLVMValueRef arguments[] = {jitscope_ir_word(context, (uintptr_t)tiers),
                                jitscope_ir_word(context, (uintptr_t)name)};
    LLVMBuildRet(builder, jitscope_ir_build_host_call(builder, (uintptr_t)look_up, pointer, arguments,
                                                      JITSCOPE_COUNT_OF(arguments)));
    return finder;
}

static int rewrite_calls(LLVMBuilderRef builder, LLVMValueRef callee, struct jitscope_llvm_tiers *tiers) {
    if (JITSCOPE_ARRAY_RESERVE(&tiers->late_names, tiers->late_names.count + 1) < 0)
        return -ENOMEM;
    pthread_mutex_lock(&tiers->session->lock);
    struct jitscope_late_name *name = take_name(tiers->session, jitscope_ir_name(callee));
    pthread_mutex_unlock(&tiers->session->lock);
    if (!name)
        return -ENOMEM;
    tiers->late_names.items[tiers->late_names.count++] = name;
    LLVMValueRef finder = add_finder(builder, callee, tiers, name);
    JITSCOPE_EACH_USE (use, callee) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!jitscope_ir_use_is_callee(use))
            continue;
        LLVMPositionBuilderBefore(builder, call);
        if (jitscope_ir_call_through(
                call, LLVMBuildCall2(builder, LLVMGlobalGetValueType(finder), finder, NULL, 0, "")) < 0)
            return -ENOMEM;
    }
    return 0;
}

int jitscope_late_calls_rewrite(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    int result = 0;
    JITSCOPE_EACH_FUNCTION (callee, module)
        if (result == 0 && LLVMIsDeclaration(callee) && !jitscope_ir_is_reserved(callee) &&
            LLVMGetLinkage(callee) == LLVMExternalLinkage &&
            !jitscope_piece_resolve(jitscope_ir_name(callee)))
            result = rewrite_calls(builder, callee, tiers);
    LLVMDisposeBuilder(builder);
    return result;
}
