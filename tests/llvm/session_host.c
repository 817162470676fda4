#include "llvm/session_host.h"

#include <stdio.h>
#include <stdlib.h>

struct session_host session_open(enum engine_kind kind, const struct jitscope_llvm_session_options *options,
                                 uint64_t flags) {
    struct session_host host = {engine_open(kind), .flags = flags, .log = test_log};
    assert_int_equal(jitscope_llvm_session_create(options, &host.session), 0);
    forget_log();
    return host;
}

void session_close(struct session_host *host) {
    jitscope_llvm_session_destroy(host->session);
    engine_close(&host->engine);
}

struct session_module session_add(const struct session_host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    assert_true(vasprintf(&text, format, arguments) > 0);
    va_end(arguments);
    LLVMModuleRef module = engine_parse(&host->engine, text);
    free(text);

    struct session_module added = {0};
    struct jitscope_llvm_tiers_options options = {sizeof options, .hot_count = SESSION_HOT_COUNT,
                                                  .log = host->log, .session = host->session,
                                                  .flags = host->flags};
    assert_int_equal(jitscope_llvm_tiers_create(module, &options, &added.tiers), 0);
    if (host->engine.orc)
        added.tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(host->engine.orc));
    engine_add(&host->engine, module, added.tracker);
    uint64_t table = engine_look_up(&host->engine, jitscope_llvm_tiers_symbol(added.tiers));
    assert_int_equal(jitscope_llvm_tiers_bind(added.tiers, table), 0);
    return added;
}

void session_remove(struct session_module module) {
    jitscope_llvm_tiers_destroy(module.tiers);
    if (module.tracker) {
        assert_null(LLVMOrcResourceTrackerRemove(module.tracker));
        LLVMOrcReleaseResourceTracker(module.tracker);
    }
}

session_function *session_find(const struct session_host *host, const char *name) {
    return (session_function *)engine_look_up(&host->engine, name);
}

size_t session_heat(const struct session_host *host, session_function *function, int64_t argument,
                    int64_t expected) {
    for (int i = 0; i < 2 * SESSION_HOT_COUNT; i++)
        assert_int_equal(function(argument), expected);
    size_t switched;
    assert_int_equal(jitscope_llvm_session_step(host->session, &switched), 0);
    return switched;
}
