/* Applying a sample profile, as clang's pipeline does. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "format/pgo/foreign.h"
#include "pgo/llvm/cxx/passes.h"
#include "pgo/llvm/cxx/samples.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/passes.h"
#include "pgo/llvm/target.h"

/* LLVM follows inlined calls by recursion. */
enum { DEEPEST_INLINING = 1000 };

#if LLVM_VERSION_MAJOR < 17
#define INSTCOMBINE ",instcombine"
#else
#define INSTCOMBINE ""
#endif

static const char before_loading[] =
    "inferattrs,function(add-discriminators,lower-expect,simplifycfg,sroa,early-cse" INSTCOMBINE ")";

struct matching {
    const struct jitscope_llvm_log *log;
    size_t counts[JITSCOPE_CXX_SAMPLES_FIT + 1];
};

static bool starts_with(const char *text, const char *end, const char *prefix) {
    return (size_t)(end - text) >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* LLVM's readers of the binary formats trust their input. And on seeing contexts or probes, LLVM changes its
 * options for the whole process. */
static int check_text(const char *text, size_t size, const char *name, const struct jitscope_llvm_log *log) {
    const char *end = text + size;
    if (size && ((signed char)*text < 0 || memchr(text, 0, size) ||
                 starts_with(text, end, JITSCOPE_GCOV_MAGIC "*704")))
        return JITSCOPE_LLVM_FAIL(
            log, -ENOTSUP, "%s is not plain text; convert it with `jitscope profdata merge --sample --text`",
            name);
    for (size_t number = 1; text && text < end; number++) {
        const char *word = text;
        while (word < end && *word == ' ')
            word++;
        if (starts_with(text, end, "[") || starts_with(word, end, "!CFGChecksum") ||
            starts_with(word, end, "!Attributes"))
            return JITSCOPE_LLVM_FAIL(log, -ENOTSUP,
                                      "%s has calling contexts or pseudo-probes, which only clang can apply; "
                                      "make a profile of lines with `jitscope report --format llvm-sample`",
                                      name);
        if (word - text > DEEPEST_INLINING + 1)
            return JITSCOPE_LLVM_FAIL(log, -ENOTSUP, "%s:%zu: calls are inlined more than %d deep", name,
                                      number, DEEPEST_INLINING);
        text = memchr(word, '\n', (size_t)(end - word));
        text = text ? text + 1 : NULL;
    }
    return 0;
}

static void take_fit(void *context, LLVMValueRef function, enum jitscope_cxx_sample_fit fit) {
    struct matching *matching = context;
    matching->counts[fit]++;
    if (fit == JITSCOPE_CXX_SAMPLES_STALE)
        jitscope_llvm_say(matching->log, JITSCOPE_LLVM_WARNING,
                          "%s has changed since it was profiled, so its samples are not used",
                          LLVMGetValueName2(function, &(size_t){0}));
    else if (fit != JITSCOPE_CXX_SAMPLES_NO_LINES)
        LLVMAddTargetDependentFunctionAttr(function, "use-sample-profile", "");
}

/* Marks the functions that the loader is to work on. */
static int match(LLVMModuleRef module, const char *text, size_t size, const char *name,
                 const struct jitscope_llvm_log *log) {
    struct matching matching = {.log = log};
    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, LLVMGetModuleContext(module), log);
    bool is_read = jitscope_cxx_match_samples(module, text, size, name, take_fit, &matching);
    if (jitscope_llvm_diagnostics_end(&diagnostics) < 0)
        return -EBADMSG;
    if (!is_read)
        return JITSCOPE_LLVM_FAIL(log, -EBADMSG,
                                  "%s: expected a sample profile, which starts with NAME:TOTAL:HEAD", name);
    if (matching.counts[JITSCOPE_CXX_SAMPLES_FIT])
        return 0;
    if (matching.counts[JITSCOPE_CXX_SAMPLES_STALE])
        return JITSCOPE_LLVM_FAIL(
            log, -ESTALE, "every function in %s has changed since it was profiled; record again", name);
    if (!matching.counts[JITSCOPE_CXX_SAMPLES_NONE])
        return JITSCOPE_LLVM_FAIL(
            log, -ENODATA,
            "the IR has no line tables, so %s cannot be applied; make it with -gline-tables-only "
            "-fdebug-info-for-profiling -funique-internal-linkage-names",
            name);
    return JITSCOPE_LLVM_FAIL(
        log, -ENOENT,
        "%s has none of the IR's functions; profile this program, compiled with the same "
        "flags, and -funique-internal-linkage-names in both or neither",
        name);
}

static int load(LLVMModuleRef module, int fd, const struct jitscope_llvm_log *log) {
    LLVMTargetMachineRef machine = jitscope_target_create_host_machine(LLVMCodeGenLevelDefault, log);
    if (!machine)
        return -EINVAL;
    int result = jitscope_passes_run(module, before_loading, machine, log);
    if (result == 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        struct jitscope_llvm_diagnostics diagnostics;
        jitscope_llvm_diagnostics_begin(&diagnostics, LLVMGetModuleContext(module), log);
        jitscope_cxx_use_samples(module, machine, path);
        result = jitscope_llvm_diagnostics_end(&diagnostics);
    }
    LLVMDisposeTargetMachine(machine);
    return result;
}

int jitscope_llvm_apply_samples(LLVMModuleRef module, const char *text, size_t size, const char *name,
                                const struct jitscope_llvm_log *log) {
    int result = check_text(text, size, name, log);
    if (result < 0 || (result = match(module, text, size, name, log)) < 0)
        return result;
    int fd = memfd_create("jitscope-samples", MFD_CLOEXEC);
    result = fd < 0 ? -errno : jitscope_file_write_all(fd, text, size);
    if (result == 0)
        result = load(module, fd, log);
    else
        jitscope_llvm_say(log, JITSCOPE_LLVM_ERROR, "cannot hand the profile to LLVM: %s", strerror(-result));
    if (fd >= 0)
        close(fd);
    return result;
}
