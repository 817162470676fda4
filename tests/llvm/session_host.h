/* A host with one session in one engine, to which tests add modules. */
#ifndef JITSCOPE_TESTS_LLVM_SESSION_HOST_H
#define JITSCOPE_TESTS_LLVM_SESSION_HOST_H

#include "llvm/engine.h"

enum { SESSION_HOT_COUNT = 1000 };

struct session_host {
    struct engine engine;
    struct jitscope_llvm_session *session;
    uint64_t flags;
    struct jitscope_llvm_log log;
};

struct session_module {
    struct jitscope_llvm_tiers *tiers;
    LLVMOrcResourceTrackerRef tracker;
};

typedef int64_t session_function(int64_t);

/* `options` may be NULL. */
struct session_host session_open(enum engine_kind kind, const struct jitscope_llvm_session_options *options,
                                 uint64_t flags);
void session_close(struct session_host *host);

__attribute__((format(printf, 2, 3))) struct session_module session_add(const struct session_host *host,
                                                                        const char *format, ...);

/* Frees the engine's code too, unless that is MCJIT. */
void session_remove(struct session_module module);

session_function *session_find(const struct session_host *host, const char *name);

/* Calls a function until it is hot, checks what it gives each time, and steps. Returns how much was switched.
 */
size_t session_heat(const struct session_host *host, session_function *function, int64_t argument,
                    int64_t expected);

#endif
