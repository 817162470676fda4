/* Hides a program's arguments: in its command line, and where it copied them to name a process or a thread.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "profiler/report/public_command.h"
#include "profiler/report/redaction.h"
#include "profiler/store/texts.h"

enum {
    LONGEST_THREAD_NAME = 15,
    SHORTEST_TELLING_WORD = 3,
    SHORTEST_TELLING_PART = 4, /* of a word */
};

struct evidence {
    struct jitscope_recording *recording;
    struct jitscope_strings files; /* the base names of binaries, sources and arguments that are files */
    struct jitscope_strings short_names; /* the same, cut as the kernel cuts a process's name */
    struct jitscope_strings secrets;     /* the runs of letters and digits in all other arguments */
    struct jitscope_table programs;      /* by pid: the binary at the root of its first thread */
    struct jitscope_table verdicts;      /* by thread name: 1 if it may be shown, 2 if not */
};

static void add(struct jitscope_strings *set, const char *text, size_t length) {
    jitscope_must_have_number(jitscope_strings_add(set, text, length));
}

static bool has(const struct jitscope_strings *set, const char *text) {
    return jitscope_strings_find(set, text, strlen(text)) != 0;
}

/* `python3` is a link to `python3.11`. */
static void add_file(struct evidence *evidence, const char *path) {
    const char *name = jitscope_text_base_name(path);
    for (size_t length = strlen(name); length; length--) {
        add(&evidence->files, name, length);
        add(&evidence->short_names, name, JITSCOPE_MIN(length, LONGEST_THREAD_NAME));
        if (!strchr("0123456789.-", name[length - 1]))
            break;
    }
}

static void find_files(struct evidence *evidence) {
    const struct jitscope_recording *recording = evidence->recording;
    for (size_t i = 0; i < recording->source_files.count; i++)
        add_file(evidence, recording->source_files.items[i].path);
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        const char *path = function->kind == JITSCOPE_FUNCTION_NATIVE ? function->module : function->file;
        if (*path == '/')
            add_file(evidence, path);
    }
}

/* From the last sample, since the first ones are in the loader, or before an exec. */
static void find_programs(struct evidence *evidence) {
    const struct jitscope_recording *recording = evidence->recording;
    uint64_t *times = jitscope_must_allocate(recording->threads.count, sizeof *times);
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        const struct jitscope_thread *thread = &recording->threads.items[sample->thread];
        if (sample->cut_short || thread->tid != thread->pid || sample->time < times[sample->thread])
            continue;
        const struct jitscope_frame *root =
            &recording->frames.items[recording->sites.items[sample->sites[0]].first_frame];
        const struct jitscope_function *function = &recording->functions.items[root->function];
        if (function->kind != JITSCOPE_FUNCTION_NATIVE)
            continue;
        times[sample->thread] = sample->time;
        jitscope_must_succeed(
            jitscope_table_put(&evidence->programs, thread->pid, (uintptr_t)function->module));
    }
    free(times);
}

typedef JITSCOPE_ARRAY(const char *) word_list;

static word_list words_of(struct jitscope_recording *recording, const char *line) {
    word_list words = {0};
    for (size_t length; *(line += strspn(line, " ")); line += length) {
        length = strcspn(line, " ");
        JITSCOPE_MUST_APPEND(&words, jitscope_recording_text_part(recording, line, length));
    }
    return words;
}

static bool is_title(const struct evidence *evidence, const char *process_name) {
    return *process_name && !has(&evidence->short_names, process_name) &&
           fnmatch("?(+([a-z])[-_])main?(?([-_ ])thread)", process_name, FNM_EXTMATCH | FNM_CASEFOLD) != 0;
}

/* The command of a process that was attached to may be its title. */
static bool is_program(const struct evidence *evidence, const char *first_word) {
    const struct jitscope_recording *recording = evidence->recording;
    for (size_t i = 0; i < recording->threads.count; i++) {
        const char *name = recording->threads.items[i].process_name;
        if (is_title(evidence, name) && strncmp(first_word, name, LONGEST_THREAD_NAME) == 0)
            return false;
    }
    return !strchr(first_word, ':');
}

/* Where the recording does not say which arguments were files, those of its own code are known to be. */
static const char *work_out_public_command(const struct evidence *evidence, const word_list *words) {
    struct jitscope_buffer line = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        bool is_file =
            *word != '-' && !strpbrk(word, "=:'\"(") && has(&evidence->files, jitscope_text_base_name(word));
        jitscope_public_command_add(&line, word, is_file || (i == 0 && is_program(evidence, word)));
    }
    return jitscope_recording_take_text(evidence->recording, jitscope_public_command_finish(&line));
}

static bool is_letter(char byte) {
    return isalnum((unsigned char)byte) || !isascii(byte);
}

