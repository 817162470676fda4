/* Writes a recording as it happens. Any thread may call. Times are those of base/clock.h.
 *
 * After a failed write nothing more is written, and what is there stays readable.
 */
#ifndef JITSCOPE_PROFILER_STORE_WRITER_H
#define JITSCOPE_PROFILER_STORE_WRITER_H

#include "profiler/store/recording.h"
#include "profiler/store/samples.h"

struct jitscope_writer;

struct jitscope_recording_start {
    const char *command;
    const char *public_command; /* or NULL */
    const char *sampler;
    uint32_t machine;
    uint32_t frequency; /* 0 if the samples count events */
    uint64_t time;
    uint64_t wall_time; /* the same moment, in nanoseconds since 1970 */
    double period;      /* the weight of a usual sample; 0 if unknown */
    bool has_waits;     /* threads are also sampled while they are off the CPU */
    bool has_branches;  /* samples come with branch stacks */
};

/* `fd` stays the caller's. */
struct jitscope_writer *jitscope_writer_create(int fd, const struct jitscope_recording_start *start);

/* Marks the recording as whole, and frees the writer. Returns 0, or the negative errno of the first failure.
 */
int jitscope_writer_finish(struct jitscope_writer *writer, uint64_t time);

/* Puts all that has been written so far in the file. Returns as above. */
int jitscope_writer_flush(struct jitscope_writer *writer);

/* Whether the segment is long enough to end. */
bool jitscope_writer_is_segment_full(struct jitscope_writer *writer);

/* Begins a new segment, for samples from `time` on. Only the thread that writes the samples may call it;
   others go on writing meanwhile. */
void jitscope_writer_begin_segment(struct jitscope_writer *writer, uint64_t time);

/* The number of the current segment, from 1, for that same thread. A sample may refer by id only to a
   function that was written in it, or to one of the kernel's. */
uint32_t jitscope_writer_segment(const struct jitscope_writer *writer);

/* The same sentence is kept once, and there is a limit to their number. */
void jitscope_writer_note(struct jitscope_writer *writer, const char *sentence);

/* A note that is shown only if much of this process's time is in unnamed code. The last one counts. */
void jitscope_writer_advice(struct jitscope_writer *writer, pid_t pid, const char *sentence);
void jitscope_writer_lost(struct jitscope_writer *writer, uint64_t sample_count);

/* What the kernel has counted for the profiled processes since the previous call. */
void jitscope_writer_usage(struct jitscope_writer *writer, struct jitscope_usage usage);

/* The process starts afresh: with a copy of its parent's code after a fork, or, with `parent` 0, with none.
 */
void jitscope_writer_process(struct jitscope_writer *writer, uint64_t time, pid_t pid, pid_t parent);
void jitscope_writer_thread(struct jitscope_writer *writer, pid_t pid, pid_t tid, const char *name);

/* Of one thread or, with `tid` 0, of the process. */
void jitscope_writer_exit(struct jitscope_writer *writer, uint64_t time, pid_t pid, pid_t tid);

/* What else there may be to say of a function. Zero is for none of it. */
struct jitscope_code_extras {
    uint64_t id;     /* if it was written in an earlier segment */
    uint64_t object; /* that it ends with */
    const struct jitscope_compiler_info *info;
    const char *build_id; /* of its module, in hexadecimal */
    uint32_t column;      /* of its definition */
    /* JITSCOPE_CODE_IS_KERNEL, _IS_INTERPRETED, _IS_RUNTIME or _IS_UNREAD_FILE. The last stands
       for the mapping of a file that could not be read: a frame in it is named as an address is, and after
       the file if nothing described that address. */
    unsigned flags;
};

/* Writes a function, given with `ranges`, and its bytes if all ranges have them. One that samples refer to by
   id has the route of a VM's memory; or that of binaries and pid 0, and may then lack a name. `extras` may be
   NULL. Returns its id. */
uint64_t jitscope_writer_code(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                              const struct jitscope_code *code, const struct jitscope_code_extras *extras);

/* Writes a function that has only a name, and that samples of any segment may refer to. Returns its id. */
uint64_t jitscope_writer_kernel_function(struct jitscope_writer *writer, const char *name,
                                         const char *module);

/* Adds the bytes and call targets of a function written earlier. */
void jitscope_writer_bytes(struct jitscope_writer *writer, uint64_t id, const struct jitscope_code *code,
                           const struct jitscope_label *labels, size_t label_count);
void jitscope_writer_move(struct jitscope_writer *writer, const struct jitscope_stamp *stamp, uint64_t id,
                          const uint64_t *addresses, size_t count);

/* Returns its id. Objects and functions are numbered together. */
uint64_t jitscope_writer_object(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                                const char *name, uint64_t size,
                                const struct jitscope_recorded_section *sections, size_t section_count);
void jitscope_writer_unload(struct jitscope_writer *writer, const struct jitscope_stamp *stamp, uint64_t id);
void jitscope_writer_sample(struct jitscope_writer *writer, const struct jitscope_raw_sample *sample);

/* A branch stack, as a sample whose frames are where each branch went and came from, newest first. */
void jitscope_writer_branches(struct jitscope_writer *writer, const struct jitscope_raw_sample *branches);

/* Adds to the end of a finished recording. Returns 0 or a negative errno. */
int jitscope_writer_append_source_files(int fd, const struct jitscope_source_file *files, size_t count);

#endif
