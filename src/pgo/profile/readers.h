/* One reader for each format of input, in the files named *_input.c. */
#ifndef JITSCOPE_PGO_PROFILE_READERS_H
#define JITSCOPE_PGO_PROFILE_READERS_H

#include "pgo/profile/input.h"

/* These fail as jitscope_profile_add_bytes() does, with no label in the message. */
int jitscope_input_add_raw(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_indexed(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_text(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_live(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_map(struct jitscope_profile_input *input, struct jitscope_reader file);
int jitscope_input_add_dump(struct jitscope_profile_input *input, struct jitscope_reader file);

#endif
