#include "cli/profdata/truncation.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/profdata/progress.h"

static _Thread_local const char *volatile watched;

/* It interrupts only a read of the input, during which no lock of stdio or of the heap is held. */
static void on_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    if (!watched || info->si_code != BUS_ADRERR) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    struct jitscope_error error;
    jitscope_error_set(&error, 0,
                       "%s was cut short or lost while it was read; try again once nothing writes to it",
                       watched);
    jitscope_progress_say("error:", error.message);
    _exit(EXIT_FAILURE);
}

static void catch_faults(void) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
}

void jitscope_truncation_watch(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_faults);
    watched = path;
}
