#include "profiler/samplers/replay/input.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "format/file_guard.h"
#include "profiler/samplers/replay/event_choice.h"

/* Takes over `path`. */
static int add_file(struct jitscope_replay_input *input, char *path, struct jitscope_error *error) {
    JITSCOPE_MUST_APPEND(&input->files, (struct jitscope_replay_file){.path = path});
    return jitscope_input_open(path, error, &input->files.items[input->files.count - 1].bytes);
}

static int is_part(const struct dirent *entry) {
    return fnmatch("data.[0-9]*", entry->d_name, 0) == 0 && !strchr(entry->d_name + strlen("data."), '.');
}

/* With --threads or --kcore, perf writes a folder. Its `data` has the header. */
static int open_files(struct jitscope_replay_input *input, const char *path, struct jitscope_error *error) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_part, versionsort);
    if (count < 0)
        return add_file(input, jitscope_must_format("%s", path), error);
    int result = add_file(input, jitscope_must_format("%s/data", path), error);
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = add_file(input, jitscope_must_format("%s/%s", path, entries[i]->d_name), error);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int read_files(struct jitscope_replay_input *input, const char *event_name,
                      struct jitscope_error *error) {
    const struct jitscope_replay_file *part = input->files.items;
    int result = jitscope_perf_file_open(part->bytes.data, part->bytes.size, error, &input->file);
    while (++part < input->files.items + input->files.count)
        jitscope_must_succeed(jitscope_perf_file_add_part(&input->file, jitscope_text_base_name(part->path),
                                                          part->bytes.data, part->bytes.size));
    if (result == 0)
        result = jitscope_replay_index_read(&input->file, error, &input->index);
    return result < 0 ? result
                      : jitscope_replay_index_choose_event(&input->index, &input->file, event_name, error);
}

/* Unless perf compared its clock with the wall's, the run is taken to have ended when the file was last
 * written. */
static void place_run(struct jitscope_replay_input *input) {
    struct stat status;
    if (stat(input->files.items[0].path, &status) < 0 || !S_ISREG(status.st_mode)) {
        status.st_uid = geteuid();
        clock_gettime(CLOCK_REALTIME, &status.st_mtim);
    }
    input->owner = status.st_uid;
    const struct jitscope_perf_features *features = &input->file.features;
    const struct jitscope_replay_index *index = &input->index;
    input->wall_start = features->clock_time
                            ? features->wall_time + index->start - features->clock_time
                            : jitscope_clock_nanoseconds(status.st_mtim) - (index->end - index->start);
}

int jitscope_replay_input_open(const char *path, const char *event_name, const char *output_path,
                               struct jitscope_error *error, struct jitscope_replay_input *input_out) {
    struct jitscope_replay_input *input = input_out;
    char *copy = jitscope_must_format("%s", path);
    *input = (struct jitscope_replay_input){.path = strcmp(path, "-") == 0 ? "/dev/stdin" : path,
                                            .folder = jitscope_must_format("%s", dirname(copy))};
    free(copy);
    int result = open_files(input, input->path, error);
    for (size_t i = 0; result == 0 && i < input->files.count; i++)
        result = jitscope_output_check_input(output_path, input->files.items[i].path, error);
    if (result == 0 && (result = read_files(input, event_name, error)) < 0)
        jitscope_error_prefix(error, result, input->path);
    if (result == 0)
        place_run(input);
    return result;
}

void jitscope_replay_input_close(struct jitscope_replay_input *input) {
    jitscope_replay_index_free(&input->index);
    jitscope_perf_file_close(&input->file);
    for (size_t i = 0; i < input->files.count; i++) {
        jitscope_input_close(&input->files.items[i].bytes);
        free(input->files.items[i].path);
    }
    free(input->files.items);
    free(input->folder);
}
