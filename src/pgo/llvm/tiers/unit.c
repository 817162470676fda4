#include "pgo/llvm/tiers/unit.h"

#include <errno.h>
#include <sys/mman.h>

#include "pgo/llvm/cxx/loader.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tiers/piece.h"

/* Several times what LLVM has been seen to take. */
enum { LEAST_MEMORY = 32 << 20, MEMORY_PER_INSTRUCTION = 8 << 10 };

struct jitscope_tier_unit *jitscope_unit_create(struct jitscope_llvm_tiers *tiers,
                                                enum jitscope_tier_level tier) {
    struct jitscope_tier_unit *unit = malloc(sizeof *unit);
    if (unit)
        *unit = (struct jitscope_tier_unit){tiers, .tier = tier,
                                            .table_symbol = jitscope_ir_unique_symbol("entries")};
    return unit;
}

void jitscope_unit_destroy(struct jitscope_tier_unit *unit) {
    if (!unit)
        return;
    const struct jitscope_llvm_session_options *host = &unit->tiers->session->options;
    if (unit->is_the_hosts && host->release)
        host->release(host->context, unit->handle);
    if (unit->object && unit->tiers->agent)
        jitscope_object_unload(unit->tiers->agent, (uintptr_t)unit);
    jitscope_cxx_object_unload(unit->object);
    if (unit->bytes)
        LLVMDisposeMemoryBuffer(unit->bytes);
    for (size_t i = 0; i < unit->borrowed.count; i++)
        jitscope_tiers_release(unit->borrowed.items[i]);
    free(unit->borrowed.items);
    free(unit->inlined.items);
    free(unit->versions.items);
    free(unit);
}

/* Instrumenting at -O1 takes a quarter of the time of optimising. The code is several times as fast as
 * baseline code, and its frames are about as small as the program expects. */
LLVMTargetMachineRef jitscope_unit_machine(const struct jitscope_tier_unit *unit,
                                           LLVMTargetMachineRef *machines) {
    static const LLVMCodeGenOptLevel levels[] = {LLVMCodeGenLevelNone, LLVMCodeGenLevelLess,
                                                 LLVMCodeGenLevelDefault};
    if (!machines[unit->tier])
        machines[unit->tier] = jitscope_target_create_host_machine(levels[unit->tier], &unit->tiers->log);
    return machines[unit->tier];
}

int jitscope_unit_add_version(struct jitscope_tier_unit *unit, struct jitscope_tier_function *function,
                              struct jitscope_tier_loop *loop) {
    struct jitscope_version *version = JITSCOPE_ARRAY_PUSH(&unit->versions);
    if (!version)
        return -ENOMEM;
    *version = (struct jitscope_version){function, .loop = loop};
    return 0;
}

int jitscope_unit_check_memory(const struct jitscope_tier_unit *unit) {
    size_t size = LEAST_MEMORY;
    for (size_t i = 0; i < unit->versions.count; i++)
        size += unit->versions.items[i].function->size * MEMORY_PER_INSTRUCTION;
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return JITSCOPE_LLVM_FAIL(&unit->tiers->log, -ENOMEM, "cannot recompile: out of memory");
    munmap(trial, size);
    return 0;
}

/* An import can be anywhere in memory. With this attribute, a call to one needs no stub. */
static void call_imports_directly(LLVMModuleRef piece) {
    JITSCOPE_EACH_FUNCTION (function, piece)
        if (LLVMIsDeclaration(function) && !jitscope_ir_is_reserved(function))
            jitscope_ir_add_attribute(function, "nonlazybind");
}

int jitscope_unit_generate(struct jitscope_tier_unit *unit, LLVMModuleRef piece,
                           LLVMTargetMachineRef machine) {
    const struct jitscope_llvm_log *log = &unit->tiers->log;
    if (!jitscope_target_has_layout(machine, piece))
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "the module's data layout is not that of LLVM %d",
                                  LLVM_VERSION_MAJOR);
    call_imports_directly(piece);
    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, LLVMGetModuleContext(piece), log);
    char *reason;
    int result = 0;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, piece, LLVMObjectFile, &reason, &unit->bytes)) {
        result = JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s; call LLVMInitializeNativeAsmPrinter first", reason);
        LLVMDisposeMessage(reason);
    }
    /* The code generator says that it failed, as over bad inline assembly, only to the handler. */
    return jitscope_llvm_diagnostics_end(&diagnostics) < 0 ? -EINVAL : result;
}

