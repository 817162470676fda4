#include "cli/record/presentation.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "profiler/report/summary.h"
#include "profiler/session/source_files.h"
#include "profiler/vm/runtimes.h"

static void tell_of_variable(const char *runtime, const char *variable, const char *added) {
    jitscope_cli_say("for %s, added to %s: %s (--no-runtime-flags leaves this out)", runtime, variable,
                     added);
}

static void summarise(const struct jitscope_presentation *presentation,
                      struct jitscope_recording *recording) {
    jitscope_runtimes_tell(presentation->runtimes, tell_of_variable);
    jitscope_report_summary(recording, stderr);
    const char *place = presentation->place;
    bool is_default = strcmp(place, JITSCOPE_DEFAULT_RECORDING) == 0;
    jitscope_cli_say("recorded in %s; `jitscope report%s%s` shows more", place, is_default ? "" : " ",
                     is_default ? "" : place);
}

/* Ends this process, after saying why, if the file cannot be read. */
static struct jitscope_recording *read_back(const struct jitscope_presentation *presentation) {
    struct jitscope_error error;
    struct jitscope_recording *recording = NULL;
    if (jitscope_recording_load_open(presentation->fd, 0, &error, &recording) < 0)
        _exit(jitscope_cli_fail(EXIT_FAILURE, "%s", error.message));
    return recording;
}

static void open_page(const struct jitscope_presentation *presentation) {
    struct jitscope_error error;
    struct jitscope_recording *recording = read_back(presentation);
    if (jitscope_report_open_page(recording, presentation->place, &error) < 0)
        jitscope_cli_say("%s", error.message);
    jitscope_recording_free(recording);
}

static void present(const struct jitscope_presentation *presentation) {
    struct jitscope_recording *recording = read_back(presentation);
    if (!presentation->quiet)
        summarise(presentation, recording);
    if (presentation->is_whole)
        jitscope_source_files_append(presentation->fd, recording);
    jitscope_recording_free(recording);
    /* The page reads the file afresh, since it shows only source files whose checksums are there. */
    if (presentation->open_page)
        open_page(presentation);
}

/* It keeps our signal mask, so a Ctrl-C that was meant for the program does not cost the summary. */
static _Noreturn void become_presenter(const struct jitscope_presentation *presentation, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* its core would replace the program's */
    if (getppid() == parent)
        present(presentation);
    _exit(EXIT_SUCCESS);
}

/* Returns why it failed, or NULL. */
static const char *present_in_child(const struct jitscope_presentation *presentation) {
    signal(SIGCHLD, SIG_DFL); /* an ignored one leaves no status */
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_presenter(presentation, parent);
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return strerror(errno);
    if (WIFSIGNALED(status))
        return strsignal(WTERMSIG(status));
    return status ? "see above" : NULL;
}

void jitscope_presentation_give(const struct jitscope_presentation *presentation) {
    const char *reason = present_in_child(presentation);
    if (reason)
        jitscope_cli_say("the summary failed (%s), but the recording is in %s", reason, presentation->place);
}
