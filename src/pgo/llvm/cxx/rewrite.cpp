#include "pgo/llvm/cxx/rewrite.h"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfileSummary.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

// Functions

LLVMErrorRef jitscope_cxx_read_body(LLVMValueRef function) {
    return wrap(unwrap<Function>(function)->materialize());
}

LLVMErrorRef jitscope_cxx_read_bodies(LLVMModuleRef module) {
    return wrap(unwrap(module)->materializeAll());
}

void jitscope_cxx_drop_slots(LLVMValueRef function) {
    Function &body = *unwrap<Function>(function);
    EliminateUnreachableBlocks(body);
    SmallVector<AllocaInst *> slots;
    for (Instruction &instruction : body.getEntryBlock())
        if (auto *slot = dyn_cast<AllocaInst>(&instruction); slot && isAllocaPromotable(slot))
            slots.push_back(slot);
    DominatorTree dominators(body);
    PromoteMemToReg(slots, dominators);
}

void jitscope_cxx_delete_body(LLVMValueRef function) {
    unwrap<Function>(function)->deleteBody();
    unwrap<Function>(function)->setComdat(nullptr);
}

void jitscope_cxx_replace_address(LLVMValueRef function, LLVMValueRef other) {
    unwrap(function)->replaceUsesWithIf(unwrap(other),
                                        [](Use &use) { return !isa<BlockAddress>(use.getUser()); });
}

bool jitscope_cxx_has_own_bytes(LLVMValueRef function) {
    return unwrap<Function>(function)->hasPrefixData() || unwrap<Function>(function)->hasPrologueData();
}

void jitscope_cxx_set_prologue(LLVMValueRef function, LLVMValueRef bytes) {
    unwrap<Function>(function)->setPrologueData(unwrap<Constant>(bytes));
}

static void forget_types(DISubprogram *subprogram, DISubroutineType *no_type) {
    enum { SCOPE = 1, TYPE = 4, DECLARATION = 6 }; // after it come variables and template parameters
    if (!subprogram || !subprogram->isDistinct() || subprogram->getRawType() == no_type)
        return;
    subprogram->replaceOperandWith(SCOPE, subprogram->getRawFile());
    subprogram->replaceOperandWith(TYPE, no_type);
    for (unsigned i = DECLARATION; i < subprogram->getNumOperands(); i++)
        subprogram->replaceOperandWith(i, nullptr);
}

void jitscope_cxx_keep_lines_only(LLVMModuleRef module) {
    Module &whole = *unwrap(module);
    DISubroutineType *no_type = DISubroutineType::get(whole.getContext(), DINode::FlagArtificial, 0,
                                                      MDNode::get(whole.getContext(), {}));
    for (DICompileUnit *unit : whole.debug_compile_units()) {
        unit->replaceEnumTypes(nullptr);
        unit->replaceRetainedTypes(nullptr);
        unit->replaceGlobalVariables(nullptr);
        unit->replaceImportedEntities(nullptr);
        unit->replaceMacros(nullptr);
    }
    for (GlobalVariable &variable : whole.globals())
        variable.eraseMetadata(LLVMContext::MD_dbg);
    for (Function &function : whole) {
        if (function.isDeclaration())
            function.setSubprogram(nullptr);
        forget_types(function.getSubprogram(), no_type);
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
#if LLVM_VERSION_MAJOR >= 19
            instruction.dropDbgRecords();
#endif
            for (const DILocation *place = instruction.getDebugLoc(); place; place = place->getInlinedAt())
                forget_types(place->getScope()->getSubprogram(), no_type);
            if (isa<DbgInfoIntrinsic>(instruction))
                instruction.eraseFromParent();
            else if (isa<CallBase>(instruction))
                instruction.setMetadata("heapallocsite", nullptr);
        }
    }
}

// Copying

struct jitscope_cxx_copier final : ValueMaterializer {
    Module &to;
    ValueToValueMapTy copies;

    explicit jitscope_cxx_copier(Module &module) : to(module) {}
    virtual ~jitscope_cxx_copier() = default;

    Value *materialize(Value *value) override {
        if (auto *function = dyn_cast<Function>(value)) {
            Function *copy = Function::Create(function->getFunctionType(), GlobalValue::ExternalLinkage,
                                              function->getAddressSpace(), function->getName(), &to);
            copy->setAttributes(function->getAttributes());
            copy->setCallingConv(function->getCallingConv());
            return copy;
        }
        auto *variable = dyn_cast<GlobalVariable>(value);
        if (!variable)
            return nullptr;
        auto *copy = new GlobalVariable(to, variable->getValueType(), variable->isConstant(),
                                        GlobalValue::ExternalLinkage, nullptr, variable->getName(), nullptr,
                                        GlobalValue::NotThreadLocal, variable->getAddressSpace());
        copy->setAlignment(variable->getAlign());
        return copy;
    }

    Constant *copy(const Constant *constant) {
        return MapValue(constant, copies, RF_None, nullptr, this);
    }
};

jitscope_cxx_copier *jitscope_cxx_copier_create(LLVMModuleRef to) {
    return new jitscope_cxx_copier(*unwrap(to));
}

void jitscope_cxx_copier_destroy(jitscope_cxx_copier *copier) {
    delete copier;
}

