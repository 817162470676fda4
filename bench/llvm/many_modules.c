/* A host with many small modules in one LLJIT. Each has a loop that calls the module before it through a
 * pointer.
 *
 *     many_modules plain|tiered COUNT
 *
 * prints the memory for each module in KB once all are hot, the CPU time of an idle second in ms, and the
 * time of a call to another module and of one within a module in ns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <jitscope/llvm.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>

#include "base/clock.h"

enum { WARMING_TRIPS = 1000000, TIMED_TRIPS = 200000000, IDLE_SECONDS = 10 };

typedef uint64_t loop_function(uint64_t trips, uint64_t step);

static const char text[] =
    "define i64 @step%1$d(i64 %%x) { %%r = mul i64 %%x, 3 %%s = add i64 %%r, %1$d ret i64 %%s }\n"
    "define i64 @loop%1$d(i64 %%n, i64 (i64)* %%step) { entry: br label %%loop\n"
    "loop: %%i = phi i64 [0, %%entry], [%%j, %%loop] %%x = phi i64 [1, %%entry], [%%z, %%loop]\n"
    "  %%y = call i64 %%step(i64 %%x) %%z = xor i64 %%y, %%i %%j = add i64 %%i, 1\n"
    "  %%more = icmp ult i64 %%j, %%n br i1 %%more, label %%loop, label %%end\n"
    "end: ret i64 %%z }";

static LLVMOrcLLJITRef jit;
static struct jitscope_llvm_session *session;

static void require(bool holds) {
    if (!holds)
        abort();
}

static uint64_t look_up(const char *name) {
    uint64_t address;
    require(!LLVMOrcLLJITLookup(jit, &address, name));
    return address;
}

static uint64_t find(const char *stem, int number) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", stem, number);
    return look_up(name);
}

static void add_module(int number) {
#if LLVM_VERSION_MAJOR < 21
    LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContext();
    LLVMContextRef context = LLVMOrcThreadSafeContextGetContext(owner);
#else
    LLVMContextRef context = LLVMContextCreate();
    LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
#endif
    char ir[2 * sizeof text], *reason;
    LLVMModuleRef module;
    int size = snprintf(ir, sizeof ir, text, number);
    require(!LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(ir, size, ""), &module,
                                  &reason));
    struct jitscope_llvm_tiers_options options = {sizeof options, .session = session};
    struct jitscope_llvm_tiers *tiers = NULL;
    require(!(session ? jitscope_llvm_tiers_create(module, &options, &tiers)
                      : jitscope_llvm_optimize(module, NULL, NULL)));
    require(!LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                         LLVMOrcCreateNewThreadSafeModule(module, owner)));
    LLVMOrcDisposeThreadSafeContext(owner);
    require(!tiers || !jitscope_llvm_tiers_bind(tiers, look_up(jitscope_llvm_tiers_symbol(tiers))));
}

/* Returns the nanoseconds for each trip. */
static double run(int number, int callee, uint64_t trips) {
    loop_function *loop = (loop_function *)find("loop", number);
    uint64_t step = find("step", callee), start = jitscope_clock_now();
    loop(trips, step);
    return (double)(jitscope_clock_now() - start) / (double)trips;
}

static void add_hot_module(int number) {
    add_module(number);
    for (int i = 0; i < 2; i++)
        run(number, number ? number - 1 : 0, WARMING_TRIPS);
    require(!session || !jitscope_llvm_session_step(session, NULL));
}

static double resident_kb(void) {
    FILE *usage = fopen("/proc/self/statm", "re");
    char line[128], *second;
    require(usage && fgets(line, sizeof line, usage));
    fclose(usage);
    strtol(line, &second, 10);
    return strtod(second, NULL) * getpagesize() / 1024;
}

int main(int argc, char **argv) {
    require(argc == 3);
    int count = atoi(argv[2]);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    require(!jitscope_llvm_create_lljit(NULL, &jit));
    if (strcmp(argv[1], "tiered") == 0)
        require(!jitscope_llvm_session_create(NULL, &session));

    add_hot_module(0); /* which brings LLVM's own code in */
    double before = resident_kb();
    for (int number = 1; number <= count; number++)
        add_hot_module(number);
    double each = (resident_kb() - before) / count;

    require(!session || !jitscope_llvm_session_start(session));
    sleep(1);
    uint64_t busy = jitscope_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    sleep(IDLE_SECONDS);
    busy = jitscope_clock_read(CLOCK_PROCESS_CPUTIME_ID) - busy;

    double across = run(count, count - 1, TIMED_TRIPS), within = run(0, 0, TIMED_TRIPS);
    printf("%f %f %f %f\n", each, (double)busy / JITSCOPE_MILLISECOND / IDLE_SECONDS, across, within);
    if (session)
        jitscope_llvm_session_stop(session);
    return 0;
}
