#include "cli/jit/hand_over.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "base/must.h"
#include "cli/command/messages.h"
#include "cli/jit/options.h"

#define DRIVER "jitscope-jit"

int jitscope_jit_hand_over(char **argv) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return jitscope_cli_fail(JITSCOPE_JIT_FAILED, "cannot find " DRIVER " without /proc: %s",
                                 strerror(errno));
    const char *folder = dirname(self);
    char *beside = jitscope_must_format("%s/" DRIVER, folder);
    char *installed = jitscope_must_format("%s/" JITSCOPE_LIBEXEC_FROM_BIN "/" DRIVER, folder);
    const char *driver = access(beside, F_OK) == 0 ? beside : installed;
    execv(driver, argv);
    jitscope_cli_fail(JITSCOPE_JIT_FAILED, "cannot start %s: %s%s", driver, strerror(errno),
                      errno == ENOENT ? "; it is built only where LLVM's headers (llvm-dev) are installed"
                                      : "");
    free(installed);
    free(beside);
    free(self);
    return JITSCOPE_JIT_FAILED;
}
