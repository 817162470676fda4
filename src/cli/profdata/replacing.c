#include "cli/profdata/replacing.h"

#include "cli/command/messages.h"
#include "cli/command/response_file.h"

int jitscope_replacing_check(const char *output, unsigned replaceable, const jitscope_words *inputs,
                             const struct jitscope_profdata_loader *loader) {
    const jitscope_words *lists[] = {inputs, &loader->debug_infos, &loader->binary_files, &loader->maps,
                                     jitscope_response_paths()};
    struct jitscope_error error;
    for (size_t list = 0; list < JITSCOPE_COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (jitscope_output_check_input(output, lists[list]->items[i], &error) < 0)
                return jitscope_loader_fail(error.message);
    return jitscope_output_check_kind(output, replaceable, &error) < 0 ? jitscope_loader_fail(error.message)
                                                                       : 0;
}

static bool is_empty(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_size == 0;
}

int jitscope_replacing_check_sum(const char *output, enum jitscope_file_kind kind, bool keeps_all,
                                 struct jitscope_input_list *list) {
    for (size_t i = 0; i < list->files.count; i++) {
        struct jitscope_weighted_path *file = &list->files.items[i];
        struct jitscope_error error;
        if (jitscope_output_check_input(output, file->path, &error) == 0 || is_empty(file->path))
            continue;
        if (!keeps_all || jitscope_file_kind_of(output) != kind)
            return jitscope_loader_fail(error.message);
        file->is_output = true;
        if (file->is_in_directory)
            jitscope_cli_say(
                "warning: the old %s is merged too, as it is in an input directory; runs that it "
                "already holds count twice",
                file->path);
    }
    return 0;
}
