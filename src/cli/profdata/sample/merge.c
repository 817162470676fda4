#include "cli/profdata/sample/merge.h"

#include <malloc.h>

#include "base/must.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/progress.h"
#include "format/pgo/proflines.h"
#include "pgo/sample/merge.h"
#include "pgo/sample/rename.h"
#include "pgo/sample/summary.h"

bool jitscope_sample_merge_keeps_all(const struct jitscope_sample_merge *merge) {
    return !merge->drop_symbols && !merge->has_layout && !merge->trimming.merge && !merge->trimming.drop &&
           !merge->output.size_limit && !merge->loader.dropped_passes;
}

static int add_file(struct jitscope_sample_merge *merge, const struct jitscope_weighted_path *file,
                    struct jitscope_error *error, struct jitscope_sample_profile *sum) {
    struct jitscope_sample_profile input;
    int result = jitscope_sample_loader_read(&merge->loader, file->path, error, &input);
    if (result < 0)
        return result;
    result = jitscope_sample_profiles_check(sum, &input, "merge", error);
    if (result < 0) {
        jitscope_sample_profile_free(&input);
        return jitscope_error_prefix(error, result, file->path);
    }
    merge->output.replaces_names |= file->is_output && !input.traits.hashed_names && input.root.inlinee_count;
    if (merge->drop_symbols)
        jitscope_strings_free(&input.symbols);
    if (file->weight > 1)
        jitscope_sample_function_scale(&input.root, file->weight);
    jitscope_sample_agree_on_names(sum, &input);
    jitscope_sample_profile_add(sum, &input);
    jitscope_sample_loader_tell_troubles(&merge->loader, sum, file->path);
    return 0;
}

static int add_files(struct jitscope_sample_merge *merge, const struct jitscope_input_list *list,
                     struct jitscope_skipping *skipping, struct jitscope_sample_profile *sum) {
    /* Each file frees a great many small arrays. Left unjoined, they scatter the next one's over the heap. */
    mallopt(M_MXFAST, 0);
    jitscope_progress_start(list->files.count);
    for (size_t i = 0; !skipping->stopped && i < list->files.count; i++) {
        struct jitscope_error error;
        int result = add_file(merge, &list->files.items[i], &error, sum);
        if (result < 0)
            jitscope_skipping_reject(skipping, &list->files.items[i], result, error.message);
        merge->output.replaces_input |= list->files.items[i].is_output;
        jitscope_progress_step();
    }
    jitscope_progress_clear();
    return jitscope_skipping_conclude(skipping);
}

static int read_symbols(const char *path, struct jitscope_strings *symbols) {
    struct jitscope_error error;
    struct jitscope_input file;
    if (jitscope_loader_open_input(path, &error, &file) < 0)
        return jitscope_loader_fail(error.message);
    struct jitscope_proflines lines;
    int result = jitscope_proflines_open(file.data, file.size, &error, &lines);
    for (; result == 0 && lines.line.size; jitscope_proflines_advance(&lines))
        jitscope_must_have_number(jitscope_strings_add(symbols, lines.line.text, lines.line.size));
    jitscope_loader_close_input(&file);
    if (result == 0)
        return 0;
    jitscope_error_prefix(&error, result, path);
    return jitscope_loader_fail(error.message);
}

static void remap_symbols(const struct jitscope_remapping *remapping, struct jitscope_strings *symbols) {
    struct jitscope_strings renamed = {0};
    for (size_t i = 0; i < symbols->list.count; i++) {
        const struct jitscope_string *old = &symbols->list.items[i];
        const struct jitscope_string *new = jitscope_remapping_find(remapping, old->text, old->size);
        struct jitscope_string name = new ? *new : *old;
        jitscope_must_have_number(jitscope_strings_add(&renamed, name.text, name.size));
    }
    jitscope_strings_free(symbols);
    *symbols = renamed;
}

