/* Reading a module's probes into the layouts that the runtime needs. */
#include "pgo/llvm/probes.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "base/text.h"
#include "pgo/llvm/log.h"

#define BIT(operand) (1U << (operand))
#define COUNTER_CONSTANTS                                                                                    \
    (BIT(JITSCOPE_PROBE_HASH) | BIT(JITSCOPE_COUNTER_TOTAL) | BIT(JITSCOPE_COUNTER_INDEX))
#define VALUE_CONSTANTS (BIT(JITSCOPE_PROBE_HASH) | BIT(JITSCOPE_VALUE_KIND) | BIT(JITSCOPE_VALUE_SITE))
#define BITMAP_CONSTANTS (BIT(JITSCOPE_PROBE_HASH) | BIT(JITSCOPE_BITMAP_BITS))

static const struct {
    const char *name;
    unsigned operand_count;
    unsigned constants;
} intrinsics[JITSCOPE_PROBE_KINDS] = {
    [JITSCOPE_PROBE_INCREMENT] = {"increment", 4, COUNTER_CONSTANTS},
    [JITSCOPE_PROBE_STEP] = {"increment.step", 5, COUNTER_CONSTANTS},
    [JITSCOPE_PROBE_COVER] = {"cover", 4, COUNTER_CONSTANTS},
    [JITSCOPE_PROBE_TIMESTAMP] = {"timestamp", 4, COUNTER_CONSTANTS},
    [JITSCOPE_PROBE_VALUE] = {"value.profile", 5, VALUE_CONSTANTS},
    [JITSCOPE_PROBE_BITMAP_SIZE] = {"mcdc.parameters", 3, BITMAP_CONSTANTS},
    [JITSCOPE_PROBE_BITMAP_UPDATE] = {"mcdc.tvbitmap.update", 4, BITMAP_CONSTANTS},
};

char *jitscope_probes_function_name(LLVMValueRef function) {
    const char *symbol = jitscope_ir_name(function);
    symbol += *symbol == '\1'; /* LLVM's mark for a name that is not to be mangled */
    if (!jitscope_ir_is_local(function))
        return strdup(symbol);
    size_t length;
    const char *file = LLVMGetSourceFileName(LLVMGetGlobalParent(function), &length);
    char *name;
    char separator = LLVM_VERSION_MAJOR < 18 ? ':' : ';';
    return asprintf(&name, "%s%c%s", length ? file : "<unknown>", separator, symbol) < 0 ? NULL : name;
}

/* Frontends spell the file of a local function in their own ways, so only what follows it is compared. */
static bool is_name_of(LLVMValueRef function, const char *name) {
    const char *symbol = jitscope_ir_name(function);
    symbol += *symbol == '\1';
    if (!jitscope_text_ends_with(name, symbol))
        return false;
    size_t file_length = strlen(name) - strlen(symbol);
    return file_length == 0 || (jitscope_ir_is_local(function) && strchr(":;", name[file_length - 1]));
}

static int find_kind(LLVMValueRef call) {
    const char *name = jitscope_ir_callee_name(call) + strlen(JITSCOPE_PROBE_PREFIX);
    for (int kind = 0; kind < JITSCOPE_PROBE_KINDS; kind++)
        if (strcmp(name, intrinsics[kind].name) == 0 &&
            LLVMGetNumArgOperands(call) == intrinsics[kind].operand_count)
            return kind;
    return -ENOTSUP;
}

static bool has_constants(LLVMValueRef call, enum jitscope_probe_kind kind) {
    for (unsigned operand = 0; operand < intrinsics[kind].operand_count; operand++)
        if ((intrinsics[kind].constants & BIT(operand)) && !LLVMIsAConstantInt(LLVMGetOperand(call, operand)))
            return false;
    return true;
}

static const char *read_name(LLVMValueRef call, size_t *length_out) {
    LLVMValueRef variable = LLVMGetOperand(call, JITSCOPE_PROBE_NAME);
    while (LLVMIsAConstantExpr(variable))
        variable = LLVMGetOperand(variable, 0);
    LLVMValueRef text = LLVMIsAGlobalVariable(variable) ? LLVMGetInitializer(variable) : NULL;
    if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
        return NULL;
    const char *name = LLVMGetAsString(text, length_out);
    *length_out = strnlen(name, *length_out);
    return name;
}

static int add_counter(struct jitscope_rt_layout *layout, LLVMValueRef call,
                       const struct jitscope_llvm_log *log) {
    uint64_t total = jitscope_probe_number(call, JITSCOPE_COUNTER_TOTAL);
    uint64_t index = jitscope_probe_number(call, JITSCOPE_COUNTER_INDEX);
    if (layout->counter_count && layout->counter_count != total)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL,
                                  "%s has %" PRIu32 " counters in one probe and %" PRIu64 " in another",
                                  layout->name, layout->counter_count, total);
    if (index >= total)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s uses counter %" PRIu64 " but has only %" PRIu64,
                                  layout->name, index, total);
    if (total > JITSCOPE_RT_MAX_COUNTERS)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s has %" PRIu64 " counters; the limit is %d", layout->name,
                                  total, JITSCOPE_RT_MAX_COUNTERS);
    layout->counter_count = total;
    return 0;
}

