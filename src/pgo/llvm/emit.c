#include "pgo/llvm/emit.h"

#include <limits.h>
#include <stddef.h>

#include <llvm-c/DebugInfo.h>

#include "pgo/llvm/ir_build.h"

#define THREAD_POINTER "llvm.thread.pointer"

static LLVMValueRef word(const struct jitscope_emitter *emitter, uint64_t value) {
    return jitscope_ir_word(emitter->context, value);
}

static void move_before(const struct jitscope_emitter *emitter, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(emitter->builder, instruction);
    LLVMSetCurrentDebugLocation2(emitter->builder, LLVMInstructionGetDebugLoc(instruction));
}

/* Type-based alias analysis */

static LLVMValueRef find_type_tag(LLVMModuleRef module, unsigned kind) {
    JITSCOPE_EACH_FUNCTION (function, module)
        JITSCOPE_EACH_INSTRUCTION (instruction, function)
            if (LLVMGetMetadata(instruction, kind))
                return LLVMGetMetadata(instruction, kind);
    return NULL;
}

/* A tag for a type of our own, beside `char` under the root of the module's types. It tells LLVM that
 * counting changes nothing that the program reads, and that a loop may keep its counts in registers. */
static LLVMValueRef make_counter_tag(const struct jitscope_emitter *emitter) {
    static const char name[] = "jitscope counter";
    enum { PARENT = 1, MOST_OPERANDS = 4 };
    LLVMValueRef node = find_type_tag(emitter->module, jitscope_ir_metadata_kind(emitter->context, "tbaa"));
    /* The second operand of a tag is its scalar type, and that of a scalar type is its parent. */
    while (node && LLVMGetMDNodeNumOperands(node) > PARENT) {
        LLVMValueRef operands[MOST_OPERANDS];
        if (LLVMGetMDNodeNumOperands(node) > MOST_OPERANDS)
            return NULL;
        LLVMGetMDNodeOperands(node, operands);
        if (!operands[PARENT] || LLVMIsAConstant(operands[PARENT]) || operands[PARENT] == node)
            return NULL;
        node = LLVMIsAMDNode(operands[PARENT]);
    }
    if (!node)
        return NULL;
    LLVMValueRef type[] = {LLVMMDStringInContext(emitter->context, name, sizeof name - 1), node,
                           word(emitter, 0)};
    LLVMValueRef counter = LLVMMDNodeInContext(emitter->context, type, JITSCOPE_COUNT_OF(type));
    LLVMValueRef tag[] = {counter, counter, word(emitter, 0)};
    return LLVMMDNodeInContext(emitter->context, tag, JITSCOPE_COUNT_OF(tag));
}

static LLVMValueRef tag_access(const struct jitscope_emitter *emitter, LLVMValueRef access,
                               bool is_volatile) {
    LLVMSetVolatile(access, is_volatile);
    if (emitter->counter_tag)
        LLVMSetMetadata(access, jitscope_ir_metadata_kind(emitter->context, "tbaa"), emitter->counter_tag);
    return access;
}

/* Counters and bitmaps */

static void build_plain_update(const struct jitscope_emitter *emitter, LLVMOpcode operation,
                               LLVMValueRef pointer, LLVMValueRef operand, bool is_volatile) {
    LLVMValueRef old = LLVMBuildLoad2(emitter->builder, LLVMTypeOf(operand), pointer, "");
    LLVMValueRef new =
        LLVMBuildBinOp(emitter->builder, operation, tag_access(emitter, old, is_volatile), operand, "");
    tag_access(emitter, LLVMBuildStore(emitter->builder, new, pointer), is_volatile);
}

/* `operation` is LLVMAdd or LLVMOr. */
static void build_update(const struct jitscope_emitter *emitter, LLVMOpcode operation, LLVMValueRef pointer,
                         LLVMValueRef operand) {
    if (emitter->flags & JITSCOPE_LLVM_ATOMIC_COUNTERS)
        LLVMBuildAtomicRMW(emitter->builder,
                           operation == LLVMAdd ? LLVMAtomicRMWBinOpAdd : LLVMAtomicRMWBinOpOr, pointer,
                           operand, LLVMAtomicOrderingMonotonic, false);
    else
        build_plain_update(emitter, operation, pointer, operand,
                           emitter->flags & JITSCOPE_LLVM_LIVE_COUNTERS);
}

