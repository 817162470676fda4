#include <llvm-c/Target.h>

#include "llvm/engine.h"

int main(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    return test_attaching() + test_lowering() + test_tiering() + test_agreement() + test_sessions() +
               test_host_compiling() + test_applying_samples() !=
           0;
}
