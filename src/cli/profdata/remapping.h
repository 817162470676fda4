/* The new names that --remapping-file gives: one "OLD NEW" line for each. A new name is not looked up again,
 * and of two lines for one name the first holds. */
#ifndef JITSCOPE_CLI_PROFDATA_REMAPPING_H
#define JITSCOPE_CLI_PROFDATA_REMAPPING_H

#include "base/error.h"
#include "base/strings.h"

/* Zero it to start; so it renames nothing. */
struct jitscope_remapping {
    struct jitscope_strings old_names;
    JITSCOPE_ARRAY(struct jitscope_string) new_names; /* one for each of `old_names.list` */
    struct jitscope_arena arena;
};

/* Returns 0 or -EBADMSG. */
int jitscope_remapping_parse(struct jitscope_remapping *remapping, const void *bytes, size_t size,
                             struct jitscope_error *error);
void jitscope_remapping_free(struct jitscope_remapping *remapping);

/* Returns the new name, which lasts as long as the remapping, or NULL. Any thread may call. */
const struct jitscope_string *jitscope_remapping_find(const struct jitscope_remapping *remapping,
                                                      const char *name, size_t size);

#endif