static void build_cover(const struct jitscope_emitter *emitter, LLVMValueRef call, uint8_t *counters) {
    uint8_t *counter = counters + jitscope_probe_number(call, JITSCOPE_COUNTER_INDEX);
    LLVMValueRef store = LLVMBuildStore(emitter->builder, LLVMConstNull(emitter->byte),
                                        jitscope_ir_pointer(emitter->byte, (uintptr_t)counter));
    tag_access(emitter, store, emitter->flags & JITSCOPE_LLVM_LIVE_COUNTERS);
}

/* Sets the bit of the test vector that the function has just worked out. */
static void build_bitmap_update(const struct jitscope_emitter *emitter, LLVMValueRef call, uint8_t *bitmap) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef vector = LLVMBuildLoad2(builder, LLVMInt32TypeInContext(emitter->context),
                                         LLVMGetOperand(call, JITSCOPE_BITMAP_VECTOR), "");
    LLVMValueRef bit = LLVMBuildAdd(builder, LLVMBuildZExt(builder, vector, emitter->word, ""),
                                    word(emitter, jitscope_probe_number(call, JITSCOPE_BITMAP_BITS)), "");
    LLVMValueRef offset = LLVMBuildUDiv(builder, bit, word(emitter, CHAR_BIT), "");
    LLVMValueRef shift = LLVMBuildURem(builder, bit, word(emitter, CHAR_BIT), "");
    LLVMValueRef mask = LLVMBuildShl(builder, word(emitter, 1), shift, "");
    LLVMValueRef start = jitscope_ir_pointer(emitter->byte, (uintptr_t)bitmap);
    build_update(emitter, LLVMOr, LLVMBuildGEP2(builder, emitter->byte, start, &offset, 1, ""),
                 LLVMBuildTrunc(builder, mask, emitter->byte, ""));
}

/* Helpers: a probe that needs a branch calls one, and LLVM inlines it. All their parameters are words. */

static LLVMTypeRef helper_type(const struct jitscope_emitter *emitter, unsigned parameter_count) {
    LLVMTypeRef parameters[] = {emitter->word, emitter->word, emitter->word};
    return LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), parameters, parameter_count, false);
}

static LLVMValueRef begin_helper(const struct jitscope_emitter *emitter, const char *name,
                                 unsigned parameter_count) {
    LLVMValueRef helper = LLVMAddFunction(emitter->module, name, helper_type(emitter, parameter_count));
    LLVMSetLinkage(helper, LLVMInternalLinkage);
    jitscope_ir_add_attribute(helper, "noinline");
    jitscope_ir_add_attribute(helper, "nounwind");
    jitscope_ir_add_attribute(helper, "willreturn");
    LLVMPositionBuilderAtEnd(emitter->builder, LLVMAppendBasicBlockInContext(emitter->context, helper, ""));
    LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
    return helper;
}

/* Unless `condition` holds, passes the helper's first parameters to the runtime and returns. */
static void build_runtime_call_unless(const struct jitscope_emitter *emitter, LLVMValueRef helper,
                                      LLVMValueRef condition, uintptr_t runtime_function,
                                      unsigned argument_count) {
    LLVMBasicBlockRef usual = LLVMAppendBasicBlockInContext(emitter->context, helper, "");
    LLVMBasicBlockRef rare = LLVMAppendBasicBlockInContext(emitter->context, helper, "");
    jitscope_ir_build_likely_branch(emitter->builder, condition, usual, rare);

    LLVMValueRef arguments[] = {LLVMGetParam(helper, 0), LLVMGetParam(helper, argument_count - 1)};
    LLVMTypeRef type = helper_type(emitter, argument_count);
    LLVMPositionBuilderAtEnd(emitter->builder, rare);
    LLVMBuildCall2(emitter->builder, type, jitscope_ir_pointer(type, runtime_function), arguments,
                   argument_count, "");
    LLVMBuildRetVoid(emitter->builder);
    LLVMPositionBuilderAtEnd(emitter->builder, usual);
}

static LLVMValueRef build_word_pointer(const struct jitscope_emitter *emitter, LLVMValueRef address,
                                       int64_t offset) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef index = word(emitter, offset);
    LLVMValueRef base = LLVMBuildIntToPtr(builder, address, LLVMPointerType(emitter->byte, 0), "");
    return LLVMBuildBitCast(builder, LLVMBuildGEP2(builder, emitter->byte, base, &index, 1, ""),
                            LLVMPointerType(emitter->word, 0), "");
}

static LLVMValueRef build_word_load(const struct jitscope_emitter *emitter, LLVMValueRef address,
                                    int64_t offset, bool is_volatile) {
    LLVMValueRef pointer = build_word_pointer(emitter, address, offset);
    return tag_access(emitter, LLVMBuildLoad2(emitter->builder, emitter->word, pointer, ""), is_volatile);
}

