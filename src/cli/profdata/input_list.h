/* The files that a merge reads. Functions return 0, or an exit status after a message. */
#ifndef JITSCOPE_CLI_PROFDATA_INPUT_LIST_H
#define JITSCOPE_CLI_PROFDATA_INPUT_LIST_H

#include "base/arena.h"
#include "cli/command/command.h"

struct jitscope_weighted_path {
    const char *path;
    uint64_t weight;
    bool is_in_directory; /* and was not named itself */
    bool is_output;
};

/* Zero it to start. */
struct jitscope_input_list {
    JITSCOPE_ARRAY(struct jitscope_weighted_path) files;
    struct jitscope_arena paths;
};

/* Adds a file, or every file under a directory. */
int jitscope_input_list_add(struct jitscope_input_list *list, const char *path, uint64_t weight);

/* The same for "WEIGHT,PATH". */
int jitscope_input_list_add_weighted(struct jitscope_input_list *list, const char *word);

/* The same for each "[WEIGHT,]PATH" line of a file, which may be "-". */
int jitscope_input_list_read(struct jitscope_input_list *list, const char *path);

void jitscope_input_list_free(struct jitscope_input_list *list);

#endif
