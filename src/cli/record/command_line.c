#include "cli/record/command_line.h"

#include <limits.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/process/process.h"
#include "profiler/report/public_command.h"

char *jitscope_command_line_join(char *const *words) {
    struct jitscope_buffer line = {0};
    for (char *const *word = words; *word; word++)
        jitscope_buffer_printf(&line, "%s%s", word == words ? "" : " ", *word);
    return jitscope_must_have(line.data);
}

static bool names_a_file(pid_t pid, const char *word) {
    char *path = jitscope_must_format("/proc/%d/%s/%s", pid, *word == '/' ? "root" : "cwd", word);
    bool exists = *word && access(path, F_OK) == 0;
    free(path);
    return exists;
}

char *jitscope_command_line_public(char *const *words) {
    struct jitscope_buffer line = {0};
    for (char *const *word = words; *word; word++)
        jitscope_public_command_add(&line, *word, word == words || access(*word, F_OK) == 0);
    return jitscope_public_command_finish(&line);
}

char *jitscope_command_line_public_of_process(pid_t pid) {
    struct jitscope_buffer words = {0}, line = {0};
    jitscope_process_read(pid, "cmdline", &words);
    char *link = jitscope_must_format("/proc/%d/exe", pid), program[PATH_MAX] = "";
    bool has_program = readlink(link, program, sizeof program - 1) > 0;
    for (size_t at = 0; at < words.size; at += jitscope_text_size((const char *)words.data + at)) {
        const char *word = (const char *)words.data + at;
        bool is_file = names_a_file(pid, word);
        /* The first word may be a title that the process gave itself. */
        if (at == 0 && !is_file && has_program)
            jitscope_public_command_add(&line, jitscope_text_base_name(program), true);
        else if (*word)
            jitscope_public_command_add(&line, word, is_file);
    }
    free(link);
    jitscope_buffer_free(&words);
    return jitscope_public_command_finish(&line);
}

char *jitscope_command_line_public_of_text(const char *line) {
    JITSCOPE_ARRAY(char *) words = {0};
    char *copy = jitscope_must_format("%s", line);
    for (char *rest = copy; rest;)
        JITSCOPE_MUST_APPEND(&words, strsep(&rest, " "));
    JITSCOPE_MUST_APPEND(&words, NULL);
    char *shown = jitscope_command_line_public(words.items);
    free(words.items);
    free(copy);
    return shown;
}
