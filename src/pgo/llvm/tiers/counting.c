#include "pgo/llvm/tiers/counting.h"

#include <errno.h>

#include <llvm-c/DebugInfo.h>

#include "base/clock.h"
#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/hooks.h"
#include "pgo/llvm/tiers/loop_resume.h"

struct emitter {
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef word;
    struct jitscope_tier_function *function;
    enum jitscope_tier_level tier;
};

static struct emitter open_emitter(LLVMValueRef body, struct jitscope_tier_function *function,
                                   enum jitscope_tier_level tier) {
    LLVMContextRef context = jitscope_ir_context(body);
    return (struct emitter){context, LLVMCreateBuilderInContext(context), LLVMInt64TypeInContext(context),
                            function, tier};
}

static LLVMValueRef word(const struct emitter *emitter, uint64_t value) {
    return jitscope_ir_word(emitter->context, value);
}

/* Counters and sites */

static int allocate_counts(LLVMValueRef body, struct jitscope_tier_function *function) {
    if (function->counters)
        return 0;
    size_t counter_count = 0, site_count = 0;
    JITSCOPE_EACH_BLOCK (block, body)
        counter_count += jitscope_counts_has_counter(block);
    JITSCOPE_EACH_INSTRUCTION (instruction, body) {
        enum jitscope_counted kind = jitscope_counts_kind(instruction);
        counter_count += kind == JITSCOPE_COUNTED_SELECT;
        site_count += kind > JITSCOPE_COUNTED_SELECT;
    }
    free(function->sites);
    function->sites = site_count ? calloc(site_count, sizeof *function->sites) : NULL;
    if ((site_count && !function->sites) ||
        !(function->counters = calloc(counter_count + 1, sizeof(atomic_ulong))))
        return -ENOMEM;
    function->counter_count = counter_count;
    function->site_count = site_count;
    function->counting_since = jitscope_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    return 0;
}

static void build_record(const struct emitter *emitter, struct jitscope_tier_site *site, LLVMValueRef value) {
    LLVMValueRef arguments[] = {word(emitter, (uintptr_t)site),
                                LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind
                                    ? LLVMBuildPtrToInt(emitter->builder, value, emitter->word, "")
                                    : LLVMBuildZExtOrBitCast(emitter->builder, value, emitter->word, "")};
    jitscope_ir_build_host_call(emitter->builder, (uintptr_t)jitscope_hook_record,
                                LLVMVoidTypeInContext(emitter->context), arguments,
                                JITSCOPE_COUNT_OF(arguments));
}

static void add_counters(const struct emitter *emitter, LLVMValueRef body) {
    LLVMBuilderRef builder = emitter->builder;
    atomic_ulong *counter = emitter->function->counters;
    struct jitscope_tier_site *site = emitter->function->sites;
    JITSCOPE_EACH_BLOCK (block, body)
        if (jitscope_counts_has_counter(block)) {
            LLVMPositionBuilderBefore(builder, jitscope_ir_block_start(block));
            jitscope_ir_build_host_add(builder, counter++, word(emitter, 1));
        }
    JITSCOPE_EACH_INSTRUCTION (instruction, body) {
        enum jitscope_counted kind = jitscope_counts_kind(instruction);
        if (kind == JITSCOPE_COUNTED_NOTHING)
            continue;
        LLVMPositionBuilderBefore(builder, instruction);
        if (kind == JITSCOPE_COUNTED_SELECT) {
            LLVMValueRef condition = LLVMBuildFreeze(builder, LLVMGetOperand(instruction, 0), "");
            jitscope_ir_build_host_add(builder, counter++,
                                       LLVMBuildZExt(builder, condition, emitter->word, ""));
        } else {
            build_record(emitter, site++,
                         kind == JITSCOPE_COUNTED_TARGET ? LLVMGetCalledValue(instruction)
                                                         : LLVMGetOperand(instruction, 2));
        }
    }
}

/* Checks */

/* Leaves the builder at the end of what came before `place`, and gives the block of the rest. */
static LLVMBasicBlockRef cut_before(const struct emitter *emitter, LLVMValueRef place) {
    LLVMBasicBlockRef head = LLVMGetInstructionParent(place), rest = jitscope_cxx_split_block(place);
    LLVMPositionBuilderAtEnd(emitter->builder, head);
    LLVMSetCurrentDebugLocation2(emitter->builder, LLVMInstructionGetDebugLoc(place));
    return rest;
}

