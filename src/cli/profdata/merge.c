#include <limits.h>
#include <regex.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/must.h"
#include "base/text.h"
#include "cli/command/dispatch.h"
#include "cli/command/messages.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/profdata.h"
#include "cli/profdata/renaming.h"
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
    char **inputs;
    jitscope_words weighted_inputs, input_files;
    const char *output, *remapping_path;
    struct jitscope_skipping skipping;
    struct jitscope_remapping remapping;
    uint64_t threads, llvm_release, indexed_version, max_traces, max_trace_length;
    bool text, sparse, keep_vtable_names, previous_version, dump_list, has_max_traces, has_max_trace_length;
    struct pattern wanted, unwanted;
    struct jitscope_profdata_loader loader;
    struct jitscope_input_list list;
};

static struct merge settings;

static const struct jitscope_option options[] = {
    {"output", JITSCOPE_FILE, "where to write; - is standard output", .letter = 'o',
     .text = &settings.output},
    {"input-files", JITSCOPE_FILE, "a file of [WEIGHT,]PATH lines; - is standard input", .letter = 'f',
     .list = &settings.input_files},
    {"weighted-input", "N,PATH", "an input whose counts are multiplied by N",
     .list = &settings.weighted_inputs},
    {"num-threads", "N", "threads to use, up to 256; the result is the same for any", .letter = 'j',
     .whole = &settings.threads},
    {"failure-mode", NULL, "fail if any input is bad (the default), if all are, or only warn",
     JITSCOPE_CHOICES("any", "all", "warn"), .choice = &settings.skipping.mode},
    {"max-skipped", "N|N%", "with all or warn, fail if more of the files are bad",
     .text = &settings.skipping.limit},
    {"remapping-file", JITSCOPE_FILE, "rename functions by its lines of OLD NEW", .letter = 'r',
     .text = &settings.remapping_path},
    {"llvm-version", "N", "write for this LLVM release; by default, the oldest format that fits",
     .whole = &settings.llvm_release},
    {"indexed-version", "N", "write this version of the format, 4 to 14", .whole = &settings.indexed_version},
    {"text", NULL, "write the text format", .on = &settings.text},
    {"sparse", NULL, "leave out functions that never ran", .on = &settings.sparse},
    {"function", "REGEX", "keep only the functions that match", .text = &settings.wanted.text},
    {"no-function", "REGEX", "leave out the functions that match", .text = &settings.unwanted.text},
    {"keep-vtable-symbols", NULL, "keep the names of vtables", .on = &settings.keep_vtable_names},
    JITSCOPE_LOADER_OPTIONS(settings.loader),
    {"temporal-profile-trace-reservoir-size", "N", "traces to keep; 100", .whole = &settings.max_traces,
     .given = &settings.has_max_traces},
    {"temporal-profile-max-trace-length", "N", "functions to keep of each; 10000",
     .whole = &settings.max_trace_length, .given = &settings.has_max_trace_length},
    {"dump-input-file-list", NULL, "print the inputs with their weights, and stop",
     .on = &settings.dump_list},
    {"write-prev-version", .on = &settings.previous_version},
    {.name = "binary"},
    {.name = "extbinary"},
    {"gcc", .refusal = "is for sample profiles: an unknown format is specified"},
    {"supplement-instr-with-sample", JITSCOPE_FILE, .refusal = JITSCOPE_FOR_SAMPLE_PROFILES},
    {"memprof-version", "N", .refusal = JITSCOPE_FOR_MEMPROF},
    {"memprof-full-schema", .refusal = JITSCOPE_FOR_MEMPROF},
    {"memprof-random-hotness", .refusal = JITSCOPE_FOR_MEMPROF},
    {"memprof-random-hotness-seed", "N", .refusal = JITSCOPE_FOR_MEMPROF},
};

static int gather_inputs(struct merge *merge) {
    int status = 0;
    for (size_t i = 0; !status && merge->inputs[i]; i++)
        status = jitscope_input_list_add(&merge->list, merge->inputs[i], 1);
    for (size_t i = 0; !status && i < merge->weighted_inputs.count; i++)
        status = jitscope_input_list_add_weighted(&merge->list, merge->weighted_inputs.items[i]);
    for (size_t i = 0; !status && i < merge->input_files.count; i++)
        status = jitscope_input_list_read(&merge->list, merge->input_files.items[i]);
    if (!status && !merge->list.files.count)
        return jitscope_cli_fail(EXIT_FAILURE, "error: no input files specified. See %s -help",
                                 jitscope_command_invocation());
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

/* A name in MSVC's mangling begins with a question mark, as no regular expression can. */
static bool is_literal(const struct pattern *pattern) {
    return pattern->text && pattern->text[0] == '?';
}

static int compile(struct pattern *pattern) {
    if (!pattern->text || is_literal(pattern))
        return 0;
    int code = regcomp(&pattern->regex, pattern->text, REG_EXTENDED | REG_NOSUB);
    pattern->compiled = code == 0;
    if (code == 0)
        return 0;
    struct jitscope_error reason;
    regerror(code, &pattern->regex, reason.message, sizeof reason.message);
    return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "`%s` is not a regular expression: %s", pattern->text,
                             reason.message);
}

