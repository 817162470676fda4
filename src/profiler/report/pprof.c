/* pprof's format. Protocol buffers that are laid end to end merge, so each sample, location and function is
 * packed as a small profile of its own as soon as it is known. */
#include <math.h>

#include "format/profiler/code.h"
#include "pprof.pb-c.h"
#include "profiler/report/describe.h"
#include "profiler/report/gzip.h"
#include "profiler/report/numbering.h"
#include "profiler/report/rounding.h"
#include "profiler/report/stack_tree.h"
#include "profiler/report/text_table.h"
#include "profiler/report/views.h"

struct exporter {
    const struct jitscope_selection *selection;
    int64_t period;
    struct jitscope_buffer packed;
    struct jitscope_text_table texts;
    struct jitscope_table mappings; /* ids by module and build */
    struct jitscope_table
        functions; /* ids by function and file, since pprof's lines have no file of their own */
    struct jitscope_table locations; /* ids by site */
    struct jitscope_stack_tree stacks;
    struct jitscope_rounding rounding;
};

static void pack(struct exporter *exporter, const Jitscope__Pprof__Profile *part) {
    size_t size = jitscope__pprof__profile__get_packed_size(part);
    jitscope__pprof__profile__pack(part, jitscope_must_have(jitscope_buffer_extend(&exporter->packed, size)));
}

#define PACK_ONE(exporter, field, message)                                                                   \
    do {                                                                                                     \
        Jitscope__Pprof__Profile part = JITSCOPE__PPROF__PROFILE__INIT;                                      \
        __typeof__(message) *only = &(message);                                                              \
        part.n_##field = 1;                                                                                  \
        part.field = &only;                                                                                  \
        pack(exporter, &part);                                                                               \
    } while (0)

/* A count of samples and, if it is known, the time or the events that they stand for. */
static size_t value_count(const struct exporter *exporter) {
    return exporter->period ? 2 : 1;
}

static uint32_t text(struct exporter *exporter, const char *string) {
    return jitscope_text_table_index(&exporter->texts, string);
}

/* Finds the id of a key. Returns whether it is new, and so has to be described. */
static bool is_new(struct jitscope_table *ids, uint64_t key, uint64_t *id_out) {
    size_t known = ids->count;
    *id_out = jitscope_number_of(ids, key);
    return *id_out > known;
}

static uint64_t mapping_id(struct exporter *exporter, const char *module, const char *build_id) {
    Jitscope__Pprof__Mapping mapping = JITSCOPE__PPROF__MAPPING__INIT;
    mapping.filename = text(exporter, module);
    mapping.build_id = text(exporter, build_id);
    if (is_new(&exporter->mappings, jitscope_table_pair(mapping.filename, mapping.build_id), &mapping.id)) {
        /* These tell pprof not to look for the binary. */
        mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames =
            true;
        PACK_ONE(exporter, mapping, mapping);
    }
    return mapping.id;
}

static uint64_t function_id(struct exporter *exporter, const struct jitscope_frame *frame) {
    const struct jitscope_function *source =
        jitscope_function_at(exporter->selection->recording, frame->function);
    Jitscope__Pprof__Function function = JITSCOPE__PPROF__FUNCTION__INIT;
    uint32_t file = text(exporter, jitscope_frame_file(exporter->selection->recording, frame));
    if (is_new(&exporter->functions, jitscope_table_pair(frame->function, file), &function.id)) {
        function.name = text(exporter, source->name);
        function.system_name = text(exporter, source->linkage_name);
        function.filename = file;
        function.start_line = source->line;
        PACK_ONE(exporter, function, function);
    }
    return function.id;
}

static void pack_location(struct exporter *exporter, Jitscope__Pprof__Location *location,
                          const struct jitscope_frame *frames, size_t count) {
    Jitscope__Pprof__Line *lines = jitscope_must_allocate(count, sizeof *lines);
    location->line = jitscope_must_allocate(count, sizeof *location->line);
    location->n_line = count;
    for (size_t i = 0; i < count; i++) {
        jitscope__pprof__line__init(&lines[i]);
        lines[i].function_id = function_id(exporter, &frames[i]);
        lines[i].line = frames[i].line;
        lines[i].column = frames[i].column;
        location->line[count - 1 - i] = &lines[i];
    }
    PACK_ONE(exporter, location, *location);
    free(location->line);
    free(lines);
}

static uint64_t location_id(struct exporter *exporter, uint32_t site_index) {
    const struct jitscope_recording *recording = exporter->selection->recording;
    Jitscope__Pprof__Location location = JITSCOPE__PPROF__LOCATION__INIT;
    if (!is_new(&exporter->locations, site_index, &location.id))
        return location.id;
    if (site_index == JITSCOPE_NONE) {
        pack_location(exporter, &location, &(struct jitscope_frame){.file = "", .function = JITSCOPE_NONE},
                      1);
        return location.id;
    }
    const struct jitscope_site *site = &recording->sites.items[site_index];
    const struct jitscope_frame *frames = &recording->frames.items[site->first_frame];
    const struct jitscope_compilation *compilation =
        site->compilation == JITSCOPE_NONE ? NULL : &recording->compilations.items[site->compilation];
    location.mapping_id = mapping_id(exporter, recording->functions.items[frames->function].module,
                                     compilation ? compilation->build_id : "");
    location.address = compilation ? jitscope_code_address_of(&compilation->details->code, site->offset) : 0;
    pack_location(exporter, &location, frames, site->frame_count);
    return location.id;
}

/* All the samples of one thread with one stack and state. */
struct merged {
    uint32_t thread;
    uint32_t node;
    enum jitscope_sample_state state;
    uint64_t count;
    uint64_t weight;
};

