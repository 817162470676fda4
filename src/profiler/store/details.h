/* The records of the details stream, after their id: a function's lines and inlined calls, and its bytes. */
#ifndef JITSCOPE_PROFILER_STORE_DETAILS_H
#define JITSCOPE_PROFILER_STORE_DETAILS_H

#include "profiler/store/layout.h"
#include "profiler/store/recording.h"

/* `info` may be NULL. */
void jitscope_details_write_lines(struct jitscope_buffer *body, const struct jitscope_code *code,
                                  const struct jitscope_compiler_info *info);
void jitscope_details_write_bytes(struct jitscope_buffer *body, const struct jitscope_code *code,
                                  const struct jitscope_label *labels, size_t label_count);

/* These keep what they read in the recording's memory. A bad record fails `body` and changes nothing. */
void jitscope_details_read_lines(struct jitscope_reader *body, struct jitscope_recording *recording,
                                 struct jitscope_details *details);
void jitscope_details_read_bytes(struct jitscope_reader *body, struct jitscope_recording *recording,
                                 struct jitscope_details *details);

#endif
