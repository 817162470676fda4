#include <limits.h>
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
#include "cli/profdata/sample/merge.h"
#include "cli/profdata/sample/supplement.h"
#include "cli/profdata/unknown_targets.h"
#include "cli/profdata/workers.h"
#include "format/pgo/proflines.h"
#include "pgo/profile/snapshot.h"
#include "pgo/profile/version.h"

#define RELEASE_VARIABLE "JITSCOPE_LLVM_VERSION"

struct merge {
    char **inputs;
    jitscope_words weighted_inputs, input_files;
    const char *output, *remapping_path;
    struct jitscope_skipping skipping;
    struct jitscope_remapping remapping;
    uint64_t threads, llvm_release, indexed_version, max_traces, max_trace_length;
    bool text, plain_binary, sparse, keep_vtable_names, previous_version, dump_list, has_max_traces,
        has_max_trace_length;
    struct jitscope_name_filter filter;
    struct jitscope_sample_merge sample;
    struct jitscope_supplement supplement;
    struct jitscope_profdata_loader loader;
    struct jitscope_input_list list;
};

static struct merge settings = {.sample = JITSCOPE_SAMPLE_MERGE_DEFAULTS,
                                .supplement = JITSCOPE_SUPPLEMENT_DEFAULTS};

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
    {"function", "REGEX", "keep only the functions that match", .text = &settings.filter.wanted.text},
    {"no-function", "REGEX", "leave out the functions that match", .text = &settings.filter.unwanted.text},
    {"keep-vtable-symbols", NULL, "keep the names of vtables", .on = &settings.keep_vtable_names},
    JITSCOPE_LOADER_OPTIONS(settings.loader),
    {"temporal-profile-trace-reservoir-size", "N", "traces to keep; 100", .whole = &settings.max_traces,
     .given = &settings.has_max_traces},
    {"temporal-profile-max-trace-length", "N", "functions to keep of each; 10000",
     .whole = &settings.max_trace_length, .given = &settings.has_max_trace_length},
    {"dump-input-file-list", NULL, "print the inputs with their weights, and stop",
     .on = &settings.dump_list},
    {"write-prev-version", .on = &settings.previous_version},
    {"memprof-version", "N", .refusal = JITSCOPE_FOR_MEMPROF},
    {"memprof-full-schema", .refusal = JITSCOPE_FOR_MEMPROF},
    {"memprof-random-hotness", .refusal = JITSCOPE_FOR_MEMPROF},
    {"memprof-random-hotness-seed", "N", .refusal = JITSCOPE_FOR_MEMPROF},
    JITSCOPE_SAMPLE_MERGE_OPTIONS(settings.sample),
    {"extbinary", .help = "write the extended binary format, as by default"},
    {"binary", NULL, "write the older, plain one", .on = &settings.plain_binary},
    {"gcc", .refusal = "cannot be written, by llvm-profdata either: an unknown format is specified"},
    JITSCOPE_SUPPLEMENT_OPTIONS(settings.supplement),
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

static int keeps(void *filter, const char *name) {
    return jitscope_name_filter_keeps(filter, name);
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
        .keep_context = &merge->filter,
    };
    struct jitscope_error error;
    unsigned version;
    if (jitscope_version_requested(writing, &error, &version) < 0)
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE, "%s", error.message);
    return 0;
}

/* A sum may replace an older sum in either format. The output may be an input, if all that is in it will be
 * in it afterwards. */
static int check_output(struct merge *merge) {
    bool is_sample = merge->sample.loader.is_chosen;
    if (!merge->text && (!merge->output || (strcmp(merge->output, "-") == 0 && isatty(STDOUT_FILENO))))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "%s profile is binary; name a file with -o, or use --text",
                                 is_sample ? "by default a sample" : "an indexed");
    merge->output = merge->output ? merge->output : "-";
    enum jitscope_file_kind text = is_sample ? JITSCOPE_FILE_TEXT_SAMPLE_PROFILE : JITSCOPE_FILE_TEXT_PROFILE;
    enum jitscope_file_kind binary = is_sample ? JITSCOPE_FILE_SAMPLE_PROFILE : JITSCOPE_FILE_INDEXED_PROFILE;
    int status = jitscope_replacing_check(merge->output, text | binary, &merge->input_files, &merge->loader);
    const char *others[] = {merge->remapping_path, merge->sample.symbol_list, merge->supplement.path};
    struct jitscope_error error;
    for (size_t i = 0; !status && i < JITSCOPE_COUNT_OF(others); i++)
        if (others[i] && jitscope_output_check_input(merge->output, others[i], &error) < 0)
            return jitscope_loader_fail(error.message);
    bool keeps_all = jitscope_name_filter_keeps_all(&merge->filter) && !merge->supplement.path &&
                     (!is_sample || jitscope_sample_merge_keeps_all(&merge->sample));
    return status ? status
                  : jitscope_replacing_check_sum(merge->output, merge->text ? text : binary, keeps_all,
                                                 &merge->list);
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

static int merge_instrumented(struct merge *merge) {
    struct jitscope_profile_write_options writing;
    int status = take_release_from_environment(merge);
    if (!status)
        status = plan_output(merge, &writing);
    if (!status)
        status = jitscope_loader_open(&merge->loader);
    if (status)
        return status;
    struct jitscope_profile *profile = create_sum(merge);
    status = profile ? jitscope_workers_add(profile, &merge->list, merge->threads, &merge->skipping)
                     : EXIT_FAILURE;
    if (!status && merge->remapping_path)
        status = rename_sum(merge, &profile);
    if (!status && merge->supplement.path)
        status = jitscope_supplement_apply(&merge->supplement, &merge->sample.loader, profile);
    if (!status)
        status = write_output(merge, &writing, profile);
    jitscope_profile_destroy(profile);
    return status;
}

static int merge_sampled(struct merge *merge) {
    if (merge->supplement.path)
        return jitscope_loader_fail(
            "-supplement-instr-with-sample can only work with -instr; leave out --sample");
    merge->sample.output.path = merge->output;
    merge->sample.output.text = merge->text;
    merge->sample.output.binary.extended = !merge->plain_binary;
    return jitscope_sample_merge_run(&merge->sample, &merge->list, &merge->skipping, &merge->remapping,
                                     &merge->filter);
}

static int run(struct merge *merge) {
    int status = gather_inputs(merge);
    if (status || merge->dump_list)
        return status ? status : jitscope_loader_print("-", print_list, &merge->list);
    status = jitscope_name_filter_compile(&merge->filter);
    if (!status)
        status = check_output(merge);
    if (!status)
        status = jitscope_skipping_start(&merge->skipping, merge->list.files.count);
    if (!status && merge->remapping_path)
        status = jitscope_loader_read_remapping(merge->remapping_path, &merge->remapping);
    if (status)
        return status;
    return merge->sample.loader.is_chosen ? merge_sampled(merge) : merge_instrumented(merge);
}

static int merge_main(int count, char **operands) {
    (void)count;
    jitscope_heap_prefer_huge_pages();
    settings.inputs = operands;
    int status = run(&settings);
    jitscope_name_filter_free(&settings.filter);
    jitscope_sample_names_free(&settings.sample.loader.names);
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
    .summary = "add profiles up into one",
    .description = "Adds up raw, indexed and text profiles of any versions, or with --sample, sample "
                   "profiles. An input may be a directory.\n"
                   "Where the command line is fixed, " RELEASE_VARIABLE
                   "=N in the environment stands for --llvm-version=N.",
    .dialect = JITSCOPE_DIALECT_LLVM,
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, .most = JITSCOPE_ANY_NUMBER},
    .run = merge_main,
};
