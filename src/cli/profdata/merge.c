#include <limits.h>
#include <regex.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/profdata.h"
#include "cli/profdata/replacing.h"
#include "cli/profdata/unknown_targets.h"
#include "cli/profdata/workers.h"
#include "format/pgo/proflines.h"
#include "pgo/profile/snapshot.h"
#include "pgo/profile/version.h"

#define RELEASE_VARIABLE "JITSCOPE_LLVM_VERSION"

struct pattern {
    const char *text; /* NULL if it was not given */
    bool compiled;
    regex_t regex;
};

struct merge {
    jitscope_words inputs, weighted_inputs, input_files;
    const char *output, *failure_mode;
    uint64_t threads, llvm_release, indexed_version;
    bool text, sparse, keep_vtable_names, previous_version, dump_list;
    struct pattern wanted, unwanted;
    struct jitscope_loader loader;
    struct jitscope_input_list list;
};

static int parse(struct merge *merge, int argc, char **argv) {
    const struct jitscope_option options[] = {
        {"output", "FILE", "where to write; - is standard output", "o", .text = &merge->output},
        {"input-files", "LIST", "a file of [WEIGHT,]PATH lines; - is standard input", "f",
         .list = &merge->input_files},
        {"weighted-input", "N,PATH", "an input whose counts are multiplied by N",
         .list = &merge->weighted_inputs},
        {"num-threads", "N", "threads to use, up to 256; the result is the same for any", "j",
         .number = &merge->threads},
        {"failure-mode", "MODE", "fail if `any` input is bad (the default), if `all` are, or only `warn`",
         .text = &merge->failure_mode},
        {"llvm-version", "N", "write for this LLVM release; by default, the oldest format that fits",
         .number = &merge->llvm_release},
        {"indexed-version", "N", "write this version of the format, 4 to 14",
         .number = &merge->indexed_version},
        {"text", NULL, "write the text format", .on = &merge->text},
        {"sparse", NULL, "leave out functions that never ran", .on = &merge->sparse},
        {"function", "REGEX", "keep only the functions that match", .text = &merge->wanted.text},
        {"no-function", "REGEX", "leave out the functions that match", .text = &merge->unwanted.text},
        {"keep-vtable-symbols", NULL, "keep the names of vtables", .on = &merge->keep_vtable_names},
        JITSCOPE_LOADER_OPTIONS(&merge->loader),
        {"temporal-profile-trace-reservoir-size", "N", "traces to keep; 0 for the default, 100",
         .number = &merge->loader.max_traces},
        {"temporal-profile-max-trace-length", "N", "functions to keep of each; 0 for the default, 10000",
         .number = &merge->loader.max_trace_length},
        {"dump-input-file-list", NULL, "print the inputs with their weights, and stop",
         .on = &merge->dump_list},
        {"write-prev-version", .on = &merge->previous_version},
        {.name = "binary"},
        {"extbinary", .refuses = "sample"},
        {"gcc", .refuses = "sample"},
        {"remapping-file", "FILE", .refuses = "sample"},
        {"supplement-instr-with-sample", "FILE", .refuses = "sample"},
        {"memprof-version", "N", .refuses = "MemProf"},
    };
    const struct jitscope_syntax syntax = {
        "merge -o FILE [OPTIONS] INPUT...\n\n"
        "Adds up raw, indexed and text profiles of any versions. An input may be a directory.\n"
        "Where the command line is fixed, " RELEASE_VARIABLE
        "=N in the environment stands for --llvm-version=N.",
        options, JITSCOPE_COUNT_OF(options)};
    return jitscope_options_parse(&syntax, argc, argv, &merge->inputs);
}

static int gather_inputs(struct merge *merge) {
    int status = 0;
    for (size_t i = 0; !status && i < merge->inputs.count; i++)
        status = jitscope_input_list_add(&merge->list, merge->inputs.items[i], 1);
    for (size_t i = 0; !status && i < merge->weighted_inputs.count; i++)
        status = jitscope_input_list_add_weighted(&merge->list, merge->weighted_inputs.items[i]);
    for (size_t i = 0; !status && i < merge->input_files.count; i++)
        status = jitscope_input_list_read(&merge->list, merge->input_files.items[i]);
    if (!status && !merge->list.files.count)
        return jitscope_loader_fail("no input files; see `jitscope profdata merge --help`");
    return status;
}

static void print_list(const void *context, FILE *out) {
    const struct jitscope_input_list *list = context;
    for (size_t i = 0; i < list->files.count; i++) {
        fprintf(out, "%" PRIu64 ",", list->files.items[i].weight);
        jitscope_text_print(out, list->files.items[i].path);
        fputc('\n', out);
    }
}

static int compile(struct pattern *pattern) {
    int code = pattern->text ? regcomp(&pattern->regex, pattern->text, REG_EXTENDED | REG_NOSUB) : 0;
    pattern->compiled = pattern->text && code == 0;
    if (code == 0)
        return 0;
    struct jitscope_error reason;
    regerror(code, &pattern->regex, reason.message, sizeof reason.message);
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "`%s` is not a regular expression: %s", pattern->text,
                             reason.message);
}

static bool matches(const struct pattern *pattern, const char *name) {
    return pattern->compiled && regexec(&pattern->regex, name, 0, NULL, 0) == 0;
}

static int keeps(void *context, const char *name) {
    const struct merge *merge = context;
    return (!merge->wanted.compiled || matches(&merge->wanted, name)) && !matches(&merge->unwanted, name);
}

