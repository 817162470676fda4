#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/must.h"
#include "profiler/report/page_data.h"
#include "profiler/report/redaction.h"
#include "profiler/report/summary.h"
#include "profiler/report/views.h"

static int write_page(struct jitscope_recording *recording, const char *path, struct jitscope_error *error) {
    struct jitscope_output output;
    /* The page holds the recording's code and names, so it is as private as the recording. */
    int result = jitscope_output_open_for(path, &(struct jitscope_readers){.withheld = S_IRWXG | S_IRWXO},
                                          error, &output);
    if (result < 0)
        return result;
    struct jitscope_selection selection;
    jitscope_selection_make(recording, NULL, NULL, &selection);
    jitscope_view_page(&(struct jitscope_view){.selection = &selection, .stream = output.stream});
    jitscope_selection_free(&selection);
    return jitscope_output_commit(&output, error);
}

/* Returns 0 or an errno. The browser is not waited for, and gets none of our streams, so that a pipe which
 * reads the program's output still ends. */
static int start_browser(char *command, char *page) {
    JITSCOPE_ARRAY(char *) words = {0};
    bool has_page = false;
    for (char *word, *rest; (word = strtok_r(words.count ? NULL : command, " ", &rest));) {
        has_page |= strcmp(word, "%s") == 0;
        JITSCOPE_MUST_APPEND(&words, strcmp(word, "%s") == 0 ? page : word);
    }
    if (!words.count)
        return ENOENT;
    JITSCOPE_MUST_APPEND(&words, has_page ? NULL : page);
    JITSCOPE_MUST_APPEND(&words, NULL);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&streams, fd, "/dev/null", O_RDWR, 0);
    int result = posix_spawnp(NULL, words.items[0], &streams, NULL, words.items, environ);
    posix_spawn_file_actions_destroy(&streams);
    free(words.items);
    return result;
}

/* $BROWSER is a list of commands, separated by colons, to try in turn. */
static int open_page(const char *path, struct jitscope_error *error) {
    const char *chosen = getenv("BROWSER");
    const char *browsers = chosen && *chosen ? chosen : "xdg-open";
    char *page = realpath(path, NULL), *list = jitscope_must_format("%s", browsers);
    int result = page ? ENOENT : errno;
    for (char *rest = list; page && rest && result;)
        result = start_browser(strsep(&rest, ":"), page);
    free(list);
    free(page);
    if (result)
        return jitscope_error_set(error, -result, "cannot start %s: %s; open %s yourself, or set BROWSER",
                                  browsers, strerror(result), path);
    return 0;
}

/* Nobody named this file, so only an earlier page may be replaced. */
static bool is_taken(const char *path) {
    struct stat status;
    struct jitscope_input old;
    if (lstat(path, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode) || jitscope_input_open(path, NULL, &old) < 0)
        return true;
    bool is_page = memmem(old.data, old.size, JITSCOPE_PAGE_DATA_TAG, strlen(JITSCOPE_PAGE_DATA_TAG));
    jitscope_input_close(&old);
    return !is_page;
}

int jitscope_report_open_page(struct jitscope_recording *recording, const char *recording_path,
                              struct jitscope_error *error) {
    char *path = jitscope_must_format("%s.html", recording_path);
    for (unsigned number = 2; is_taken(path); number++) {
        free(path);
        path = jitscope_must_format("%s.%u.html", recording_path, number);
    }
    jitscope_redaction_apply(recording, &(unsigned){0});
    int result = write_page(recording, path, error);
    if (result == 0)
        result = open_page(path, error);
    free(path);
    return result;
}
