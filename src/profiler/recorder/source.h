/* A source of code events: one protocol by which profiled processes describe their code.
 *
 * The recorder calls every source from one thread, which must stay prompt: a source never blocks or parses
 * DWARF. Pids are as the recorder sees them, and times are those of base/clock.h. Events may be reported late
 * and in any order, since samples are named only when the recording is read; and for a process that the
 * recorder has not seen.
 */
#ifndef JITSCOPE_PROFILER_RECORDER_SOURCE_H
#define JITSCOPE_PROFILER_RECORDER_SOURCE_H

#include <jitscope/object.h>

#include "object/compiler_info.h"
#include "profiler/model/terms.h"
#include "profiler/process/environment.h"
#include "profiler/process/process.h"

struct jitscope_recorder;

/* Any member but `create` and `destroy` may be NULL. A process lasts until `process_ended` returns with
 * `exited` set. */
struct jitscope_source_type {
    /* Returns the source's state, or NULL if it cannot work here. */
    void *(*create)(struct jitscope_recorder *recorder);
    /* After the last `poll`. */
    void (*destroy)(void *source);
    /* Sets the variables of a program that is about to be launched. */
    void (*prepare)(void *source, struct jitscope_environment *environment);
    /* For a process that was already running, before `mapped` is called for what it has. */
    void (*attached)(void *source, const struct jitscope_process *process);
    void (*forked)(void *source, const struct jitscope_process *process,
                   const struct jitscope_process *parent);
    void (*mapped)(void *source, const struct jitscope_process *process,
                   const struct jitscope_mapping *mapping, uint64_t time);
    /* The process exited, or replaced its program; the reader forgets its code without being told. */
    void (*process_ended)(void *source, const struct jitscope_process *process, uint64_t time, bool exited);
    /* Takes all that is new. Called when a watched descriptor is readable (but at most about once a
       millisecond), otherwise every 25 ms, and once more at the end. */
    void (*poll)(void *source, uint64_t now);
};

/* Asks for a poll whenever `fd` is readable, until it is closed. */
void jitscope_recorder_watch(struct jitscope_recorder *recorder, int fd);

/* When the watched descriptors became readable, for a source whose protocol has no times. */
struct jitscope_readiness {
    uint64_t quiet_until; /* none was readable before this */
    uint64_t readable_by; /* all that are readable had been written to at least once by this time */
};

struct jitscope_readiness jitscope_recorder_readiness(const struct jitscope_recorder *recorder);

/* NULL if the process is not being profiled, has gone, or has not been seen yet. */
const struct jitscope_process *jitscope_recorder_find_process(struct jitscope_recorder *recorder, pid_t pid);

/* Adds a sentence to the report. The same sentence is kept once, and there is a limit to their number. */
__attribute__((format(printf, 2, 3))) void jitscope_recorder_note(struct jitscope_recorder *recorder,
                                                                  const char *format, ...);

/* Records a function, given with `ranges` whose `bytes` are our own copy or NULL, and with a description that
   is consistent as <jitscope/code.h> says. `info` may be NULL. Returns its id, which is not 0. */
uint64_t jitscope_recorder_load_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                     const struct jitscope_code *code,
                                     const struct jitscope_compiler_info *info);

/* `addresses` are the new starts of the function's `count` ranges. */
void jitscope_recorder_move_code(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                 uint64_t id, const uint64_t *addresses, size_t count);

/* Records an ELF image, of which the recorder takes a copy; its `key` and `struct_size` are not used. Returns
   its id, which a duplicate from another route shares; or 0, after a note, if it is refused. */
uint64_t jitscope_recorder_load_object(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                                       const char *name, const struct jitscope_object *object);

/* Ends a function or an object. Id 0 is ignored. */
void jitscope_recorder_unload(struct jitscope_recorder *recorder, const struct jitscope_stamp *stamp,
                              uint64_t id);

#endif
