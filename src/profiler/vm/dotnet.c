/* .NET's CoreCLR. Its methods come through EventPipe, or in a perf map that the user has asked for. */
#include "profiler/vm/dotnet.h"

#include "base/must.h"
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

#define PRECOMPILED "PreJIT"

/* By their numbers in events. The rest are other spellings that perf maps have had. */
static const char *const tiers[] = {NULL,
                                    "MinOptJitted",
                                    "Optimized",
                                    "QuickJitted",
                                    "OptimizedTier1",
                                    "OptimizedTier1OSR",
                                    "InstrumentedTier",
                                    "InstrumentedTierOptimized",
                                    PRECOMPILED,
                                    "ReadyToRun"};

/* A program that is published as one file has the runtime linked in, but still maps its code twice. */
bool jitscope_dotnet_shows_runtime(const char *path) {
    return jitscope_text_starts_with(jitscope_text_base_name(path), "libcoreclr.so") ||
           jitscope_text_starts_with(path, "/memfd:doublemapper");
}

/* How much at the start of `text` says nothing to a reader: the kind of a type, or its address. */
static size_t noise_length(const char *text) {
    static const char *const kinds[] = {"class ", "value class "};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(kinds); i++)
        if (jitscope_spelling_after(text, kinds[i]))
            return strlen(kinds[i]);
    const char *address = jitscope_spelling_after(text, "pMT: ");
    return address ? (size_t)(address - text) + strspn(address, "0123456789abcdefABCDEFx") : 0;
}

/* The signature is as "instance bool  (class System.String,int32)". */
char *jitscope_dotnet_method_name(const char *type, const char *name, const char *signature) {
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, "%s::%s", type, name);
    const char *gap = strstr(signature, "  (");
    for (const char *next = gap ? gap + strlen("  ") : ""; *next; next++) {
        jitscope_buffer_u8(&text, (uint8_t)*next);
        if (strchr("(,< ", *next))
            next += noise_length(next + 1);
    }
    jitscope_buffer_u8(&text, 0);
    return jitscope_must_have(text.failed ? NULL : text.data);
}

const char *jitscope_dotnet_tier_name(bool is_precompiled, unsigned tier) {
    if (is_precompiled)
        return PRECOMPILED;
    return tier < JITSCOPE_COUNT_OF(tiers) ? tiers[tier] : NULL;
}

/* What follows the assembly in "int32[] [Assembly] Type::Method(int32)", or NULL. The assembly of a result's
   type has no space after it. */
static const char *after_assembly(const char *symbol) {
    for (const char *open = symbol; (open = strstr(open, " [")); open++) {
        const char *close = strchr(open, ']');
        if (close && close[1] == ' ')
            return strstr(close, "::") ? close + strlen("] ") : NULL;
    }
    return NULL;
}

static const char *find_tier(const char *name, size_t length) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(tiers); i++)
        if (tiers[i] && strlen(tiers[i]) == length && memcmp(tiers[i], name, length) == 0)
            return tiers[i];
    return NULL;
}

/* "stub<617> GenerateResolveStub<GenerateResolveStub>", later without the number. */
static bool parse_stub(const char *symbol, const char *end, struct jitscope_vm_symbol *parsed) {
    const char *rest = jitscope_spelling_after(symbol, "stub");
    const char *space = rest ? rest + strspn(rest, "<0123456789>") : "";
    if (*space != ' ' || end[-1] != '>')
        return false;
    jitscope_spelling_set_name(parsed, space + 1, end);
    parsed->is_runtime = true;
    return true;
}

/* "int64 [Hot] Demo.Hot::Stir(int32)[OptimizedTier1]", where the tier may be left out. */
static bool parse_symbol(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    const char *end = symbol + parsed->name_length;
    if (end == symbol || (end[-1] != ']' && end[-1] != ')'))
        return parse_stub(symbol, end, parsed);
    const char *name = after_assembly(symbol), *last = name ? strrchr(name, ')') : NULL;
    if (!last || (last[1] && last[1] != '['))
        return false;
    if (last[1])
        parsed->tier = find_tier(last + strlen(")["), (size_t)(end - last) - strlen(")[]"));
    jitscope_spelling_set_name(parsed, name, last + 1);
    return true;
}

static const struct jitscope_vm_setting settings[] = {
    {.name = ".NET",
     .files = "libcoreclr.so",
     .advice = ".NET names its stubs, or any code while its diagnostics socket is not used, only if it is "
               "started with DOTNET_PerfMapEnabled=3."},
    {0},
};

#define STANDARD "System.*::*"

/* "Dictionary.TryGetValue" for System.Collections.Generic.Dictionary`2[A,B]::TryGetValue(A,B&). */
static char *spell_method(const struct jitscope_function *function) {
    const char *name = function->name, *method = strstr(name, "::") + strlen("::");
    const char *end = name + strcspn(name, "`[:"), *class = end;
    while (class[-1] != '.')
        class --;
    return jitscope_must_format("%.*s.%.*s", (int)(end - class), class, (int)strcspn(method, "("), method);
}

static const struct jitscope_vm_rule roles[] = {
    {JITSCOPE_ROLE_LIBRARY, .module = "libSystem.*.so"},
    {JITSCOPE_ROLE_LIBRARY, .file = "", .name = STANDARD},
    {0},
};

static const struct jitscope_vm_rule purposes[] = {
    {JITSCOPE_PURPOSE_OPERATION, .name = STANDARD, .spell = spell_method},
    {JITSCOPE_PURPOSE_COMPILES, .module = "libclrjit.so"},
    {JITSCOPE_PURPOSE_COMPILES, JITSCOPE_VM_THREAD_MODULE, .name = ".NET Tiered*"},
    {JITSCOPE_PURPOSE_COLLECTS, JITSCOPE_VM_THREAD_MODULE, .name = ".NET @(BGC|Server GC)"},
    {0},
};

const struct jitscope_vm jitscope_vm_dotnet = {
    .binaries = "@(dotnet|libcoreclr.so|libclrjit.so|libhostfxr.so|libhostpolicy.so)",
    .settings = settings,
    .parse_symbol = parse_symbol,
    .roles = roles,
    .purposes = purposes,
};
