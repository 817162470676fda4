/* Whether a subcommand may replace the file that it was given for its output. Functions return 0, or an exit
 * status after a message. */
#ifndef JITSCOPE_CLI_PROFDATA_REPLACING_H
#define JITSCOPE_CLI_PROFDATA_REPLACING_H

#include "cli/profdata/input_list.h"
#include "cli/profdata/loading.h"
#include "format/file_guard.h"

/* Refuses one of the inputs, of the loader's files or of the response files, and a profile or the like whose
 * kind is not in the set `replaceable`. */
int jitscope_replacing_check(const char *output, unsigned replaceable, const jitscope_words *inputs,
                             const struct jitscope_profdata_loader *loader);

/* For the profiles of a merge, to which a sum of the same kind that `keeps_all` may be written back. Marks
 * those that are the output. */
int jitscope_replacing_check_sum(const char *output, enum jitscope_file_kind kind, bool keeps_all,
                                 struct jitscope_input_list *list);

#endif