/* Sites are numbered within each kind, and no probe says how many there are. */
static int add_site(struct jitscope_rt_layout *layout, LLVMValueRef call,
                    const struct jitscope_llvm_log *log) {
    uint64_t kind = jitscope_probe_number(call, JITSCOPE_VALUE_KIND);
    uint64_t site = jitscope_probe_number(call, JITSCOPE_VALUE_SITE);
    if (kind >= JITSCOPE_RT_KINDS)
        return JITSCOPE_LLVM_FAIL(log, -ENOTSUP, "%s has a value site of the unknown kind %" PRIu64,
                                  layout->name, kind);
    if (site >= JITSCOPE_RT_MAX_SITES)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s has value site %" PRIu64 "; the limit is %d of a kind",
                                  layout->name, site, JITSCOPE_RT_MAX_SITES);
    layout->site_counts[kind] = JITSCOPE_MAX(layout->site_counts[kind], site + 1);
    return 0;
}

static int add_to_layout(struct jitscope_rt_layout *layout, LLVMValueRef call, enum jitscope_probe_kind kind,
                         const struct jitscope_llvm_log *log) {
    uint64_t hash = jitscope_probe_number(call, JITSCOPE_PROBE_HASH);
    if (hash != layout->hash)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL,
                                  "%s has two hashes, %#" PRIx64 " and %#" PRIx64
                                  ": were two functions given one name?",
                                  layout->name, layout->hash, hash);
    switch (kind) {
    case JITSCOPE_PROBE_VALUE:
        return add_site(layout, call, log);
    case JITSCOPE_PROBE_BITMAP_SIZE:
        layout->bitmap_size = (jitscope_probe_number(call, JITSCOPE_BITMAP_BITS) + CHAR_BIT - 1) / CHAR_BIT;
        return 0;
    case JITSCOPE_PROBE_BITMAP_UPDATE:
        return 0;
    default:
        return add_counter(layout, call, log);
    }
}

static int add_probe(struct jitscope_probes *probes, LLVMValueRef call, const struct jitscope_llvm_log *log) {
    LLVMValueRef function = jitscope_ir_function_of(call);
    int kind = find_kind(call);
    if (kind < 0)
        return JITSCOPE_LLVM_FAIL(log, kind, "%s calls %s, which cannot be lowered",
                                  jitscope_ir_name(function), jitscope_ir_callee_name(call));
    size_t length;
    const char *text = read_name(call, &length);
    if (!text || !has_constants(call, kind))
        return JITSCOPE_LLVM_FAIL(log, -EINVAL,
                                  "%s calls %s with a name, hash or index that is not a constant",
                                  jitscope_ir_name(function), jitscope_ir_callee_name(call));

    uint32_t number = jitscope_strings_add(&probes->names, text, length);
    if (!number || JITSCOPE_ARRAY_RESERVE(&probes->records, number) < 0 ||
        JITSCOPE_ARRAY_RESERVE(&probes->calls, probes->calls.count + 1) < 0)
        return -ENOMEM;
    struct jitscope_rt_layout *layout = &probes->records.items[number - 1];
    if (number > probes->records.count) {
        probes->records.count = number;
        *layout = (struct jitscope_rt_layout){.struct_size = sizeof *layout,
                                              .name = jitscope_strings_text(&probes->names, number),
                                              .hash = jitscope_probe_number(call, JITSCOPE_PROBE_HASH)};
    }
    if (is_name_of(function, layout->name)) {
        if (jitscope_probes_excluded(function))
            return 0;
        if (jitscope_table_put(&probes->records_by_function, (uintptr_t)function, number) < 0)
            return -ENOMEM;
    }
    probes->calls.items[probes->calls.count++] = (struct jitscope_probe){call, kind, number - 1};
    return add_to_layout(layout, call, kind, log);
}

/* What can only be judged once every probe has been seen. */
static int check_probe(const struct jitscope_probe *probe, const struct jitscope_rt_layout *layout,
                       const struct jitscope_llvm_log *log) {
    if (layout->counter_count == 0)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s has %s but no counters", layout->name,
                                  probe->kind == JITSCOPE_PROBE_VALUE ? "a value site" : "an MC/DC bitmap");
    if (probe->kind == JITSCOPE_PROBE_BITMAP_UPDATE &&
        jitscope_probe_number(probe->call, JITSCOPE_BITMAP_BITS) / CHAR_BIT >= layout->bitmap_size)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s sets a bit outside its MC/DC bitmap of %" PRIu32 " bytes",
                                  layout->name, layout->bitmap_size);
    return 0;
}

int jitscope_probes_scan(LLVMModuleRef module, const struct jitscope_llvm_log *log,
                         struct jitscope_probes *probes) {
    int result = 0;
    JITSCOPE_EACH_FUNCTION (function, module)
        JITSCOPE_EACH_INSTRUCTION (instruction, function)
            if (result == 0 && jitscope_ir_calls(instruction, JITSCOPE_PROBE_PREFIX))
                result = add_probe(probes, instruction, log);
    for (size_t i = 0; i < probes->calls.count && result == 0; i++) {
        const struct jitscope_probe *probe = &probes->calls.items[i];
        result = check_probe(probe, &probes->records.items[probe->record], log);
    }
    return result;
}

void jitscope_probes_free(struct jitscope_probes *probes) {
    free(probes->calls.items);
    free(probes->records.items);
    jitscope_strings_free(&probes->names);
    jitscope_table_free(&probes->records_by_function);
}
