#include "profiler/vm/runtimes.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/must.h"
#include "base/table.h"
#include "base/text.h"
#include "profiler/process/environment.h"
#include "profiler/process/installation.h"
#include "profiler/process/process.h"
#include "profiler/vm/binary_text.h"
#include "profiler/vm/module.h"

/* What one run makes of a setting. */
struct use {
    const struct jitscope_vm_setting *setting;
    char *value;
    const char *added; /* what we put in its variable or the command, or NULL */
    char *advice;
    bool seen;
};

struct jitscope_runtimes {
    char *command;
    struct use *in_command; /* the one whose argument was offered */
    pid_t map_writer;       /* the process that was given it, or 0 */
    bool forbids_switches;
    struct jitscope_table searches;  /* 1 if a binary holds a text, and 2 if not */
    JITSCOPE_ARRAY(struct use) uses; /* in the table's order */
};

/* The text with the path of the setting's collector in it, or NULL if there is none or that cannot be used.
 */
static char *with_collector(const struct jitscope_vm_setting *setting, const char *text) {
    if (!text)
        return NULL;
    const char *mark = strstr(text, JITSCOPE_VM_COLLECTOR);
    if (!mark)
        return jitscope_must_have(strdup(text));
    char *path = jitscope_installation_find(setting->collector), *value = NULL;
    if (path && !strpbrk(path, setting->reserved))
        value = jitscope_must_format("%.*s%s%s", (int)(mark - text), text, path,
                                     mark + strlen(JITSCOPE_VM_COLLECTOR));
    free(path);
    return value;
}

struct jitscope_runtimes *jitscope_runtimes_create(const char *command) {
    struct jitscope_runtimes *runtimes = jitscope_must_allocate(1, sizeof *runtimes);
    runtimes->command = jitscope_must_have(strdup(command));
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++) {
        for (const struct jitscope_vm_setting *setting = (*vm)->settings; setting && setting->name;
             setting++) {
            struct use use = {.setting = setting, .value = with_collector(setting, setting->value)};
            JITSCOPE_MUST_APPEND(&runtimes->uses, use);
        }
    }
    return runtimes;
}

void jitscope_runtimes_destroy(struct jitscope_runtimes *runtimes) {
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++) {
        free(use->value);
        free(use->advice);
    }
    free(runtimes->uses.items);
    jitscope_table_free(&runtimes->searches);
    free(runtimes->command);
    free(runtimes);
}

/* The variable's new value, or NULL to leave it alone. */
static char *combine(enum jitscope_vm_placing placing, const char *old, const char *added) {
    switch (placing) {
    case JITSCOPE_VM_AFTER_FOLDERS:
        return old && *old ? jitscope_must_format("%s:%s", old, added) : jitscope_must_format("%s", added);
    case JITSCOPE_VM_BEFORE_FOLDERS_OR_DEFAULT:
        return jitscope_must_format("%s%s%s", added, old && !*old ? "" : ":", old ? old : "");
    case JITSCOPE_VM_UNLESS_SET:
        break;
    }
    return old ? NULL : jitscope_must_format("%s", added);
}

void jitscope_runtimes_switch_on(struct jitscope_runtimes *runtimes,
                                 struct jitscope_environment *environment) {
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++) {
        const struct jitscope_vm_setting *setting = use->setting;
        const char *added = use->value;
        if (!added || (setting->suits && !setting->suits(runtimes->command)) ||
            (setting->yields_to && jitscope_environment_get(environment, setting->yields_to)))
            continue;
        const char *old = jitscope_environment_get(environment, setting->variable);
        char *value = combine(setting->placing, old, added);
        if (!value)
            continue;
        use->added = added;
        jitscope_environment_set(environment, setting->variable, value);
        free(value);
    }
}

