#include "cli/profdata/sample/output.h"

#include "cli/command/messages.h"
#include "cli/profdata/loading.h"

static bool is_extended(const struct jitscope_sample_output *output) {
    return !output->text && output->binary.extended;
}

static bool has_vtables(const struct jitscope_sample_function *function) {
    for (size_t i = 0; i < function->count_count; i++)
        if (function->counts[i].kind == JITSCOPE_SAMPLE_VTABLE)
            return true;
    for (size_t i = 0; i < function->inlinee_count; i++)
        if (has_vtables(&function->inlinees[i]))
            return true;
    return false;
}

static void warn_of_idle_options(const struct jitscope_sample_output *output) {
    const struct {
        bool is_idle;
        const char *name;
    } options[] = {{output->binary.compress, "compress-all-sections"},
                   {output->binary.hash_names, "use-md5"},
                   {output->binary.partial, "gen-partial-profile"},
                   {output->binary.split_layout && !output->text, "split-layout"}};
    for (size_t i = 0; !is_extended(output) && i < JITSCOPE_COUNT_OF(options); i++)
        if (options[i].is_idle)
            jitscope_cli_say("warning: -%s is ignored. Specify -extbinary to enable it", options[i].name);
}

static int check_losses(const struct jitscope_sample_output *output,
                        const struct jitscope_sample_profile *profile) {
    const struct jitscope_sample_traits *traits = &profile->traits;
    bool is_plain = !output->text && !output->binary.extended;
    if (is_plain && (traits->has_contexts || traits->has_probes))
        return jitscope_loader_fail(
            "Profile encoding format unsupported for writing operations: --binary has no "
            "room for contexts or probes; use --extbinary");
    if (output->replaces_names &&
        (traits->hashed_names || (is_extended(output) && output->binary.hash_names)))
        return jitscope_cli_fail(EXIT_FAILURE,
                                 "error: will not overwrite the input %s with hashes in place of its names",
                                 output->path);
    const struct {
        bool is_lost;
        const char *message;
    } losses[] = {
        {!is_extended(output) && profile->symbols.list.count,
         "Profile Symbol list is not empty but the output format is not ExtBinary format. The list will be "
         "lost in the output."},
        {!is_extended(output) && traits->hashed_names,
         "the names are hashes, which a compiler takes as such only in an --extbinary profile"},
        {is_plain && traits->preinlined, "the attributes that say what to inline need --extbinary or --text"},
        {!output->text && !(output->binary.extended && output->binary.vtables) && has_vtables(&profile->root),
         "the counts of vtables are left out; --extbinary-write-vtable-type-prof keeps them"},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(losses); i++) {
        if (losses[i].is_lost && output->replaces_input)
            return jitscope_cli_fail(EXIT_FAILURE, "error: will not overwrite the input %s: %s", output->path,
                                     losses[i].message);
        if (losses[i].is_lost)
            jitscope_loader_warn(losses[i].message);
    }
    return 0;
}

/* Of the `count` hottest functions. */
static int encode(const struct jitscope_sample_output *output, struct jitscope_sample_arrangement arrangement,
                  size_t count, struct jitscope_buffer *bytes) {
    struct jitscope_sample_profile part = *arrangement.profile;
    part.root.inlinee_count = count;
    arrangement.profile = &part;
    jitscope_buffer_clear(bytes);
    struct jitscope_error error;
    if (output->text)
        return jitscope_sample_write_text(&arrangement, output->binary.split_layout, &error, bytes) < 0
                   ? jitscope_loader_fail(error.message)
                   : 0;
    const struct jitscope_sample_binary_options plain = {0};
    jitscope_sample_write_binary(&arrangement, output->binary.extended ? &output->binary : &plain, bytes);
    return 0;
}

/* Searches for the most functions that fit, knowing that all do not. */
static int shrink(const struct jitscope_sample_output *output, struct jitscope_sample_arrangement arrangement,
                  struct jitscope_buffer *bytes) {
    size_t all = arrangement.profile->root.inlinee_count, fitting = 0, too_many = all;
    while (fitting + 1 < too_many) {
        size_t count = fitting + (too_many - fitting) / 2;
        encode(output, arrangement, count, bytes);
        if (bytes->size <= output->size_limit)
            fitting = count;
        else
            too_many = count;
    }
    if (!fitting)
        return jitscope_cli_fail(
            EXIT_FAILURE,
            "error: Too much profile data: the hottest function alone needs %zu bytes; raise "
            "--output-size-limit",
            bytes->size);
    jitscope_cli_say("%zu of %zu functions fit in %" PRIu64 " bytes", fitting, all, output->size_limit);
    return encode(output, arrangement, fitting, bytes);
}

static void print_bytes(const void *context, FILE *out) {
    const struct jitscope_buffer *bytes = context;
    if (bytes->size)
        fwrite(bytes->data, 1, bytes->size, out);
}

int jitscope_sample_output_write(const struct jitscope_sample_output *output,
                                 struct jitscope_sample_profile *profile) {
    warn_of_idle_options(output);
    int status = check_losses(output, profile);
    if (status)
        return status;
    struct jitscope_sample_arrangement arrangement = jitscope_sample_arrange(profile);
    struct jitscope_buffer bytes = {0};
    status = encode(output, arrangement, profile->root.inlinee_count, &bytes);
    if (!status && output->size_limit && bytes.size > output->size_limit)
        status = shrink(output, arrangement, &bytes);
    if (!status)
        status = jitscope_loader_print(output->path, print_bytes, &bytes);
    jitscope_buffer_free(&bytes);
    jitscope_sample_arrangement_free(&arrangement);
    return status;
}
