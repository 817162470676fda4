/* Applying a profile, wherever it is. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <jitscope/profile.h>

#include "pgo/llvm/cxx/passes.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/passes.h"
#include "pgo/llvm/probes.h"
#include "pgo/llvm/promote.h"
#include "pgo/llvm/target.h"

static int check_kind(const struct jitscope_profile *profile, const struct jitscope_llvm_log *log) {
    unsigned flags = jitscope_profile_get_flags(profile);
    if (flags & JITSCOPE_PROFILE_ENTRY_ONLY)
        return JITSCOPE_LLVM_FAIL(
            log, -ENOTSUP, "the profile says only which functions ran, so it cannot guide optimisation");
    if (!(flags & JITSCOPE_PROFILE_IR))
        return JITSCOPE_LLVM_FAIL(
            log, -ENOTSUP,
            "the profile was counted by a frontend, and only that frontend can apply it; "
            "profile IR that was made without -fprofile-instr-generate");
    return 0;
}

/* LLVM warns of only some stale functions, and report_stale() of all. */
static void drop_stale_warning(void *context, enum jitscope_llvm_severity severity, const char *text) {
    if (!strstr(text, "(hash mismatch)"))
        jitscope_llvm_say(context, severity, "%s", text);
}

static int annotate_from(LLVMModuleRef module, int fd, const struct jitscope_llvm_log *log) {
    LLVMTargetMachineRef machine = jitscope_target_create_host_machine(LLVMCodeGenLevelDefault, log);
    if (!machine)
        return -EINVAL;
    jitscope_passes_describe_machine(module, machine);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct jitscope_llvm_log filtered = {drop_stale_warning, (void *)log};
    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, LLVMGetModuleContext(module), &filtered);
    jitscope_cxx_use_profile(module, machine, path);
    LLVMDisposeTargetMachine(machine);
    return jitscope_llvm_diagnostics_end(&diagnostics);
}

/* Has pgo-instr-use turn the profile into metadata. LLVM reads only an indexed profile that we wrote. */
static int annotate(LLVMModuleRef module, struct jitscope_profile *profile,
                    const struct jitscope_llvm_log *log) {
    struct jitscope_profile_write_options options = {sizeof options, .llvm_release = LLVM_VERSION_MAJOR};
    int fd = memfd_create("jitscope-profile", MFD_CLOEXEC);
    int result = fd < 0 ? -errno : jitscope_profile_write_fd(profile, &options, fd);
    if (result == 0)
        result = annotate_from(module, fd, log);
    else
        jitscope_llvm_say(log, JITSCOPE_LLVM_ERROR, "cannot hand the profile to LLVM: %s", strerror(-result));
    if (fd >= 0)
        close(fd);
    return result;
}

static bool has_entry_count(LLVMValueRef function) {
    unsigned profile_kind = jitscope_ir_metadata_kind(jitscope_ir_context(function), "prof");
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    bool found = false;
    for (unsigned i = 0; i < count; i++)
        found |= LLVMValueMetadataEntriesGetKind(entries, i) == profile_kind;
    LLVMDisposeValueMetadataEntries(entries);
    return found;
}

/* A function is stale if the profile knows its name and LLVM still found no counts for it. */
static int report_stale(LLVMModuleRef module, struct jitscope_profile *profile,
                        const struct jitscope_llvm_log *log) {
    JITSCOPE_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function) || jitscope_probes_excluded(function) || has_entry_count(function))
            continue;
        char *name = jitscope_probes_function_name(function);
        if (!name)
            return -ENOMEM;
        const struct jitscope_profile_record *record;
        int found = jitscope_profile_find(profile, name, 0, &record);
        if (found == 0 || found == -ESTALE)
            jitscope_llvm_say(log, JITSCOPE_LLVM_WARNING,
                              "%s has changed since it was profiled, so its counts are not used", name);
        free(name);
    }
    return 0;
}

int jitscope_llvm_apply_profile(LLVMModuleRef module, struct jitscope_profile *profile,
                                const struct jitscope_llvm_log *log) {
    int result = check_kind(profile, log);
    if (result == 0)
        result = annotate(module, profile, log);
    if (result == 0)
        result = report_stale(module, profile, log);
    return result < 0 ? result : jitscope_llvm_promote(module, log);
}

static void pass_on(void *context, enum jitscope_profile_severity severity, const char *message) {
    jitscope_llvm_say(context,
                      severity == JITSCOPE_PROFILE_ERROR ? JITSCOPE_LLVM_ERROR : JITSCOPE_LLVM_WARNING, "%s",
                      message);
}

static int create_profile(const struct jitscope_llvm_log *log, struct jitscope_profile **profile_out) {
    struct jitscope_profile_options options = {sizeof options, .log = pass_on, .log_context = (void *)log};
    return jitscope_profile_create(&options, profile_out);
}

int jitscope_llvm_apply_file(LLVMModuleRef module, const char *path, const struct jitscope_llvm_log *log) {
    struct jitscope_profile *profile = NULL;
    int result = create_profile(log, &profile);
    if (result == 0)
        result = jitscope_profile_add_file(profile, path, 1);
    if (result == 0)
        result = jitscope_llvm_apply_profile(module, profile, log);
    jitscope_profile_destroy(profile);
    return result;
}

static int take_snapshot(struct jitscope_rt *runtime, const struct jitscope_llvm_log *log,
                         struct jitscope_profile **profile_out) {
    void *bytes;
    size_t size;
    int result = jitscope_rt_write_memory(runtime, LLVM_VERSION_MAJOR, &bytes, &size);
    if (result < 0)
        return JITSCOPE_LLVM_FAIL(log, result, "cannot read the live profile: %s", strerror(-result));
    struct jitscope_profile *profile = NULL;
    result = create_profile(log, &profile);
    if (result == 0)
        result = jitscope_profile_add_bytes(profile, bytes, size, "the live profile", 1);
    free(bytes);
    if (result < 0)
        jitscope_profile_destroy(profile);
    else
        *profile_out = profile;
    return result;
}

int jitscope_llvm_apply_runtime(LLVMModuleRef module, struct jitscope_rt *runtime,
                                const struct jitscope_llvm_log *log) {
    struct jitscope_profile *profile = NULL;
    int result = take_snapshot(runtime, log, &profile);
    if (result == 0)
        result = jitscope_llvm_apply_profile(module, profile, log);
    jitscope_profile_destroy(profile);
    return result;
}
