#include "pgo/llvm/cxx/guard.h"

#include <csetjmp>
#include <cstdio>
#include <new>

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/Support/ErrorHandling.h>

using namespace llvm;

#if LLVM_VERSION_MAJOR < 16
#define SHOULD_RUN_PASS shouldRunPass(const Pass *, StringRef)
#elif LLVM_VERSION_MAJOR < 21
#define SHOULD_RUN_PASS shouldRunPass(const StringRef, StringRef)
#else
#define SHOULD_RUN_PASS shouldRunPass(StringRef, StringRef) const
#endif

namespace {

struct Gate final : OptPassGate {
    jitscope_cxx_guard *guard = nullptr;
    std::jmp_buf way_out{};

    bool SHOULD_RUN_PASS override {
        return guard->should_run_pass(guard->context);
    }

    bool isEnabled() const override {
        return true;
    }
};

// LLVM's handlers are process-wide, and must find the work of whichever thread failed.
thread_local Gate *running;
void (*host_handler)(const char *reason);

void note_failure(jitscope_cxx_guard *guard, const char *reason) {
    snprintf(guard->failure, sizeof guard->failure, "%s", reason);
}

// LLVM is built without exceptions, so nothing would clean up after one either.
void give_up(void *, const char *reason, bool) {
    if (!running) {
        host_handler(reason);
        return;
    }
    note_failure(running->guard, reason);
    std::longjmp(running->way_out, 1); // NOLINT(cert-err52-cpp)
}

bool finishes(Gate &gate) {
    if (setjmp(gate.way_out)) // NOLINT(cert-err52-cpp)
        return false;
    try {
        gate.guard->work(gate.guard->context);
        return true;
    } catch (const std::bad_alloc &) {
        note_failure(gate.guard, "out of memory");
        return false;
    }
}

} // namespace

bool jitscope_cxx_guard_run(jitscope_cxx_guard *guard, LLVMContextRef context) {
    Gate gate;
    gate.guard = guard;
    OptPassGate &usual = unwrap(context)->getOptPassGate();
    unwrap(context)->setOptPassGate(gate);
    running = &gate;
    bool finished = finishes(gate);
    running = nullptr;
    unwrap(context)->setOptPassGate(usual);
    return finished;
}

void jitscope_llvm_handle_fatal_errors(void (*otherwise)(const char *reason)) {
    host_handler = otherwise;
    remove_fatal_error_handler();
    install_fatal_error_handler(give_up);
    remove_bad_alloc_error_handler();
    install_bad_alloc_error_handler(
        [](void *, const char *, bool) { give_up(nullptr, "out of memory", false); });
}
