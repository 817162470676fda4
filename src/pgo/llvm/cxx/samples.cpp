#include "pgo/llvm/cxx/samples.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/ProfileData/SampleProfReader.h>

using namespace llvm;
using namespace llvm::sampleprof;

namespace {

// An optimiser moves a few instructions to lines where they never were.
constexpr double least_fitting_share = 0.8;

// An offset with this bit is before the function's first line, as is code that has no line.
constexpr uint32_t before_start = 0x8000;

struct Share {
    double fitting = 0, all = 0;

    void add(uint32_t offset, uint64_t samples, const DenseSet<uint32_t> &offsets) {
        all += offset & before_start ? 0 : static_cast<double>(samples);
        fitting += offset & before_start || !offsets.count(offset) ? 0 : static_cast<double>(samples);
    }

    bool is_enough() const {
        return fitting >= least_fitting_share * all;
    }
};

// A profile of lines has no checksum, so only its lines can show that the source has changed.
jitscope_cxx_sample_fit fit_of(const Function &function, const FunctionSamples *samples) {
    const DISubprogram *definition = function.getSubprogram();
    if (!definition)
        return JITSCOPE_CXX_SAMPLES_NO_LINES;
    if (!samples)
        return JITSCOPE_CXX_SAMPLES_NONE;
    // The prologue has lines that no instruction of the IR has.
    DenseSet<uint32_t> lines{0, static_cast<uint16_t>(definition->getScopeLine() - definition->getLine())},
        calls;
    for (const Instruction &instruction : instructions(function)) {
        const DILocation *location = instruction.getDebugLoc().get();
        bool is_call = isa<CallBase>(instruction);
        for (; location && location->getInlinedAt(); location = location->getInlinedAt())
            is_call = true;
        if (location)
            lines.insert(FunctionSamples::getOffset(location));
        if (location && is_call)
            calls.insert(FunctionSamples::getOffset(location));
    }
    Share of_lines, of_calls;
    for (const auto &[place, record] : samples->getBodySamples())
        of_lines.add(place.LineOffset, record.getSamples(), lines);
    for (const auto &[place, inlinees] : samples->getCallsiteSamples())
        for (const auto &inlinee : inlinees)
            of_calls.add(place.LineOffset, inlinee.second.getTotalSamples(), calls);
    return of_lines.is_enough() && of_calls.is_enough() ? JITSCOPE_CXX_SAMPLES_FIT
                                                        : JITSCOPE_CXX_SAMPLES_STALE;
}

} // namespace

bool jitscope_cxx_match_samples(LLVMModuleRef module, const char *text, size_t size, const char *name,
                                void (*visit)(void *context, LLVMValueRef function,
                                              jitscope_cxx_sample_fit fit),
                                void *context) {
    std::unique_ptr<MemoryBuffer> buffer = MemoryBuffer::getMemBufferCopy(StringRef(text, size), name);
    if (!buffer || !SampleProfileReaderText::hasFormat(*buffer))
        return false;
    SampleProfileReaderText reader(std::move(buffer), unwrap(module)->getContext());
    if (reader.read())
        return false;
    for (Function &function : *unwrap(module))
        if (!function.isDeclaration())
            visit(context, wrap(&function), fit_of(function, reader.getSamplesFor(function)));
    return true;
}
