/* LLVM-C cannot give pgo-instr-use a profile. The pass takes a path from a process-wide option, which LLVM 14
 * lets us set only once. So the path names a descriptor, and each profile in turn is put behind that number.
 */
#include "pgo/llvm/annotate.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <jitscope/profile.h>
#include <llvm-c/Support.h>

#include "pgo/llvm/ir.h"
#include "pgo/llvm/log.h"

/* Process-wide, as the option is. */
static struct {
    pthread_mutex_t lock;
    int fd;
    struct stat file; /* what we last put there */
} slot = {.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};

static int open_slot(int fd) {
    slot.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (slot.fd < 0)
        return -errno;
    char option[64];
    snprintf(option, sizeof option, "-pgo-test-profile-file=/proc/self/fd/%d", slot.fd);
    const char *arguments[] = {"jitscope", option};
    LLVMParseCommandLineOptions(JITSCOPE_COUNT_OF(arguments), arguments, NULL);
    return 0;
}

static int refill_slot(int fd) {
    /* A program that closes every descriptor may since have opened a file of its own under our number. */
    struct stat now;
    if (fstat(slot.fd, &now) < 0 || now.st_dev != slot.file.st_dev || now.st_ino != slot.file.st_ino)
        return -EBADF;
    return dup3(fd, slot.fd, O_CLOEXEC) < 0 ? -errno : 0;
}

/* Always a new file, because a forked child shares the old one. */
static int publish(struct jitscope_profile *profile) {
    int fd = memfd_create("jitscope-profile", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    struct jitscope_profile_write_options options = {sizeof options, .llvm_release = LLVM_VERSION_MAJOR};
    int result = jitscope_profile_write_fd(profile, &options, fd);
    if (result == 0)
        result = slot.fd < 0 ? open_slot(fd) : refill_slot(fd);
    if (result == 0)
        fstat(fd, &slot.file);
    close(fd);
    return result;
}

/* LLVM warns of only some stale functions, and our caller of all. */
static void drop_stale_warning(void *context, enum jitscope_llvm_severity severity, const char *text) {
    if (!strstr(text, "(hash mismatch)"))
        jitscope_llvm_say(context, severity, "%s", text);
}

int jitscope_llvm_annotate(LLVMModuleRef module, struct jitscope_profile *profile,
                           const struct jitscope_llvm_log *log) {
    struct jitscope_llvm_log filtered = {drop_stale_warning, (void *)log};
    pthread_mutex_lock(&slot.lock);
    int result = publish(profile);
    if (result == 0)
        result = jitscope_llvm_optimize(module, "pgo-instr-use", &filtered);
    else
        jitscope_llvm_say(log, JITSCOPE_LLVM_ERROR, "cannot hand the profile to LLVM: %s", strerror(-result));
    pthread_mutex_unlock(&slot.lock);
    return result;
}