/* Nearly always goes on to `rest`. The builder is left where it goes if the value is 0. */
static void build_unless_zero(const struct emitter *emitter, LLVMValueRef value, LLVMBasicBlockRef rest) {
    LLVMBasicBlockRef rare =
        LLVMAppendBasicBlockInContext(emitter->context, LLVMGetBasicBlockParent(rest), "");
    jitscope_ir_build_likely_branch(emitter->builder, LLVMBuildIsNotNull(emitter->builder, value, ""), rest,
                                    rare);
    LLVMPositionBuilderAtEnd(emitter->builder, rare);
}

/* Likewise if it is not. */
static void build_if_zero(const struct emitter *emitter, LLVMValueRef value, LLVMBasicBlockRef rest) {
    LLVMBasicBlockRef other =
        LLVMAppendBasicBlockInContext(emitter->context, LLVMGetBasicBlockParent(rest), "");
    LLVMBuildCondBr(emitter->builder, LLVMBuildIsNull(emitter->builder, value, ""), rest, other);
    LLVMPositionBuilderAtEnd(emitter->builder, other);
}

/* if (!(++calls & mask)) tick(function); */
static void add_tick(const struct emitter *emitter, LLVMValueRef place) {
    LLVMBuilderRef builder = emitter->builder;
    struct jitscope_tier_function *function = emitter->function;
    bool is_baseline = emitter->tier == JITSCOPE_BASELINE;
    LLVMBasicBlockRef rest = cut_before(emitter, place);
    LLVMValueRef calls =
        jitscope_ir_build_host_add(builder, &function->in[emitter->tier].calls.count, word(emitter, 1));
    uint64_t mask =
        is_baseline ? jitscope_hooks_baseline_mask(function) : jitscope_hooks_mask(function->tiers);
    build_unless_zero(emitter, LLVMBuildAnd(builder, calls, word(emitter, mask), ""), rest);
    LLVMValueRef argument = word(emitter, (uintptr_t)function);
    jitscope_ir_build_host_call(builder,
                                (uintptr_t)(is_baseline ? jitscope_hook_baseline_tick : jitscope_hook_tick),
                                LLVMVoidTypeInContext(emitter->context), &argument, 1);
    LLVMBuildBr(builder, rest);
}

/* if (!(++trips & mask) && (resume = poll(loop, tier))) return resume(&(state){live values}); */
static void add_poll(const struct emitter *emitter, LLVMValueRef marker) {
    LLVMBuilderRef builder = emitter->builder;
    struct jitscope_tier_loop *loop = jitscope_loop_of(marker, emitter->function);
    struct jitscope_loop_stay *stay = &loop->in[emitter->tier];
    if (!stay->resume)
        jitscope_count_write(&stay->mask, jitscope_hooks_mask(emitter->function->tiers));
    LLVMBasicBlockRef rest = cut_before(emitter, marker);
    LLVMValueRef trips = jitscope_ir_build_host_add(builder, &stay->trips.count, word(emitter, 1));
    LLVMValueRef mask = jitscope_ir_build_host_load(builder, emitter->word, &stay->mask);
    build_unless_zero(emitter, LLVMBuildAnd(builder, trips, mask, ""), rest);
    LLVMValueRef arguments[] = {word(emitter, (uintptr_t)loop), word(emitter, emitter->tier)};
    LLVMValueRef resume = jitscope_ir_build_host_call(builder, (uintptr_t)jitscope_hook_poll, emitter->word,
                                                      arguments, JITSCOPE_COUNT_OF(arguments));
    if (loop->obstacle) {
        LLVMBuildBr(builder, rest);
    } else {
        build_if_zero(emitter, resume, rest);
        jitscope_loop_build_leaving(builder, marker, resume, false);
    }
    LLVMInstructionEraseFromParent(marker);
}

static void add_polls(const struct emitter *emitter, LLVMValueRef body) {
    JITSCOPE_EACH_INSTRUCTION (instruction, body)
        if (jitscope_loop_is_marker(instruction))
            add_poll(emitter, instruction);
}

/* return callee(the arguments of the builder's function); */
static int build_passing_on(const struct emitter *emitter, LLVMValueRef callee, bool must_jump) {
    LLVMValueRef body = LLVMGetBasicBlockParent(LLVMGetInsertBlock(emitter->builder));
    LLVMValueRef *arguments = calloc(LLVMCountParams(body) + 1, sizeof *arguments);
    if (!arguments)
        return -ENOMEM;
    LLVMGetParams(body, arguments);
    LLVMValueRef call = LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(body), callee, arguments,
                                       LLVMCountParams(body), "");
    LLVMSetTailCall(call, !jitscope_ir_takes_copies(body));
    if (must_jump && LLVMIsTailCall(call))
        jitscope_cxx_require_tail_call(call);
    jitscope_ir_build_return(emitter->builder, call);
    free(arguments);
    return jitscope_ir_copy_convention(body, call);
}