static bool matches(const struct pattern *pattern, const char *name) {
    if (is_literal(pattern))
        return strstr(name, pattern->text);
    return pattern->compiled && regexec(&pattern->regex, name, 0, NULL, 0) == 0;
}

static int keeps(void *context, const char *name) {
    const struct merge *merge = context;
    return (!merge->wanted.text || matches(&merge->wanted, name)) && !matches(&merge->unwanted, name);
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
static int plan_output(struct merge *merge, struct jitscope_profile_write_options *writing) {
    *writing = (struct jitscope_profile_write_options){
        .struct_size = sizeof *writing,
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
    if (jitscope_version_requested(writing, &error, &version) < 0)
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
    struct jitscope_error error;
    if (!status && merge->remapping_path &&
        jitscope_output_check_input(merge->output, merge->remapping_path, &error) < 0)
        return jitscope_loader_fail(error.message);
    bool keeps_all = !merge->wanted.text && !merge->unwanted.text;
    return status ? status : jitscope_replacing_check_sum(merge->output, kind, keeps_all, &merge->list);
}

static int write_output(const struct merge *merge, const struct jitscope_profile_write_options *writing,
                        struct jitscope_profile *profile) {
    jitscope_must_succeed(jitscope_snapshot_take(profile));
    unsigned version = 0;
    struct jitscope_error error;
    jitscope_version_requested(writing, &error, &version);
    const char *loss = version && !merge->text ? jitscope_version_loss(profile, version) : NULL;
    for (size_t i = 0; loss && i < merge->list.files.count; i++)
        if (merge->list.files.items[i].is_output)
            return jitscope_cli_fail(
                EXIT_FAILURE, "error: will not overwrite the input %s with indexed version %u, in which %s",
                merge->output, version, loss);
    if (jitscope_profile_write_file(profile, writing, merge->output) < 0)
        return jitscope_loader_fail(jitscope_loader_last_error());
    jitscope_unknown_targets_warn(profile);
    return 0;
}

/* Returns NULL after a message. */
static struct jitscope_profile *create_sum(const struct merge *merge) {
    struct jitscope_profile *profile = jitscope_loader_create(&merge->loader);
    /* Not through the library's options, in which 0 stands for the default. */
    if (profile && merge->has_max_traces)
        profile->traces.max_count = merge->max_traces;
    if (profile && merge->has_max_trace_length)
        profile->traces.max_length = merge->max_trace_length;
    return profile;
}

static int rename_sum(const struct merge *merge, struct jitscope_profile **profile) {
    struct jitscope_profile *renamed = create_sum(merge);
    if (!renamed)
        return EXIT_FAILURE;
    jitscope_renaming_copy(&merge->remapping, *profile, renamed);
    jitscope_profile_destroy(*profile);
    *profile = renamed;
    return 0;
}

static int run(struct merge *merge) {
    int status = gather_inputs(merge);
    if (status || merge->dump_list)
        return status ? status : jitscope_loader_print("-", print_list, &merge->list);
    struct jitscope_profile_write_options writing;
    status = take_release_from_environment(merge);
    if (!status)
        status = plan_output(merge, &writing);
    merge->output = merge->output ? merge->output : "-";
    if (!status)
        status = check_output(merge);
    if (!status)
        status = jitscope_skipping_start(&merge->skipping, merge->list.files.count);
    if (!status && merge->remapping_path)
        status = jitscope_loader_read_remapping(merge->remapping_path, &merge->remapping);
    if (!status)
        status = jitscope_loader_open(&merge->loader);
    if (status)
        return status;
    struct jitscope_profile *profile = create_sum(merge);
    status = profile ? jitscope_workers_add(profile, &merge->list, merge->threads, &merge->skipping)
                     : EXIT_FAILURE;
    if (!status && merge->remapping_path)
        status = rename_sum(merge, &profile);
    if (!status)
        status = write_output(merge, &writing, profile);
    jitscope_profile_destroy(profile);
    return status;
}

static int merge_main(int count, char **operands) {
    (void)count;
    jitscope_heap_prefer_huge_pages();
    settings.inputs = operands;
    int status = run(&settings);
    if (settings.wanted.compiled)
        regfree(&settings.wanted.regex);
    if (settings.unwanted.compiled)
        regfree(&settings.unwanted.regex);
    jitscope_input_list_free(&settings.list);
    jitscope_remapping_free(&settings.remapping);
    jitscope_loader_free(&settings.loader);
    free(settings.weighted_inputs.items);
    free(settings.input_files.items);
    return status;
}

const struct jitscope_command jitscope_merge_command = {
    .name = "jitscope profdata merge",
    .usage = "-o FILE [OPTIONS] INPUT...",
    .summary = "add profiles up into an indexed or a text profile",
    .description = "Adds up raw, indexed and text profiles of any versions. An input may be a directory.\n"
                   "Where the command line is fixed, " RELEASE_VARIABLE
                   "=N in the environment stands for --llvm-version=N.",
    .dialect = JITSCOPE_DIALECT_LLVM,
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, .most = JITSCOPE_ANY_NUMBER},
    .run = merge_main,
};