static void remap(const struct jitscope_remapping *remapping, struct jitscope_sample_profile *sum) {
    size_t count = sum->names->texts.list.count;
    uint32_t *new_names = jitscope_must_allocate(count + 1, sizeof *new_names);
    for (size_t name = 1; name <= count; name++)
        new_names[name] = name;
    for (size_t i = 0; i < remapping->old_names.list.count; i++) {
        struct jitscope_string old = remapping->old_names.list.items[i], new = remapping->new_names.items[i];
        uint32_t name = jitscope_sample_name_find(sum, old.text, old.size);
        if (name && name <= count)
            new_names[name] = jitscope_sample_name_take_in(sum, new.text, new.size);
    }
    jitscope_sample_rename(sum, new_names);
    remap_symbols(remapping, &sum->symbols);
    free(new_names);
}

static void reshape(struct jitscope_sample_merge *merge, struct jitscope_sample_profile *sum) {
    if (sum->traits.has_contexts && (merge->trimming.merge || merge->trimming.drop)) {
        if (!merge->has_cold_count) {
            struct jitscope_sample_summary summary = jitscope_sample_summarise(sum);
            merge->trimming.cold_below = jitscope_sample_threshold(&summary, merge->cold_cutoff);
        }
        jitscope_sample_trim(sum, &merge->trimming);
    }
    if (merge->has_layout && merge->layout == JITSCOPE_SAMPLE_FLATTEN)
        jitscope_sample_flatten(sum);
    else if (merge->has_layout && sum->traits.has_contexts)
        jitscope_sample_nest(sum, merge->copy_to_base);
}

struct selection {
    const struct jitscope_name_filter *filter;
    const struct jitscope_sample_profile *sum;
    uint32_t wanted, unwanted; /* the patterns as names, which is all that hashed names can match */
    struct jitscope_buffer text;
};

static uint32_t as_hashed_name(const struct jitscope_sample_profile *sum, const char *pattern) {
    return pattern && sum->traits.hashed_names ? jitscope_sample_name_find(sum, pattern, strlen(pattern)) : 0;
}

static bool is_selected(void *context, const struct jitscope_sample_function *function) {
    struct selection *selection = context;
    if (function->name == selection->wanted || function->name == selection->unwanted)
        return function->name != selection->unwanted;
    return jitscope_name_filter_keeps(
        selection->filter, jitscope_sample_context_text(&selection->text, selection->sum->names, function));
}

static void select_functions(const struct jitscope_name_filter *filter, struct jitscope_sample_profile *sum) {
    struct selection selection = {filter, sum, as_hashed_name(sum, filter->wanted.text),
                                  .unwanted = as_hashed_name(sum, filter->unwanted.text)};
    jitscope_sample_filter(sum, is_selected, &selection);
    jitscope_buffer_free(&selection.text);
}

int jitscope_sample_merge_run(struct jitscope_sample_merge *merge, const struct jitscope_input_list *list,
                              struct jitscope_skipping *skipping, const struct jitscope_remapping *remapping,
                              const struct jitscope_name_filter *filter) {
    struct jitscope_sample_profile sum = {.names = &merge->loader.names}, listed = sum;
    int status = merge->symbol_list ? read_symbols(merge->symbol_list, &listed.symbols) : 0;
    if (!status)
        status = add_files(merge, list, skipping, &sum);
    if (!status) {
        if (remapping->old_names.list.count)
            remap(remapping, &sum);
        jitscope_sample_profile_add(&sum, &listed);
        reshape(merge, &sum);
        if (!jitscope_name_filter_keeps_all(filter))
            select_functions(filter, &sum);
        jitscope_sample_loader_tell_troubles(&merge->loader, &sum, merge->output.path);
        status = jitscope_sample_output_write(&merge->output, &sum);
    }
    jitscope_sample_profile_free(&listed);
    jitscope_sample_profile_free(&sum);
    return status;
}