static int choose_mode(const char *word, enum jitscope_failure_mode *mode_out) {
    static const char *const words[] = {
        [JITSCOPE_FAIL_ON_ANY] = "any", [JITSCOPE_FAIL_ON_ALL] = "all", [JITSCOPE_FAIL_NEVER] = "warn"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(words); i++) {
        if (strcmp(word, words[i]) == 0) {
            *mode_out = i;
            return 0;
        }
    }
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "--failure-mode takes any, all or warn, not `%s`", word);
}

/* It may be a whole version, such as 19.1.7. */
static int take_release_from_environment(struct merge *merge) {
    const char *text = getenv(RELEASE_VARIABLE);
    if (!text || !*text || merge->llvm_release || merge->indexed_version || merge->previous_version)
        return 0;
    struct jitscope_profspan major =
        jitscope_profspan_trim((struct jitscope_profspan){text, strcspn(text, ".")});
    if (jitscope_profspan_number(major, &merge->llvm_release) && merge->llvm_release >= JITSCOPE_OLDEST_LLVM)
        return 0;
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                             RELEASE_VARIABLE " must be a release of LLVM from %d on, not `%s`",
                             JITSCOPE_OLDEST_LLVM, text);
}

/* Finds any fault before the merge, which may be long. */
static int plan_output(struct merge *merge, struct jitscope_profile_write_options *options) {
    *options = (struct jitscope_profile_write_options){
        .struct_size = sizeof *options,
        .flags = (merge->text ? JITSCOPE_PROFILE_WRITE_TEXT : 0) |
                 (merge->sparse ? JITSCOPE_PROFILE_WRITE_SPARSE : 0) |
                 (merge->keep_vtable_names ? JITSCOPE_PROFILE_WRITE_VTABLE_NAMES : 0),
        .llvm_release = JITSCOPE_MIN(merge->llvm_release, UINT_MAX),
        .indexed_version = merge->previous_version ? JITSCOPE_PROFDATA_BITMAP_VERSION
                                                   : JITSCOPE_MIN(merge->indexed_version, UINT_MAX),
        .keep = keeps,
        .keep_context = merge,
    };
    struct jitscope_error error;
    unsigned version;
    if (jitscope_version_requested(options, &error, &version) < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s", error.message);
    if (!merge->text && (!merge->output || (strcmp(merge->output, "-") == 0 && isatty(STDOUT_FILENO))))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "an indexed profile is binary; name a file with -o, or use --text");
    int status = compile(&merge->wanted);
    return status ? status : compile(&merge->unwanted);
}

/* A sum may replace an older sum in either format. The output may be an input, if all that is in it will be
 * in it afterwards. */
static int check_output(struct merge *merge) {
    enum jitscope_file_kind kind = merge->text ? JITSCOPE_FILE_TEXT_PROFILE : JITSCOPE_FILE_INDEXED_PROFILE;
    int status =
        jitscope_replacing_check(merge->output, JITSCOPE_FILE_TEXT_PROFILE | JITSCOPE_FILE_INDEXED_PROFILE,
                                 &merge->input_files, &merge->loader);
    bool keeps_all = !merge->wanted.text && !merge->unwanted.text;
    return status ? status : jitscope_replacing_check_sum(merge->output, kind, keeps_all, &merge->list);
}

static int write_output(const struct merge *merge, const struct jitscope_profile_write_options *options,
                        struct jitscope_profile *profile) {
    jitscope_must_succeed(jitscope_snapshot_take(profile));
    unsigned version = 0;
    struct jitscope_error error;
    jitscope_version_requested(options, &error, &version);
    const char *loss = version && !merge->text ? jitscope_version_loss(profile, version) : NULL;
    for (size_t i = 0; loss && i < merge->list.files.count; i++)
        if (merge->list.files.items[i].is_output)
            return jitscope_cli_fail(
                EXIT_FAILURE, "error: will not overwrite the input %s with indexed version %u, in which %s",
                merge->output, version, loss);
    if (jitscope_profile_write_file(profile, options, merge->output) < 0)
        return jitscope_loader_fail(jitscope_loader_last_error());
    jitscope_unknown_targets_warn(profile);
    return 0;
}

static int run(struct merge *merge) {
    int status = gather_inputs(merge);
    if (status || merge->dump_list)
        return status ? status : jitscope_loader_print("-", print_list, &merge->list);
    struct jitscope_profile_write_options options;
    enum jitscope_failure_mode mode = JITSCOPE_FAIL_ON_ANY;
    status = take_release_from_environment(merge);
    if (!status)
        status = plan_output(merge, &options);
    merge->output = merge->output ? merge->output : "-";
    if (!status)
        status = check_output(merge);
    if (!status && merge->failure_mode)
        status = choose_mode(merge->failure_mode, &mode);
    if (!status)
        status = jitscope_loader_open(&merge->loader);
    if (status)
        return status;
    struct jitscope_profile *profile = jitscope_loader_create(&merge->loader);
    status = profile ? jitscope_workers_add(profile, &merge->list, merge->threads, mode) : EXIT_FAILURE;
    if (!status)
        status = write_output(merge, &options, profile);
    jitscope_profile_destroy(profile);
    return status;
}

int jitscope_profdata_merge(int argc, char **argv) {
    struct merge merge = {0};
    int status = parse(&merge, argc, argv);
    if (status == JITSCOPE_OPTIONS_PARSED)
        status = run(&merge);
    if (merge.wanted.compiled)
        regfree(&merge.wanted.regex);
    if (merge.unwanted.compiled)
        regfree(&merge.unwanted.regex);
    jitscope_input_list_free(&merge.list);
    jitscope_loader_free(&merge.loader);
    free(merge.inputs.items);
    free(merge.weighted_inputs.items);
    free(merge.input_files.items);
    return status;
}
