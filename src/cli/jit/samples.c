#include "cli/jit/samples.h"

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>

#include "base/file.h"
#include "base/must.h"
#include "cli/jit/log.h"
#include "format/file_guard.h"
#include "pgo/sample/read.h"
#include "pgo/sample/rename.h"
#include "pgo/sample/write.h"

bool jitscope_jit_is_sample_profile(const char *path) {
    return jitscope_file_kind_of(path) & (JITSCOPE_FILE_SAMPLE_PROFILE | JITSCOPE_FILE_TEXT_SAMPLE_PROFILE);
}

/* Text has no hashed names, but the module has every name that matters. The others get a prefix, since LLVM
 * takes an inlinee that starts with a digit for a count. */
static void restore_names(struct jitscope_sample_profile *profile, LLVMModuleRef module) {
    size_t count = profile->names->texts.list.count;
    uint32_t *new_names = jitscope_must_allocate(count + 1, sizeof *new_names);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        size_t size;
        const char *name = LLVMGetValueName2(function, &size);
        uint32_t hashed = size ? jitscope_sample_name_find(profile, name, size) : 0;
        if (hashed && hashed <= count)
            new_names[hashed] = jitscope_sample_name_add(profile->names, name, size);
    }
    for (uint32_t i = 1; i <= count; i++) {
        if (new_names[i])
            continue;
        char *name = jitscope_must_format("md5.%s", jitscope_sample_name(profile->names, i)->text);
        new_names[i] = jitscope_sample_name_add(profile->names, name, strlen(name));
        free(name);
    }
    jitscope_sample_rename(profile, new_names);
    profile->traits.hashed_names = false;
    free(new_names);
}

/* Our reader checks the file, so that LLVM's sees only what our writer made. */
static int read_as_text(const char *path, LLVMModuleRef module, struct jitscope_error *error,
                        struct jitscope_buffer *text) {
    struct jitscope_input input;
    int result = jitscope_input_open(path, error, &input);
    if (result < 0)
        return result;
    struct jitscope_sample_names names = {0};
    struct jitscope_sample_profile profile = {.names = &names};
    result = jitscope_sample_read(jitscope_reader_over(input.data, input.size),
                                  &(struct jitscope_sample_reading){0}, error, &profile);
    if (result == 0 && profile.traits.flow_sensitive)
        result = jitscope_error_set(error, -ENOTSUP,
                                    "it has flow-sensitive discriminators, which only clang can apply");
    if (result == 0) {
        if (profile.traits.hashed_names)
            restore_names(&profile, module);
        struct jitscope_sample_arrangement arrangement = jitscope_sample_arrange(&profile);
        result = jitscope_sample_write_text(&arrangement, false, error, text);
        jitscope_sample_arrangement_free(&arrangement);
    }
    jitscope_sample_profile_free(&profile);
    jitscope_sample_names_free(&names);
    jitscope_input_close(&input);
    return result < 0 ? jitscope_error_prefix(error, result, path) : 0;
}

int jitscope_jit_apply_samples(LLVMModuleRef module, const char *path, const struct jitscope_llvm_log *log) {
    /* clang-22 has LLVM make the counts consistent in this way. The option is one for the whole process. */
    static const char *const arguments[] = {"jitscope jit", "-sample-profile-use-profi"};
    LLVMParseCommandLineOptions(JITSCOPE_COUNT_OF(arguments), arguments, "");

    struct jitscope_error error;
    struct jitscope_buffer text = {0};
    int result = read_as_text(path, module, &error, &text) < 0
                     ? JITSCOPE_JIT_FAIL("%s", error.message)
                     : jitscope_llvm_apply_samples(module, (const char *)text.data, text.size, path, log);
    jitscope_buffer_free(&text);
    return result;
}