LLVMValueRef jitscope_cxx_copy_definition(jitscope_cxx_copier *copier, LLVMValueRef global) {
    Constant *copy = copier->copy(unwrap<Constant>(global));
    if (auto *variable = dyn_cast<GlobalVariable>(copy)) {
        variable->setInitializer(copier->copy(unwrap<GlobalVariable>(global)->getInitializer()));
        return wrap(copy);
    }
    Function *from = unwrap<Function>(global), *to = cast<Function>(copy);
    for (Argument &argument : from->args())
        copier->copies[&argument] = to->getArg(argument.getArgNo());
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(to, from, copier->copies, CloneFunctionChangeType::DifferentModule, returns, "",
                      nullptr, nullptr, copier);
    // A copy stands for the original's address, which is neither near nor free to choose.
    to->setVisibility(GlobalValue::DefaultVisibility);
    to->setDSOLocal(false);
    to->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    return wrap(copy);
}

// Blocks

LLVMBasicBlockRef jitscope_cxx_split_block(LLVMValueRef instruction) {
    BasicBlock *head = unwrap<Instruction>(instruction)->getParent();
    BasicBlock *tail = head->splitBasicBlock(unwrap<Instruction>(instruction));
    head->getTerminator()->eraseFromParent();
    return wrap(tail);
}

LLVMBasicBlockRef jitscope_cxx_own_block(LLVMValueRef terminator, unsigned successor) {
    Instruction *from = unwrap<Instruction>(terminator);
    BasicBlock *to = from->getSuccessor(successor);
    if (to->getUniquePredecessor())
        return wrap(to);
    if (isa<IndirectBrInst>(from))
        return nullptr;
    return wrap(SplitCriticalEdge(from, successor, CriticalEdgeSplittingOptions().setMergeIdenticalEdges()));
}

LLVMBasicBlockRef jitscope_cxx_gather_edges(LLVMBasicBlockRef block, LLVMBasicBlockRef *from, size_t count) {
    return wrap(SplitBlockPredecessors(unwrap(block), {reinterpret_cast<BasicBlock **>(from), count}, ""));
}

void jitscope_cxx_replace_label(LLVMBasicBlockRef block, LLVMValueRef constant) {
    if (BlockAddress *label = BlockAddress::lookup(unwrap(block))) {
        label->replaceAllUsesWith(unwrap(constant));
        label->destroyConstant();
    }
}

// Calls

bool jitscope_cxx_has_deopt_state(LLVMValueRef call) {
    return unwrap<CallBase>(call)->countOperandBundlesOfType(LLVMContext::OB_deopt) > 0;
}

void jitscope_cxx_require_tail_call(LLVMValueRef call) {
    unwrap<CallInst>(call)->setTailCallKind(CallInst::TCK_MustTail);
}

bool jitscope_cxx_inline(LLVMValueRef call) {
    CallBase &site = *unwrap<CallBase>(call);
    Function &caller = *site.getCaller(), *callee = site.getCalledFunction();
    InlineFunctionInfo information;
    if (!callee || site.isNoInline() || !AttributeFuncs::areInlineCompatible(caller, *callee) ||
        !isInlineViable(*callee).isSuccess() || !InlineFunction(site, information).isSuccess())
        return false;
    AttributeFuncs::mergeAttributesForInlining(caller, *callee);
    return true;
}

LLVMValueRef jitscope_cxx_promote(LLVMValueRef call, LLVMValueRef target, LLVMValueRef weights) {
    CallBase &site = *unwrap<CallBase>(call);
    Function *callee = unwrap<Function>(target);
    if (site.getCallingConv() != callee->getCallingConv() || !isLegalToPromote(site, callee) ||
        (site.isMustTailCall() && site.getFunctionType() != callee->getFunctionType()))
        return nullptr;
    BasicBlock *head = site.getParent();
    promoteCallWithIfThenElse(site, callee, cast<MDNode>(unwrap<MetadataAsValue>(weights)->getMetadata()));
    return wrap(cast<BranchInst>(head->getTerminator())->getCondition());
}

const char *jitscope_cxx_assembly_text(LLVMValueRef assembly) {
    return unwrap<InlineAsm>(assembly)->getAsmString().data();
}

bool jitscope_cxx_lacks_immediate(LLVMValueRef call) {
    CallBase &site = *unwrap<CallBase>(call);
    if (!site.isInlineAsm())
        return false;
    auto is_immediate = [](const std::string &code) {
        return code.size() == 1 && strchr("insIJKLMNOeZ", code[0]);
    };
    unsigned argument = 0;
    for (const InlineAsm::ConstraintInfo &operand :
         cast<InlineAsm>(site.getCalledOperand())->ParseConstraints())
        if (operand.hasArg() && !isa<Constant>(site.getArgOperand(argument++)) && !operand.Codes.empty() &&
            all_of(operand.Codes, is_immediate))
            return true;
    return false;
}

// Profiles

double jitscope_cxx_block_frequency(LLVMBasicBlockRef block) {
    Function &function = *unwrap(block)->getParent();
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    BranchProbabilityInfo probabilities(function, loops);
    BlockFrequencyInfo frequencies(function, probabilities, loops);
    return double(frequencies.getBlockFreq(unwrap(block)).getFrequency()) /
           double(frequencies.getBlockFreq(&function.getEntryBlock()).getFrequency());
}

void jitscope_cxx_set_entry_count(LLVMValueRef function, uint64_t count) {
    unwrap<Function>(function)->setEntryCount(count);
}

void jitscope_cxx_set_thresholds(LLVMModuleRef module, uint64_t hot, uint64_t cold) {
    enum { HOT_CUTOFF = 990000, COLD_CUTOFF = 999999 }; // where LLVM looks for them, in millionths
    ProfileSummary summary(ProfileSummary::PSK_Instr, {{HOT_CUTOFF, hot, 1}, {COLD_CUTOFF, cold, 1}}, hot,
                           hot, hot, hot, 1, 1);
    unwrap(module)->setProfileSummary(summary.getMD(unwrap(module)->getContext()), ProfileSummary::PSK_Instr);
}