static LLVMValueRef build_thread_pointer(const struct jitscope_emitter *emitter) {
    unsigned id = LLVMLookupIntrinsicID(THREAD_POINTER, strlen(THREAD_POINTER));
    LLVMTypeRef pointer = LLVMPointerType(emitter->byte, 0);
    LLVMValueRef intrinsic =
        LLVMGetIntrinsicDeclaration(emitter->module, id, &pointer, LLVMIntrinsicIsOverloaded(id) ? 1 : 0);
    LLVMValueRef call =
        LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(intrinsic), intrinsic, NULL, 0, "");
    return LLVMBuildPtrToInt(emitter->builder, call, emitter->word, "");
}

/* record(site, value, key), as <jitscope/runtime.h> spells it out under "Recording a value without a call".
 */
static LLVMValueRef define_record_value(const struct jitscope_emitter *emitter) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef helper = begin_helper(emitter, "jitscope.record_value", 3);
    LLVMValueRef value = LLVMGetParam(helper, 1), key = LLVMGetParam(helper, 2);

    LLVMValueRef table =
        build_word_load(emitter, build_thread_pointer(emitter), jitscope_rt_table_offset(), true);
    LLVMValueRef multiplier =
        build_word_load(emitter, table, offsetof(struct jitscope_rt_table, multiplier), false);
    LLVMValueRef shift = build_word_load(emitter, table, offsetof(struct jitscope_rt_table, shift), false);
    LLVMValueRef hash = LLVMBuildMul(builder, LLVMBuildAdd(builder, value, key, ""), multiplier, "");
    LLVMValueRef offset =
        LLVMBuildMul(builder, LLVMBuildLShr(builder, hash, shift, ""), word(emitter, sizeof(void *)), "");
    LLVMValueRef entry = build_word_load(emitter, LLVMBuildAdd(builder, table, offset, ""),
                                         sizeof(struct jitscope_rt_table), true);

    LLVMValueRef its_value =
        build_word_load(emitter, entry, offsetof(struct jitscope_rt_entry, value), false);
    LLVMValueRef its_key = build_word_load(emitter, entry, offsetof(struct jitscope_rt_entry, key), false);
    LLVMValueRef found = LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntEQ, its_value, value, ""),
                                      LLVMBuildICmp(builder, LLVMIntEQ, its_key, key, ""), "");
    build_runtime_call_unless(emitter, helper, found, (uintptr_t)jitscope_rt_site_record, 2);
    build_plain_update(emitter, LLVMAdd,
                       build_word_pointer(emitter, entry, offsetof(struct jitscope_rt_entry, count)),
                       word(emitter, 1), true);
    LLVMBuildRetVoid(builder);
    return helper;
}

/* set_timestamp(counters). A stamp that is not yet set is all zeros or all ones. */
static LLVMValueRef define_set_timestamp(const struct jitscope_emitter *emitter) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef helper = begin_helper(emitter, "jitscope.set_timestamp", 1);
    LLVMValueRef stamp = build_word_load(emitter, LLVMGetParam(helper, 0), 0, true);
    LLVMValueRef is_set = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, stamp, ""),
                                       LLVMBuildIsNotNull(builder, LLVMBuildNot(builder, stamp, ""), ""), "");
    build_runtime_call_unless(emitter, helper, is_set, (uintptr_t)jitscope_rt_timestamp_set, 1);
    LLVMBuildRetVoid(builder);
    return helper;
}

static void build_helper_call(const struct jitscope_emitter *emitter, LLVMValueRef helper,
                              LLVMValueRef *arguments) {
    LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(helper), helper, arguments,
                   LLVMCountParams(helper), "");
}

static LLVMValueRef declare_deferred_count(const struct jitscope_emitter *emitter) {
    LLVMValueRef count = LLVMAddFunction(emitter->module, "jitscope.count", helper_type(emitter, 2));
    jitscope_ir_add_attribute(count, "nounwind");
    jitscope_ir_add_attribute(count, "willreturn");
    jitscope_ir_add_attribute(count, "nomerge"); /* two calls made into one would have no constant address */
    LLVMAddTargetDependentFunctionAttr(count, "call-inline-cost", "0");
    return count;
}

