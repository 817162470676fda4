/* Which of a perf.data's events make the profile. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_EVENT_CHOICE_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_EVENT_CHOICE_H

#include "profiler/samplers/replay/index.h"

/* Chooses the event with that name, or with NULL the first that has samples; and with it, its counterparts on
 * a hybrid CPU. */
int jitscope_replay_index_choose_event(struct jitscope_replay_index *index,
                                       const struct jitscope_perf_file *file, const char *name,
                                       struct jitscope_error *error);

/* The names of the events that have samples and are not chosen, or NULL if there are none. Free it. */
char *jitscope_replay_index_list_other_events(const struct jitscope_replay_index *index);

#endif
