#include "profiler/vm/runtimes.h"

#include <fnmatch.h>
#include <ftw.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/process/environment.h"
#include "profiler/process/installation.h"
#include "profiler/process/process.h"
#include "profiler/vm/module.h"

/* What one run makes of a setting. */
struct use {
    const struct jitscope_vm_setting *setting;
    bool usable;
    char *value;
    char *added; /* what we put in its variable, or NULL */
    char *advice;
    bool user_asked;
    bool seen;
};

struct jitscope_runtimes {
    char *scratch;
    JITSCOPE_ARRAY(struct use) uses; /* in the table's order */
};

static bool matches(const char *pattern, const char *text) {
    return pattern && text && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The setting's value with its collector's path in it, or NULL. */
static char *value_of(const struct jitscope_vm_setting *setting) {
    if (!setting->collector)
        return jitscope_must_have(strdup(setting->value));
    char *path = jitscope_installation_find(setting->collector), *value = NULL;
    const char *mark = strstr(setting->value, JITSCOPE_VM_COLLECTOR);
    if (path && !strpbrk(path, setting->reserved))
        value = jitscope_must_format("%.*s%s%s", (int)(mark - setting->value), setting->value, path,
                                     mark + strlen(JITSCOPE_VM_COLLECTOR));
    free(path);
    return value;
}

static bool is_taken(const struct jitscope_runtimes *runtimes, const char *variable) {
    for (size_t i = 0; i < runtimes->uses.count; i++)
        if (runtimes->uses.items[i].value && strcmp(runtimes->uses.items[i].setting->variable, variable) == 0)
            return true;
    return false;
}

struct jitscope_runtimes *jitscope_runtimes_create(const char *command) {
    struct jitscope_runtimes *runtimes = jitscope_must_allocate(1, sizeof *runtimes);
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++) {
        for (const struct jitscope_vm_setting *setting = (*vm)->settings; setting && setting->name;
             setting++) {
            struct use use = {.setting = setting, .user_asked = matches(setting->own_flag, command)};
            if (setting->variable && !is_taken(runtimes, setting->variable))
                use.value = value_of(setting);
            use.usable = use.value || !setting->variable;
            JITSCOPE_MUST_APPEND(&runtimes->uses, use);
        }
    }
    return runtimes;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position) {
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

void jitscope_runtimes_destroy(struct jitscope_runtimes *runtimes) {
    enum { OPEN_FOLDERS = 8 };
    if (runtimes->scratch)
        nftw(runtimes->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++) {
        free(use->value);
        free(use->added);
        free(use->advice);
    }
    free(runtimes->uses.items);
    free(runtimes->scratch);
    free(runtimes);
}

static char *make_scratch(void) {
    const char *temporary = getenv("TMPDIR");
    char *scratch =
        jitscope_must_format("%s/jitscope-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    if (!mkdtemp(scratch)) {
        free(scratch);
        return NULL;
    }
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++)
        if ((*vm)->fill_scratch)
            (*vm)->fill_scratch(scratch);
    return scratch;
}

/* The variable's new value, or NULL to leave it alone. */
static char *combine(enum jitscope_vm_placing placing, const char *old, const char *added) {
    switch (placing) {
    case JITSCOPE_VM_IN_FRONT:
        return old ? jitscope_must_format("%s %s", added, old) : jitscope_must_format("%s", added);
    case JITSCOPE_VM_AFTER_FOLDERS:
        return old && *old ? jitscope_must_format("%s:%s", old, added) : jitscope_must_format("%s", added);
    case JITSCOPE_VM_AFTER_FOLDERS_OR_DEFAULT:
        return jitscope_must_format("%s%s%s", old ? old : "", old && !*old ? "" : ":", added);
    case JITSCOPE_VM_UNLESS_SET:
        break;
    }
    return old ? NULL : jitscope_must_format("%s", added);
}

void jitscope_runtimes_switch_on(struct jitscope_runtimes *runtimes,
                                 struct jitscope_environment *environment) {
    runtimes->scratch = make_scratch();
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++) {
        const struct jitscope_vm_setting *setting = use->setting;
        const char *added = use->value;
        if (!added || (setting->yields_to && jitscope_environment_get(environment, setting->yields_to)))
            continue;
        if (strcmp(added, JITSCOPE_VM_SCRATCH) == 0)
            added = runtimes->scratch;
        const char *old = jitscope_environment_get(environment, setting->variable);
        char *value = added ? combine(setting->placing, old, added) : NULL;
        if (!value)
            continue;
        use->user_asked |= matches(setting->own_flag, old);
        use->added = jitscope_must_have(strdup(added));
        jitscope_environment_set(environment, setting->variable, value);
        free(value);
    }
}

static bool has_own_flag(const struct jitscope_vm_setting *setting, pid_t pid) {
    struct jitscope_buffer words = {0};
    bool found = false;
    if (jitscope_process_read(pid, "cmdline", &words) == 0) {
        for (size_t i = 0; i < words.size; i++)
            words.data[i] = words.data[i] ? words.data[i] : ' ';
        found = matches(setting->own_flag, (const char *)words.data);
    }
    jitscope_buffer_free(&words);
    return found;
}

/* NULL for a runtime whose code reaches us without its variable. */
static char *advice_for(const struct jitscope_vm_setting *setting, bool is_on) {
    if (setting->advice && (is_on || !setting->caused_files))
        return jitscope_must_format("%s", setting->advice);
    if (setting->placing == JITSCOPE_VM_UNLESS_SET && !setting->caused_files)
        return NULL;
    if (is_on)
        return jitscope_must_format("%s should have described it, so see that %s reaches the process%s.",
                                    setting->name, setting->variable,
                                    setting->caused_files ? " and that /tmp is writable" : "");
    return jitscope_must_format("The profiling support of %s was off: start it under `jitscope run`, without "
                                "--no-runtime-flags.%s",
                                setting->name, setting->without_restart ? setting->without_restart : "");
}

bool jitscope_runtimes_recognise(struct jitscope_runtimes *runtimes, pid_t pid,
                                 const struct jitscope_mapping *mapping,
                                 struct jitscope_runtime_match *match_out) {
    *match_out = (struct jitscope_runtime_match){0};
    if (!jitscope_mapping_has_file(mapping))
        return false;
    const char *file = jitscope_text_base_name(mapping->path);
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++) {
        const struct jitscope_vm_setting *setting = use->setting;
        if (!use->usable || !matches(setting->files, file))
            continue;
        if (!use->seen)
            use->advice = advice_for(setting, use->added);
        use->seen = true;
        if (setting->caused_files && use->added && !use->user_asked && !has_own_flag(setting, pid))
            match_out->caused_files |= setting->caused_files;
        match_out->advice = use->advice;
    }
    return match_out->caused_files || match_out->advice;
}

void jitscope_runtimes_tell(const struct jitscope_runtimes *runtimes,
                            void (*say)(const char *runtime, const char *variable, const char *added)) {
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++)
        if (use->seen && use->added)
            say(use->setting->name, use->setting->variable, use->added);
}

void jitscope_runtimes_print_table(FILE *stream) {
    struct jitscope_runtimes *runtimes = jitscope_runtimes_create("");
    for (struct use *use = runtimes->uses.items; use < runtimes->uses.items + runtimes->uses.count; use++)
        if (use->value)
            fprintf(stream, "  %-15s %-22s %s\n", use->setting->name, use->setting->variable, use->value);
    jitscope_runtimes_destroy(runtimes);
}