static uint64_t count_of(struct exporter *exporter, const struct merged *merged) {
    const struct jitscope_recording *recording = exporter->selection->recording;
    return recording->has_unequal_periods && !jitscope_recording_is_timed(recording)
               ? merged->count
               : jitscope_rounding_next(&exporter->rounding, recording, merged->weight);
}

static void pack_sample(struct exporter *exporter, const struct merged *merged) {
    const struct jitscope_recording *recording = exporter->selection->recording;
    const struct jitscope_thread *thread = &recording->threads.items[merged->thread];
    Jitscope__Pprof__Label name = JITSCOPE__PPROF__LABEL__INIT, tid = name, pid = name, state = name;
    name.key = text(exporter, "thread");
    name.str = text(exporter, thread->name);
    tid.key = text(exporter, "tid");
    tid.num = thread->tid;
    pid.key = text(exporter, "pid");
    pid.num = thread->pid;
    state.key = text(exporter, "state");
    state.str = text(exporter, jitscope_state_name(merged->state));
    Jitscope__Pprof__Label *labels[] = {&name, &tid, &pid, &state};
    int64_t values[] = {(int64_t)count_of(exporter, merged), (int64_t)merged->weight};

    uint32_t sites[JITSCOPE_MAX_SAMPLE_ITEMS];
    uint64_t locations[JITSCOPE_MAX_SAMPLE_ITEMS];
    Jitscope__Pprof__Sample sample = JITSCOPE__PPROF__SAMPLE__INIT;
    sample.n_location_id = jitscope_stack_tree_read(&exporter->stacks, merged->node, sites);
    for (size_t i = 0; i < sample.n_location_id; i++)
        locations[i] = location_id(exporter, sites[i]);
    sample.location_id = locations;
    sample.value = values;
    sample.n_value = value_count(exporter);
    sample.label = labels;
    sample.n_label = JITSCOPE_COUNT_OF(labels);
    PACK_ONE(exporter, sample, sample);
}

static void pack_samples(struct exporter *exporter) {
    struct jitscope_table numbers = {0};
    JITSCOPE_ARRAY(struct merged) merged = {0};
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_selection_next(exporter->selection, &cursor));) {
        uint32_t node = jitscope_stack_tree_add_sample(&exporter->stacks, sample);
        uint64_t key =
            jitscope_table_pair(sample->thread * JITSCOPE_STATE_COUNT + sample->measure.state, node);
        uint32_t index = jitscope_number_of(&numbers, key) - 1;
        if (index >= merged.count)
            JITSCOPE_MUST_APPEND(&merged, (struct merged){sample->thread, node, sample->measure.state, 0, 0});
        merged.items[index].count++;
        merged.items[index].weight += jitscope_sample_weight(sample);
    }
    for (size_t i = 0; i < merged.count; i++)
        pack_sample(exporter, &merged.items[i]);
    free(merged.items);
    jitscope_table_free(&numbers);
}

/* Comes last, as it holds the string table. */
static void pack_header(struct exporter *exporter) {
    const struct jitscope_recording *recording = exporter->selection->recording;
    Jitscope__Pprof__ValueType count = JITSCOPE__PPROF__VALUE_TYPE__INIT, amount = count;
    count.type = text(exporter, "samples");
    count.unit = text(exporter, "count");
    const char *time = recording->is_wall ? "wall" : "cpu";
    amount.type = text(exporter, jitscope_recording_is_timed(recording) ? time : recording->sampler);
    amount.unit = text(exporter, jitscope_recording_is_timed(recording) ? "nanoseconds" : "count");
    Jitscope__Pprof__ValueType *types[] = {&count, &amount};

    Jitscope__Pprof__Profile profile = JITSCOPE__PPROF__PROFILE__INIT;
    profile.sample_type = types;
    profile.n_sample_type = value_count(exporter);
    profile.period_type = exporter->period ? &amount : &count;
    profile.period = exporter->period;
    profile.time_nanos = (int64_t)recording->started;
    profile.duration_nanos = (int64_t)recording->duration;
    profile.comment = jitscope_must_allocate(recording->notes.count + 2, sizeof *profile.comment);
    profile.comment[profile.n_comment++] = text(exporter, recording->command);
    char *idle = jitscope_describe_idle(exporter->selection);
    if (idle)
        profile.comment[profile.n_comment++] = text(exporter, idle);
    for (size_t i = 0; i < recording->notes.count; i++)
        profile.comment[profile.n_comment++] = text(exporter, recording->notes.items[i]);
    profile.n_string_table = exporter->texts.strings.list.count;
    profile.string_table = jitscope_must_allocate(profile.n_string_table, sizeof *profile.string_table);
    for (size_t i = 0; i < profile.n_string_table; i++)
        profile.string_table[i] = (char *)exporter->texts.strings.list.items[i].text;
    pack(exporter, &profile);
    free(profile.string_table);
    free(profile.comment);
    free(idle);
}

void jitscope_view_pprof(const struct jitscope_view *view) {
    const struct jitscope_recording *recording = view->selection->recording;
    struct exporter exporter = {.selection = view->selection,
                                .period = (int64_t)fmin(recording->period, INT32_MAX * 1e9)};
    text(&exporter, ""); /* the format wants it at index 0 */
    pack_samples(&exporter);
    pack_header(&exporter);
    jitscope_gzip_compress(&exporter.packed);
    fwrite(exporter.packed.data, 1, exporter.packed.size, view->stream);

    jitscope_buffer_free(&exporter.packed);
    jitscope_text_table_free(&exporter.texts);
    jitscope_table_free(&exporter.mappings);
    jitscope_table_free(&exporter.functions);
    jitscope_table_free(&exporter.locations);
    jitscope_stack_tree_free(&exporter.stacks);
}
