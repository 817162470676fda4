/* Each object that an engine loads or frees reaches the agent's listeners. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <jitscope/jitscope.h>

#include "llvm/engine.h"

enum { MOST_LOADS = 128, NAME_SIZE = 32 };

struct host {
    struct engine engine;
    struct jitscope_agent *agent;
    struct jitscope_llvm_attachment *attachment;
    struct load {
        char name[NAME_SIZE];
        uint64_t id, address;
        bool is_live;
    } loads[MOST_LOADS];
    size_t load_count;
};

static int on_load(void *context, const struct jitscope_event *event) {
    struct host *host = context;
    if (!strstr(event->code->name, "function"))
        return 0; /* LLJIT compiles helpers of its own */
    assert_string_equal(event->code->module, "tests");
    assert_string_equal(event->code->tier, "baseline");
    assert_true(host->load_count < MOST_LOADS);
    struct load *load = &host->loads[host->load_count++];
    *load = (struct load){.id = event->id, .address = event->code->ranges[0].address, .is_live = true};
    snprintf(load->name, sizeof load->name, "%s", event->code->name);
    return 0;
}

static int on_unload(void *context, const struct jitscope_event *event) {
    struct host *host = context;
    for (size_t i = 0; i < host->load_count; i++)
        host->loads[i].is_live &= host->loads[i].id != event->id;
    return 0;
}

static size_t count_live(const struct host *host) {
    size_t count = 0;
    for (size_t i = 0; i < host->load_count; i++)
        count += host->loads[i].is_live;
    return count;
}

static void open_host(struct host *host, enum engine_kind kind) {
    *host = (struct host){.engine = engine_open(kind)};
    struct jitscope_listener listener = {sizeof listener, .context = host, .code_load = on_load,
                                         .code_unload = on_unload};
    assert_int_equal(jitscope_agent_open(NULL, &host->agent), 0);
    assert_int_equal(jitscope_listener_add(host->agent, &listener, NULL), 0);
    struct jitscope_llvm_attach_options options = {sizeof options, "tests", "baseline", test_log};
    assert_int_equal(
        kind == ENGINE_MCJIT
            ? jitscope_llvm_attach_mcjit(host->agent, host->engine.mcjit, &options, &host->attachment)
            : jitscope_llvm_attach_lljit(host->agent, host->engine.orc, &options, &host->attachment),
        0);
}

static void close_host(struct host *host) {
    engine_close(&host->engine);
    jitscope_llvm_detach(host->attachment);
    assert_int_equal(count_live(host), 0);
    jitscope_agent_close(host->agent);
}

/* The report must have come by the time that the engine gives the address out. */
static void load_function(struct host *host, int number, LLVMOrcResourceTrackerRef tracker) {
    char name[NAME_SIZE], text[128];
    snprintf(name, sizeof name, "function%d", number);
    snprintf(text, sizeof text, "define i32 @%s() { ret i32 %d }", name, number);
    size_t position = host->load_count;
    engine_add(&host->engine, engine_parse(&host->engine, text), tracker);
    uint64_t address = engine_look_up(&host->engine, name);
    assert_int_equal(host->load_count, position + 1);
    assert_string_equal(host->loads[position].name, name);
    assert_int_equal(host->loads[position].address, address);
    assert_int_equal(((int (*)(void))address)(), number);
}

static void engines_side_by_side_report_only_their_own_code(void **state) {
    (void)state;
    struct host hosts[ENGINE_KINDS];
    for (int kind = 0; kind < ENGINE_KINDS; kind++)
        open_host(&hosts[kind], kind);
    for (int number = 0; number < 2 * ENGINE_KINDS; number++)
        load_function(&hosts[number % ENGINE_KINDS], number, NULL);
    for (int kind = 0; kind < ENGINE_KINDS; kind++) {
        assert_int_equal(count_live(&hosts[kind]), 2);
        close_host(&hosts[kind]);
    }
}

static void disposing_of_mcjit_unloads(void **state) {
    (void)state;
    struct host host;
    open_host(&host, ENGINE_MCJIT);
    load_function(&host, 1, NULL);
    engine_close(&host.engine);
    assert_int_equal(count_live(&host), 0);
    jitscope_llvm_detach(host.attachment);
    jitscope_agent_close(host.agent);
}

static void load_and_remove(struct host *host, int number) {
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(host->engine.orc));
    load_function(host, number, tracker);
    assert_true(host->loads[host->load_count - 1].is_live);
    assert_null(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
}

static void removed_code_is_unloaded_and_its_addresses_are_reused(void **state) {
    (void)state;
    for (int kind = ENGINE_ORC_RUNTIME_DYLD; kind <= ENGINE_ORC_DEFAULT; kind++) {
        struct host host;
        open_host(&host, kind);
        load_function(&host, 0, NULL);
        for (int turn = 0; turn < 30; turn++) {
            load_and_remove(&host, 1 + turn / 2); /* the same bytes twice, then others */
            assert_in_range(count_live(&host), 1, kind == ENGINE_ORC_RUNTIME_DYLD ? 1 : 2);
        }
        jitscope_llvm_attachment_sweep(host.attachment);
        assert_int_equal(count_live(&host), 1);
        assert_true(host.loads[0].is_live);
        close_host(&host);
    }
}

static void ignore_error(void *context, LLVMErrorRef error) {
    (void)context;
    LLVMConsumeError(error);
}

static void code_that_fails_to_link_is_not_reported(void **state) {
    (void)state;
    for (int kind = ENGINE_ORC_RUNTIME_DYLD; kind <= ENGINE_ORC_DEFAULT; kind++) {
        struct host host;
        open_host(&host, kind);
        LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(host.engine.orc),
                                                ignore_error, NULL);
        const char *text =
            "declare void @nowhere() define void @function() { call void @nowhere() ret void }";
        engine_add(&host.engine, engine_parse(&host.engine, text), NULL);
        uint64_t address;
        LLVMErrorRef error = LLVMOrcLLJITLookup(host.engine.orc, &address, "function");
        assert_non_null(error);
        LLVMConsumeError(error);
        assert_int_equal(host.load_count, 0);
        load_function(&host, 1, NULL);
        close_host(&host);
    }
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    struct host host;
    open_host(&host, ENGINE_MCJIT);
    struct jitscope_llvm_attachment *attachment;
    struct {
        struct jitscope_llvm_attach_options options;
        size_t later_field;
    } later = {{.struct_size = sizeof later}, 1};
    assert_int_equal(jitscope_llvm_attach_mcjit(host.agent, host.engine.mcjit, &later.options, &attachment),
                     -E2BIG);
    assert_int_equal(jitscope_llvm_attach_mcjit(NULL, host.engine.mcjit, NULL, &attachment), -EINVAL);
    assert_int_equal(jitscope_llvm_attach_lljit(host.agent, NULL, NULL, &attachment), -EINVAL);
    close_host(&host);
}

int test_attaching(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(engines_side_by_side_report_only_their_own_code),
        cmocka_unit_test(disposing_of_mcjit_unloads),
        cmocka_unit_test(removed_code_is_unloaded_and_its_addresses_are_reused),
        cmocka_unit_test(code_that_fails_to_link_is_not_reported),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