static void report(const struct jitscope_tier_unit *unit) {
    static const char *const names[] = {JITSCOPE_LLVM_COLD_TIER, JITSCOPE_LLVM_WARM_TIER,
                                        JITSCOPE_LLVM_HOT_TIER};
    struct jitscope_object object = {
        .struct_size = sizeof object,
        .key = (uintptr_t)unit,
        .bytes = LLVMGetBufferStart(unit->bytes),
        .size = LLVMGetBufferSize(unit->bytes),
        .module = unit->tiers->module,
        .tier = names[unit->tier],
    };
    jitscope_cxx_object_describe(unit->object, &object);
    struct jitscope_object_error error;
    if (jitscope_object_load(unit->tiers->agent, &object, &error) < 0)
        jitscope_llvm_say(&unit->tiers->log, JITSCOPE_LLVM_WARNING, "an object goes unreported: %s",
                          error.message);
}

int jitscope_unit_load(struct jitscope_tier_unit *unit) {
    struct jitscope_llvm_tiers *tiers = unit->tiers;
    /* GDB's list serves those who attach later, when the agent has nobody to tell yet. */
    struct jitscope_cxx_load load = {unit->bytes, jitscope_piece_resolve, tiers->agent != NULL,
                                     unit->table_symbol.name};
    uint64_t table;
    int result =
        jitscope_llvm_check(&tiers->log, jitscope_cxx_object_load(&load, &table, &unit->object), "link");
    if (result < 0)
        return result;
    unit->entries = (const uintptr_t *)table;
    if (jitscope_agent_wants(tiers->agent))
        report(unit);
    LLVMDisposeMemoryBuffer(unit->bytes);
    unit->bytes = NULL;
    return 0;
}

typedef JITSCOPE_ARRAY(struct jitscope_llvm_import) import_list;

/* Under names of their own, so that the host can define them beside the code, and remove them with it. */
static int list_imports(LLVMModuleRef piece, import_list *imports) {
    JITSCOPE_EACH_GLOBAL (global, piece) {
        bool is_needed =
            LLVMIsDeclaration(global) && !jitscope_ir_is_reserved(global) && LLVMGetFirstUse(global);
        uint64_t address = is_needed ? jitscope_piece_resolve(jitscope_ir_name(global)) : 0;
        if (!address)
            continue;
        struct jitscope_llvm_import *import = JITSCOPE_ARRAY_PUSH(imports);
        if (!import)
            return -ENOMEM;
        jitscope_ir_rename(global, jitscope_ir_unique_symbol("import").name);
        *import = (struct jitscope_llvm_import){strdup(jitscope_ir_name(global)), address};
        if (!import->name)
            return -ENOMEM;
    }
    return 0;
}

int jitscope_unit_hand_to_host(struct jitscope_tier_unit *unit, LLVMModuleRef piece) {
    const struct jitscope_llvm_session_options *host = &unit->tiers->session->options;
    import_list imports = {0};
    int result = list_imports(piece, &imports);
    if (result == 0) {
        struct jitscope_llvm_recompiled recompiled = {sizeof recompiled, piece, unit->table_symbol.name,
                                                      imports.items, imports.count};
        struct jitscope_llvm_diagnostics diagnostics;
        jitscope_llvm_diagnostics_begin(&diagnostics, LLVMGetModuleContext(piece), &unit->tiers->log);
        uint64_t table = 0;
        result = host->compile(host->context, &recompiled, &table, &unit->handle);
        unit->is_the_hosts = result == 0;
        unit->entries = (const uintptr_t *)table;
        if (jitscope_llvm_diagnostics_end(&diagnostics) < 0 || result != 0 || !table)
            result = JITSCOPE_LLVM_FAIL(&unit->tiers->log, result == -ENOMEM ? result : -EINVAL,
                                        "the host could not compile the optimised module");
    }
    for (size_t i = 0; i < imports.count; i++)
        free((void *)imports.items[i].name);
    free(imports.items);
    return result;
}

int jitscope_unit_borrow(struct jitscope_tier_unit *unit, struct jitscope_llvm_tiers *other) {
    if (other == unit->tiers)
        return 0;
    for (size_t i = 0; i < unit->borrowed.count; i++)
        if (unit->borrowed.items[i] == other)
            return 0;
    struct jitscope_llvm_tiers **item = JITSCOPE_ARRAY_PUSH(&unit->borrowed);
    if (!item)
        return -ENOMEM;
    *item = other;
    other->references++;
    return 0;
}

void jitscope_unit_give_to_module(struct jitscope_tier_unit *unit) {
    unit->next = unit->tiers->units;
    unit->tiers->units = unit;
}