static void build_increment(const struct jitscope_emitter *emitter, LLVMValueRef call, uint64_t *counters,
                            LLVMValueRef step) {
    uint64_t *counter = counters + jitscope_probe_number(call, JITSCOPE_COUNTER_INDEX);
    if (emitter->deferred_count)
        build_helper_call(emitter, emitter->deferred_count,
                          (LLVMValueRef[]){word(emitter, (uintptr_t)counter), step});
    else
        jitscope_emit_increment(emitter, call, counter, step);
}

static void build_value(const struct jitscope_emitter *emitter, LLVMValueRef call,
                        const struct jitscope_rt_function *function) {
    struct jitscope_rt_site *site =
        jitscope_rt_function_site(function, jitscope_probe_number(call, JITSCOPE_VALUE_KIND),
                                  jitscope_probe_number(call, JITSCOPE_VALUE_SITE));
    LLVMValueRef arguments[] = {word(emitter, (uintptr_t)site), LLVMGetOperand(call, JITSCOPE_VALUE_SEEN),
                                word(emitter, jitscope_rt_site_key(site))};
    build_helper_call(emitter, emitter->record_value, arguments);
}

static void emit_probe(struct jitscope_emitter *emitter, const struct jitscope_probe *probe,
                       const struct jitscope_rt_function *function) {
    if (probe->kind == JITSCOPE_PROBE_VALUE && !emitter->record_value)
        emitter->record_value = define_record_value(emitter);
    if (probe->kind == JITSCOPE_PROBE_TIMESTAMP && !emitter->set_timestamp)
        emitter->set_timestamp = define_set_timestamp(emitter);
    bool counts = probe->kind == JITSCOPE_PROBE_INCREMENT || probe->kind == JITSCOPE_PROBE_STEP;
    if (counts && (emitter->flags & JITSCOPE_LLVM_MERGED_COUNTERS) && !emitter->deferred_count)
        emitter->deferred_count = declare_deferred_count(emitter);

    LLVMValueRef call = probe->call;
    void *counters = jitscope_rt_function_counters(function);
    move_before(emitter, call);
    switch (probe->kind) {
    case JITSCOPE_PROBE_INCREMENT:
        build_increment(emitter, call, counters, word(emitter, 1));
        break;
    case JITSCOPE_PROBE_STEP:
        build_increment(emitter, call, counters, LLVMGetOperand(call, JITSCOPE_COUNTER_STEP));
        break;
    case JITSCOPE_PROBE_COVER:
        build_cover(emitter, call, counters);
        break;
    case JITSCOPE_PROBE_TIMESTAMP:
        build_helper_call(emitter, emitter->set_timestamp,
                          &(LLVMValueRef){word(emitter, (uintptr_t)counters)});
        break;
    case JITSCOPE_PROBE_VALUE:
        build_value(emitter, call, function);
        break;
    case JITSCOPE_PROBE_BITMAP_UPDATE:
        build_bitmap_update(emitter, call, jitscope_rt_function_bitmap(function));
        break;
    default:
        break;
    }
}

void jitscope_emit_probes(struct jitscope_emitter *emitter, const struct jitscope_probes *probes,
                          struct jitscope_rt_function *const *functions) {
    for (size_t i = 0; i < probes->calls.count; i++)
        emit_probe(emitter, &probes->calls.items[i], functions[probes->calls.items[i].record]);
}

void jitscope_emit_increment(const struct jitscope_emitter *emitter, LLVMValueRef before, uint64_t *counter,
                             LLVMValueRef step) {
    move_before(emitter, before);
    build_update(emitter, LLVMAdd, jitscope_ir_pointer(emitter->word, (uintptr_t)counter), step);
}

void jitscope_emitter_release_helpers(const struct jitscope_emitter *emitter) {
    LLVMValueRef helpers[] = {emitter->record_value, emitter->set_timestamp};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(helpers); i++) {
        if (!helpers[i])
            continue;
        jitscope_ir_remove_attribute(helpers[i], "noinline");
        jitscope_ir_add_attribute(helpers[i], "alwaysinline");
    }
}

struct jitscope_emitter jitscope_emitter_make(LLVMModuleRef module, uint64_t flags) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    struct jitscope_emitter emitter = {
        .module = module,
        .context = context,
        .builder = LLVMCreateBuilderInContext(context),
        .byte = LLVMInt8TypeInContext(context),
        .word = LLVMInt64TypeInContext(context),
        .flags = flags,
    };
    emitter.counter_tag = make_counter_tag(&emitter);
    return emitter;
}

void jitscope_emitter_free(struct jitscope_emitter *emitter) {
    LLVMDisposeBuilder(emitter->builder);
}