/* Moves `*text` to its next run of letters and digits, and returns that run's length: 0 at the end. */
static size_t next_run(const char **text) {
    while (**text && !is_letter(**text))
        ++*text;
    size_t length = 0;
    while (is_letter((*text)[length]))
        length++;
    return length;
}

/* An option's own name is no secret, and often shares a word with a thread's. */
static void add_secrets(struct evidence *evidence, const char *argument) {
    if (jitscope_text_starts_with(argument, "--") || jitscope_text_starts_with(argument, "-XX:"))
        argument = strchrnul(argument, '=');
    for (size_t length; (length = next_run(&argument)); argument += length)
        if (length >= SHORTEST_TELLING_WORD)
            add(&evidence->secrets, argument, length);
}

static void hide_in_command(struct evidence *evidence) {
    struct jitscope_recording *recording = evidence->recording;
    word_list words = words_of(recording, recording->command);
    recording->command =
        *recording->public_command ? recording->public_command : work_out_public_command(evidence, &words);
    word_list shown = words_of(recording, recording->command);
    struct jitscope_table is_shown = {0};
    for (size_t i = 0; i < shown.count; i++) {
        add_file(evidence, shown.items[i]);
        jitscope_must_succeed(jitscope_table_put(&is_shown, (uintptr_t)shown.items[i], true));
    }
    for (size_t i = 0; i < words.count; i++)
        if (!jitscope_table_get(&is_shown, (uintptr_t)words.items[i]))
            add_secrets(evidence, words.items[i]);
    jitscope_table_free(&is_shown);
    free(shown.items);
    free(words.items);
}

static bool overlap(const char *run, size_t length, const struct jitscope_string *secret) {
    if (length == secret->size)
        return memcmp(run, secret->text, length) == 0;
    return JITSCOPE_MIN(length, secret->size) >= SHORTEST_TELLING_PART &&
           (memmem(run, length, secret->text, secret->size) ||
            memmem(secret->text, secret->size, run, length));
}

static bool shares_a_secret(const struct evidence *evidence, const char *name) {
    for (size_t length; (length = next_run(&name)); name += length)
        for (size_t i = 0; i < evidence->secrets.list.count; i++)
            if (overlap(name, length, &evidence->secrets.list.items[i]))
                return true;
    return false;
}

static bool copies_an_argument(struct evidence *evidence, const char *name) {
    uint64_t verdict = jitscope_table_get(&evidence->verdicts, (uintptr_t)name);
    if (!verdict) {
        verdict = 1 + (!has(&evidence->short_names, name) && shares_a_secret(evidence, name));
        jitscope_must_succeed(jitscope_table_put(&evidence->verdicts, (uintptr_t)name, verdict));
    }
    return verdict > 1;
}

/* Notes speak of a process as "NAME (pid N)". */
static void rename_in_notes(struct jitscope_recording *recording, const struct jitscope_thread *thread,
                            const char *name) {
    char *mention = jitscope_must_format("%s (pid %" PRIu32 ")", thread->process_name, thread->pid);
    for (size_t i = 0; i < recording->notes.count; i++) {
        const char *note = recording->notes.items[i], *at = strstr(note, mention);
        if (at)
            recording->notes.items[i] = jitscope_recording_take_text(
                recording, jitscope_must_format("%.*s%s%s", (int)(at - note), note, name,
                                                at + strlen(thread->process_name)));
    }
    free(mention);
}

/* A title may copy the arguments of a child process, which the recording does not hold. New threads inherit
 * it.
 */
static void hide_in_thread(struct evidence *evidence, struct jitscope_thread *thread) {
    struct jitscope_recording *recording = evidence->recording;
    bool has_own_name = thread->name != thread->process_name;
    if (is_title(evidence, thread->process_name) || copies_an_argument(evidence, thread->process_name)) {
        const char *program = jitscope_table_get_pointer(&evidence->programs, thread->pid);
        const char *name =
            jitscope_recording_text(recording, program ? jitscope_text_base_name(program) : "[process]");
        rename_in_notes(recording, thread, name);
        thread->process_name = name;
    }
    if (!has_own_name)
        thread->name = thread->process_name;
    else if (copies_an_argument(evidence, thread->name))
        thread->name = jitscope_recording_text(recording, "[thread]");
}

void jitscope_redaction_hide_arguments(struct jitscope_recording *recording) {
    struct evidence evidence = {.recording = recording};
    find_files(&evidence);
    find_programs(&evidence);
    hide_in_command(&evidence);
    for (size_t i = 0; i < recording->threads.count; i++)
        hide_in_thread(&evidence, &recording->threads.items[i]);
    jitscope_strings_free(&evidence.files);
    jitscope_strings_free(&evidence.short_names);
    jitscope_strings_free(&evidence.secrets);
    jitscope_table_free(&evidence.programs);
    jitscope_table_free(&evidence.verdicts);
}
