#include "cli/jit/load.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>

#include "base/file.h"
#include "cli/jit/log.h"
#include "cli/jit/options.h"

#define BITCODE_MAGIC "BC\xc0\xde"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The memory that LLVM may take to read a file: far more than real IR needs. */
enum { READING_BASE_BYTES = 1 << 30, READING_BYTES_PER_BYTE = 200 };

static bool starts_with(const struct jitscope_input *input, const char *bytes) {
    return input->size >= strlen(bytes) && memcmp(input->data, bytes, strlen(bytes)) == 0;
}

/* LLVM's reader trusts much of what bitcode says. */
static void report_crash(int signal_number) {
    static const char text[] =
        "jitscope: LLVM crashed while reading the program, so the file is probably damaged\n";
    (void)signal_number;
    jitscope_file_write_all(STDERR_FILENO, text, sizeof text - 1);
    _exit(JITSCOPE_JIT_FAILED);
}

static int verify(const char *path, LLVMModuleRef module) {
    char *reason = NULL;
    int result = 0;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &reason))
        result = JITSCOPE_JIT_FAIL("%s is not valid IR: %s", path, reason);
    LLVMDisposeMessage(reason);
    return result;
}

static int parse(const char *path, const struct jitscope_input *input, LLVMContextRef context,
                 LLVMModuleRef *module_out) {
    size_t start = starts_with(input, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
        input->size ? (const char *)input->data + start : "", input->size - start, path);
    char *reason;
    if (!LLVMParseIRInContext(context, buffer, module_out, &reason))
        return verify(path, *module_out);

    jitscope_jit_say(JITSCOPE_LLVM_ERROR, "%s", reason);
    LLVMDisposeMessage(reason);
    if (starts_with(input, BITCODE_MAGIC))
        return JITSCOPE_JIT_FAIL("%s is damaged, or is bitcode from an LLVM newer than this one, %d; "
                                 "make it again with clang %d or older",
                                 path, LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
    return JITSCOPE_JIT_FAIL("%s is not IR that LLVM %d reads; `clang -c -emit-llvm` makes some", path,
                             LLVM_VERSION_MAJOR);
}

/* A damaged count can make LLVM's reader fill all the machine's memory. Returns the limit to put back. */
static struct rlimit limit_memory(size_t file_size) {
    struct rlimit old;
    getrlimit(RLIMIT_AS, &old);
    FILE *usage = fopen("/proc/self/statm", "re");
    if (!usage)
        return old;
    char pages[32];
    if (fgets(pages, sizeof pages, usage)) {
        rlim_t used = strtoull(pages, NULL, 10) * getpagesize();
        rlim_t allowed = used + READING_BASE_BYTES + file_size * READING_BYTES_PER_BYTE;
        setrlimit(RLIMIT_AS, &(struct rlimit){JITSCOPE_MIN(allowed, old.rlim_cur), old.rlim_max});
    }
    fclose(usage);
    return old;
}

static int parse_guarded(const char *path, const struct jitscope_input *input, LLVMContextRef context,
                         LLVMModuleRef *module_out) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};
    struct sigaction action = {.sa_handler = report_crash}, old[JITSCOPE_COUNT_OF(crashes)];
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(crashes); i++)
        sigaction(crashes[i], &action, &old[i]);
    struct rlimit old_limit = limit_memory(input->size);
    int result = parse(path, input, context, module_out);
    setrlimit(RLIMIT_AS, &old_limit);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(crashes); i++)
        sigaction(crashes[i], &old[i], NULL);
    return result;
}

static bool is_exported(LLVMValueRef function) {
    LLVMLinkage linkage = LLVMGetLinkage(function);
    return !LLVMIsDeclaration(function) &&
           (linkage == LLVMExternalLinkage || linkage == LLVMWeakAnyLinkage || linkage == LLVMWeakODRLinkage);
}

static int check_program(const char *path, LLVMModuleRef module) {
    const char *triple = LLVMGetTarget(module);
    size_t processor_length = strcspn(LLVM_HOST_TRIPLE, "-") + 1;
    if (*triple && (strncmp(triple, LLVM_HOST_TRIPLE, processor_length) != 0 || !strstr(triple, "linux")))
        return JITSCOPE_JIT_FAIL("%s was made for %s, and this machine is " LLVM_HOST_TRIPLE, path, triple);
    LLVMValueRef entry = LLVMGetNamedFunction(module, "main");
    if (!entry || !is_exported(entry))
        return JITSCOPE_JIT_FAIL("%s has no main function; join a program's files with llvm-link", path);
    return 0;
}

int jitscope_jit_load(const char *path, LLVMContextRef context, LLVMModuleRef *module_out) {
    struct jitscope_error error;
    struct jitscope_input input;
    if (jitscope_input_open(path, &error, &input) < 0)
        return JITSCOPE_JIT_FAIL("%s", error.message);
    int result = parse_guarded(path, &input, context, module_out);
    jitscope_input_close(&input);
    return result < 0 ? result : check_program(path, *module_out);
}
