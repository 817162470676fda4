#include "pgo/llvm/tiers/labels.h"

#include <errno.h>

#include "pgo/llvm/cxx/rewrite.h"

static LLVMTypeRef byte_type(LLVMValueRef value) {
    return LLVMInt8TypeInContext(jitscope_ir_context(value));
}

/* Numbering */

struct numbering {
    struct jitscope_tier_function *function;
    struct jitscope_table labels; /* by block */
    struct jitscope_table users;  /* by block: the last switch to have a case for its label */
};

static int add_case(struct numbering *numbering, LLVMValueRef choice, LLVMBasicBlockRef block) {
    struct jitscope_tier_function *function = numbering->function;
    uintptr_t label = jitscope_table_get(&numbering->labels, (uintptr_t)block);
    /* A block that is listed twice needs two edges still, for its phis. */
    if (!label || jitscope_table_get_pointer(&numbering->users, (uintptr_t)block) == choice) {
        bool is_first = !label;
        label = (uintptr_t)&function->labels[function->label_count++];
        if (is_first && jitscope_table_put(&numbering->labels, (uintptr_t)block, label) < 0)
            return -ENOMEM;
        jitscope_cxx_replace_label(block, jitscope_ir_pointer(byte_type(choice), label));
    }
    LLVMAddCase(choice, jitscope_ir_word(jitscope_ir_context(choice), label), block);
    return jitscope_table_put(&numbering->users, (uintptr_t)block, (uintptr_t)choice);
}

static int make_switch(struct numbering *numbering, LLVMBuilderRef builder, LLVMValueRef jump) {
    LLVMContextRef context = jitscope_ir_context(jump);
    LLVMBasicBlockRef nowhere = LLVMAppendBasicBlockInContext(context, jitscope_ir_function_of(jump), "");
    LLVMPositionBuilderBefore(builder, jump);
    LLVMValueRef label =
        LLVMBuildPtrToInt(builder, LLVMGetOperand(jump, 0), LLVMInt64TypeInContext(context), "");
    LLVMValueRef choice = LLVMBuildSwitch(builder, label, nowhere, LLVMGetNumSuccessors(jump));
    int result = 0;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump) && result == 0; i++)
        result = add_case(numbering, choice, LLVMGetSuccessor(jump, i));
    LLVMInstructionEraseFromParent(jump);
    LLVMPositionBuilderAtEnd(builder, nowhere);
    LLVMBuildUnreachable(builder);
    return result;
}

int jitscope_labels_number(LLVMValueRef body, struct jitscope_tier_function *function) {
    size_t most = 0;
    JITSCOPE_EACH_BLOCK (block, body) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        if (LLVMIsACallBrInst(terminator))
            return 0; /* assembly needs real labels */
        if (LLVMIsAIndirectBrInst(terminator))
            most += LLVMGetNumSuccessors(terminator);
    }
    if (most == 0)
        return 0;
    function->labels = malloc(most);
    int result = function->labels ? 0 : -ENOMEM;
    struct numbering numbering = {.function = function};
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(body));
    JITSCOPE_EACH_BLOCK (block, body)
        if (result == 0 && LLVMIsAIndirectBrInst(LLVMGetBasicBlockTerminator(block)))
            result = make_switch(&numbering, builder, LLVMGetBasicBlockTerminator(block));
    LLVMDisposeBuilder(builder);
    jitscope_table_free(&numbering.labels);
    jitscope_table_free(&numbering.users);
    return result;
}

/* Restoring */

struct restoring {
    LLVMBuilderRef builder;
    const struct jitscope_tier_function *function;
    LLVMValueRef *places; /* of each label's code */
    LLVMValueRef all_places;
    LLVMValueRef table, translated_table; /* the program's own table of labels that was last met */
};

/* Its position among the function's labels, or a larger number if it is none of them. */
static uint64_t index_of(LLVMValueRef constant, const struct jitscope_tier_function *function) {
    if (LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMIntToPtr)
        constant = LLVMGetOperand(constant, 0);
    return LLVMIsAConstantInt(constant) ? LLVMConstIntGetZExtValue(constant) - (uintptr_t)function->labels
                                        : UINT64_MAX;
}

static LLVMValueRef add_places(LLVMValueRef beside, LLVMValueRef *places, size_t count) {
    jitscope_ir_values values = {places, .count = count};
    LLVMValueRef table =
        jitscope_ir_add_table(LLVMGetGlobalParent(jitscope_ir_function_of(beside)), "", &values);
    LLVMSetLinkage(table, LLVMPrivateLinkage);
    return table;
}

/* The usual `goto *table[opcode]` can read a table of real places at once. NULL for anything else. */
static LLVMValueRef translate_table(struct restoring *restoring, LLVMValueRef label) {
    LLVMValueRef item = LLVMIsALoadInst(label) ? LLVMIsAGetElementPtrInst(LLVMGetOperand(label, 0)) : NULL;
    LLVMValueRef table = item ? LLVMIsAGlobalVariable(LLVMGetOperand(item, 0)) : NULL;
    LLVMValueRef labels = table && LLVMIsGlobalConstant(table) ? LLVMGetInitializer(table) : NULL;
    if (!labels || !LLVMIsAConstantArray(labels) ||
        LLVMGetElementType(LLVMTypeOf(labels)) != LLVMTypeOf(restoring->places[0]))
        return NULL;
    if (table == restoring->table)
        return restoring->translated_table;
    size_t count = LLVMGetNumOperands(labels);
    LLVMValueRef *places = calloc(count, sizeof *places);
    if (!places)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = index_of(LLVMGetOperand(labels, i), restoring->function);
        places[i] = restoring->places[index < restoring->function->label_count ? index : 0];
    }
    restoring->table = table;
    restoring->translated_table = add_places(label, places, count);
    free(places);
    return restoring->translated_table;
}