char **jitscope_runtimes_extend_command(struct jitscope_runtimes *runtimes, char *const *command) {
    size_t count = 0;
    while (command[count])
        count++;
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++) {
        size_t place = use->setting->argument ? use->setting->place_argument(command) : 0;
        if (!place)
            continue;
        char **extended = jitscope_must_allocate(count + 2, sizeof *extended);
        memcpy(extended, command, place * sizeof *extended);
        extended[place] = (char *)use->setting->argument;
        memcpy(extended + place + 1, command + place, (count - place) * sizeof *extended);
        runtimes->in_command = use;
        return extended;
    }
    return NULL;
}

/* V8 aborts if it cannot open its map, and a limit on the size of files would end it with a signal. */
static bool can_write_map(pid_t pid) {
    char *path = jitscope_must_format("/tmp/perf-%d.map", (int)pid);
    struct stat status;
    struct rlimit limit;
    bool is_free = lstat(path, &status) < 0 && errno == ENOENT;
    free(path);
    return is_free && access("/tmp", W_OK | X_OK) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           limit.rlim_cur == RLIM_INFINITY;
}

bool jitscope_runtimes_claim_map(struct jitscope_runtimes *runtimes, pid_t pid) {
    if (!runtimes->in_command || !can_write_map(pid))
        return false;
    runtimes->in_command->added = runtimes->in_command->setting->argument;
    runtimes->map_writer = pid;
    return true;
}

void jitscope_runtimes_forbid_switches(struct jitscope_runtimes *runtimes) {
    runtimes->forbids_switches = true;
}

bool jitscope_runtimes_allow_switches(const struct jitscope_runtimes *runtimes) {
    return !runtimes->forbids_switches;
}

bool jitscope_runtimes_have_claimed_map(const struct jitscope_runtimes *runtimes, pid_t pid) {
    return runtimes->map_writer && pid == runtimes->map_writer;
}

static bool binary_holds(struct jitscope_runtimes *runtimes, const struct jitscope_process *process,
                         const struct jitscope_mapping *mapping, const char *text) {
    const uint64_t question[] = {mapping->device, mapping->inode, (uintptr_t)text,
                                 jitscope_hash_text(mapping->path)};
    uint64_t key = jitscope_hash_bytes(question, sizeof question);
    if (!jitscope_table_get(&runtimes->searches, key)) {
        int fd = jitscope_process_open_mapping(process, mapping);
        if (fd < 0)
            return false;
        jitscope_must_succeed(
            jitscope_table_put(&runtimes->searches, key, jitscope_binary_text_holds(fd, text) ? 1 : 2));
        close(fd);
    }
    return jitscope_table_get(&runtimes->searches, key) == 1;
}

const char *jitscope_runtimes_recognise(struct jitscope_runtimes *runtimes,
                                        const struct jitscope_process *process,
                                        const struct jitscope_mapping *mapping) {
    if (!jitscope_mapping_has_file(mapping))
        return NULL;
    const char *file = jitscope_text_base_name(mapping->path), *advice = NULL;
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++) {
        const struct jitscope_vm_setting *setting = use->setting;
        if (!setting->files || fnmatch(setting->files, file, FNM_EXTMATCH) != 0 ||
            (setting->holds && !binary_holds(runtimes, process, mapping, setting->holds)))
            continue;
        if (!use->seen)
            use->advice =
                with_collector(setting, use->added && setting->excuse ? setting->excuse : setting->advice);
        use->seen = true;
        advice = use->advice;
    }
    return advice;
}

void jitscope_runtimes_tell(const struct jitscope_runtimes *runtimes,
                            void (*say)(const char *runtime, const char *variable, const char *added)) {
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++)
        if (use->seen && use->added)
            say(use->setting->name, use->setting->argument ? "its arguments" : use->setting->variable,
                use->added);
}

void jitscope_runtimes_print_table(FILE *stream) {
    struct jitscope_runtimes *runtimes = jitscope_runtimes_create("");
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++)
        if (use->value)
            fprintf(stream, "  %-15s %-22s %s\n", use->setting->name, use->setting->variable, use->value);
        else if (use->setting->argument)
            fprintf(stream, "  %-15s %-22s %s\n", use->setting->name, "(an argument)",
                    use->setting->argument);
    jitscope_runtimes_destroy(runtimes);
}