/* if (forward) return forward(arguments); */
static int add_entry_check(const struct emitter *emitter, LLVMValueRef place) {
    static const char *const frame_readers[] = {"llvm.returnaddress", "llvm.addressofreturnaddress"};
    LLVMValueRef body = jitscope_ir_function_of(place);
    bool must_jump = emitter->function->has_stack_maps ||
                     jitscope_ir_calls_any(body, frame_readers, JITSCOPE_COUNT_OF(frame_readers));
    LLVMBasicBlockRef rest = cut_before(emitter, place);
    LLVMValueRef forward =
        jitscope_ir_build_host_load(emitter->builder, LLVMTypeOf(body), &emitter->function->forward);
    build_if_zero(emitter, forward, rest);
    return build_passing_on(emitter, forward, must_jump);
}

/* return (forward ? forward : body)(arguments), as a function of its own that takes the body's name. With
 * AVX, LLVM overruns the frame of one that both reads its variadic arguments and passes them on. */
static int add_variadic_front(const struct emitter *emitter, LLVMValueRef body) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef front = jitscope_ir_declare_like(body);
    if (!front)
        return -ENOMEM;
    LLVMReplaceAllUsesWith(body, front);
    LLVMSetLinkage(front, LLVMGetLinkage(body));
    LLVMSetVisibility(front, LLVMGetVisibility(body));
    jitscope_ir_set_linkage(body, LLVMInternalLinkage);
    const char *name = jitscope_tier_function_name(emitter->function);
    jitscope_ir_rename(body, "");
    jitscope_ir_rename(front, name);
    jitscope_ir_rename(body, name); /* to which LLVM adds a number */

    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(emitter->context, front, ""));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef forward =
        jitscope_ir_build_host_load(builder, LLVMTypeOf(body), &emitter->function->forward);
    return build_passing_on(
        emitter, LLVMBuildSelect(builder, LLVMBuildIsNull(builder, forward, ""), body, forward, ""), true);
}

/* Variables stay in the entry block, where they are part of the frame. Gives what follows them. */
static LLVMValueRef gather_variables(const struct emitter *emitter, LLVMValueRef body) {
    LLVMValueRef first = jitscope_ir_first_instruction(body);
    while (jitscope_ir_is_fixed_variable(first))
        first = LLVMGetNextInstruction(first);
    JITSCOPE_IR_EACH (LLVMValueRef, instruction, first, LLVMGetNextInstruction)
        if (jitscope_ir_is_fixed_variable(instruction))
            jitscope_ir_move_before(emitter->builder, instruction, first);
    return first;
}

int jitscope_counting_add(LLVMValueRef body, struct jitscope_tier_function *function,
                          enum jitscope_tier_level tier) {
    if (tier == JITSCOPE_COUNTING && allocate_counts(body, function) < 0)
        return -ENOMEM;
    struct emitter emitter = open_emitter(body, function, tier);
    if (tier == JITSCOPE_COUNTING)
        add_counters(&emitter, body);
    add_polls(&emitter, body);
    LLVMValueRef start = gather_variables(&emitter, body);
    bool is_resident = function->role == JITSCOPE_ROLE_RESIDENT;
    bool is_variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(body));
    int result = is_resident && !is_variadic ? add_entry_check(&emitter, start) : 0;
    add_tick(&emitter, start);
    if (is_resident && is_variadic)
        result = add_variadic_front(&emitter, body);
    LLVMDisposeBuilder(emitter.builder);
    return result;
}

LLVMValueRef jitscope_counting_add_from(LLVMValueRef body, const struct jitscope_tier_loop *loop) {
    if (allocate_counts(body, loop->function) < 0)
        return NULL;
    struct emitter emitter = open_emitter(body, loop->function, JITSCOPE_COUNTING);
    add_counters(&emitter, body);
    LLVMValueRef resume = jitscope_loop_resume(jitscope_loop_find_marker(body, loop));
    if (resume) {
        jitscope_cxx_drop_slots(resume);
        add_polls(&emitter, resume);
    }
    LLVMDisposeBuilder(emitter.builder);
    return resume;
}

int jitscope_counting_add_heat(LLVMValueRef body, struct jitscope_tier_function *function) {
    struct jitscope_flow_graph flow;
    int result = jitscope_flow_build(body, &flow);
    if (result == 0) {
        struct emitter emitter = open_emitter(body, function, JITSCOPE_COUNTING);
        for (size_t i = 0; i < flow.count; i++)
            if (flow.blocks[i].is_header)
                add_tick(&emitter, jitscope_ir_block_start(flow.blocks[i].block));
        add_tick(&emitter, gather_variables(&emitter, body));
        LLVMDisposeBuilder(emitter.builder);
    }
    jitscope_flow_free(&flow);
    return result;
}