static LLVMValueRef translate(struct restoring *restoring, LLVMValueRef label, LLVMValueRef before) {
    LLVMBuilderRef builder = restoring->builder;
    LLVMContextRef context = jitscope_ir_context(label);
    LLVMTypeRef place = LLVMTypeOf(restoring->places[0]);
    LLVMPositionBuilderBefore(builder, before);
    LLVMValueRef table = translate_table(restoring, label), item;
    if (table) {
        item = LLVMInstructionClone(LLVMGetOperand(label, 0));
        LLVMSetOperand(item, 0, table);
        LLVMInsertIntoBuilder(builder, item);
    } else {
        LLVMValueRef first = jitscope_ir_word(context, (uintptr_t)restoring->function->labels);
        LLVMValueRef number = LLVMBuildPointerCast(builder, label, LLVMTypeOf(first), "");
        LLVMValueRef indexes[] = {jitscope_ir_word(context, 0), LLVMBuildSub(builder, number, first, "")};
        item = LLVMBuildGEP2(builder, LLVMGlobalGetValueType(restoring->all_places), restoring->all_places,
                             indexes, JITSCOPE_COUNT_OF(indexes), "");
    }
    return LLVMBuildLoad2(builder, place, item, "");
}

/* Compilers send all of a function's computed gotos through one block, which has only a phi of their labels.
 */
static LLVMValueRef translate_choice(struct restoring *restoring, LLVMValueRef choice) {
    LLVMValueRef number = LLVMGetOperand(choice, 0);
    LLVMValueRef label = LLVMIsAPtrToIntInst(number) ? LLVMGetOperand(number, 0) : number;
    bool is_shared = LLVMIsAPHINode(label) && jitscope_ir_after_definition(label) == number &&
                     LLVMGetNextInstruction(number) == choice;
    for (unsigned i = 0; is_shared && i < LLVMCountIncoming(label); i++)
        is_shared = LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(label, i))) == 1;
    if (!is_shared)
        return translate(restoring, label, choice);
    LLVMPositionBuilderBefore(restoring->builder, label);
    LLVMValueRef phi = LLVMBuildPhi(restoring->builder, LLVMTypeOf(restoring->places[0]), "");
    for (unsigned i = 0; i < LLVMCountIncoming(label); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(label, i);
        LLVMValueRef place =
            translate(restoring, LLVMGetIncomingValue(label, i), LLVMGetBasicBlockTerminator(from));
        LLVMAddIncoming(phi, &place, &from, 1);
    }
    return phi;
}

static void make_jump(struct restoring *restoring, LLVMValueRef choice) {
    LLVMValueRef body = jitscope_ir_function_of(choice);
    size_t label_count = restoring->function->label_count;
    unsigned count = LLVMGetNumSuccessors(choice);
    for (size_t i = 0; i < label_count; i++)
        restoring->places[i] = NULL;
    for (unsigned i = 1; i < count; i++) {
        uint64_t index = index_of(jitscope_ir_case_value(choice, i), restoring->function);
        if (index >= label_count)
            return; /* an ordinary switch */
        restoring->places[index] = LLVMBlockAddress(body, LLVMGetSuccessor(choice, i));
    }
    if (count == 1)
        return;
    for (size_t i = 0; i < label_count; i++)
        if (!restoring->places[i])
            restoring->places[i] = LLVMBlockAddress(body, LLVMGetSwitchDefaultDest(choice));
    restoring->table = NULL;
    restoring->all_places = add_places(choice, restoring->places, label_count);

    LLVMValueRef place = translate_choice(restoring, choice);
    LLVMPositionBuilderBefore(restoring->builder, choice);
    LLVMValueRef jump = LLVMBuildIndirectBr(restoring->builder, place, count);
    for (unsigned i = 0; i < count; i++)
        LLVMAddDestination(jump, LLVMGetSuccessor(choice, i));
    unsigned weights = jitscope_ir_metadata_kind(jitscope_ir_context(body), "prof");
    LLVMSetMetadata(jump, weights, LLVMGetMetadata(choice, weights));
    LLVMInstructionEraseFromParent(choice);
}

int jitscope_labels_restore(LLVMValueRef body, const struct jitscope_tier_function *function) {
    if (function->label_count == 0)
        return 0;
    struct restoring restoring = {.function = function,
                                  .places = calloc(function->label_count, sizeof(LLVMValueRef))};
    if (!restoring.places)
        return -ENOMEM;
    LLVMContextRef context = jitscope_ir_context(body);
    restoring.builder = LLVMCreateBuilderInContext(context);
    JITSCOPE_EACH_BLOCK (block, body) {
        LLVMValueRef choice = LLVMIsASwitchInst(LLVMGetBasicBlockTerminator(block));
        if (choice && LLVMTypeOf(LLVMGetOperand(choice, 0)) == LLVMInt64TypeInContext(context))
            make_jump(&restoring, choice);
    }
    LLVMDisposeBuilder(restoring.builder);
    free(restoring.places);
    return 0;
}
