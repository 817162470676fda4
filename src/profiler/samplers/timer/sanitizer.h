/* Recognises programs that contain LeakSanitizer, by itself or within AddressSanitizer. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_TIMER_SANITIZER_H
#define JITSCOPE_PROFILER_SAMPLERS_TIMER_SANITIZER_H

#include <sys/types.h>

#include "base/table.h"

/* Whether the text holds the name of such a library. */
bool jitscope_sanitizer_is_named_in(const char *text);

/* Whether a thread's program contains it, needs it or has it preloaded. This holds from the exec on, before
   any library is loaded. `known` keeps the answers for files; zero it to start. */
bool jitscope_sanitizer_is_in_program(struct jitscope_table *known, pid_t pid, pid_t tid);

#endif
