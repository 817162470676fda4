/* What the library's tests share: each kind of engine behind one face, and a log that remembers. */
#ifndef JITSCOPE_TESTS_LLVM_ENGINE_H
#define JITSCOPE_TESTS_LLVM_ENGINE_H

#include <jitscope/llvm.h>
#include <llvm-c/Core.h>

#include "support/unit.h"

int test_attaching(void);
int test_lowering(void);
int test_tiering(void);
int test_agreement(void);
int test_sessions(void);
int test_host_compiling(void);
int test_applying_samples(void);

/* The default linker is JITLink, except in LLVM 14. */
enum engine_kind { ENGINE_MCJIT, ENGINE_ORC_RUNTIME_DYLD, ENGINE_ORC_DEFAULT, ENGINE_KINDS };

struct engine {
    LLVMContextRef context;
    LLVMOrcThreadSafeContextRef owner;
    LLVMExecutionEngineRef mcjit;
    LLVMOrcLLJITRef orc;
};

struct engine engine_open(enum engine_kind kind);

LLVMTargetMachineRef engine_create_machine(const char *cpu, const char *features, LLVMCodeModel model);

/* An LLJIT with a target machine of the host's choosing. */
struct engine engine_open_for(const char *cpu, const char *features, LLVMCodeModel model);
void engine_close(struct engine *engine);
LLVMModuleRef engine_parse(const struct engine *engine, const char *text);

/* Takes the module. `tracker` may be NULL. */
void engine_add(const struct engine *engine, LLVMModuleRef module, LLVMOrcResourceTrackerRef tracker);
uint64_t engine_look_up(const struct engine *engine, const char *name);

extern const struct jitscope_llvm_log test_log;

/* Checks that the log was told this since the last check. */
void assert_logged(const char *text);

/* How many times it was, which is not a check. */
int count_logged(const char *text);
void forget_log(void);

int count_tiering_threads(void);

#endif
