/* Writes a recording as it happens. Any thread may call. Times are those of base/clock.h.
 *
 * After a failed write nothing more is written, and what is there stays readable.
 */
#ifndef JITSCOPE_PROFILER_STORE_WRITER_H
#define JITSCOPE_PROFILER_STORE_WRITER_H

#include "profiler/store/recording.h"

struct jitscope_writer;

struct jitscope_recording_start {
    const char *command;
    const char *public_command; /* or NULL */
    const char *sampler;
    uint32_t machine;
    uint32_t frequency;
    uint64_t time;
    uint64_t wall_time;   /* the same moment, in nanoseconds since 1970 */
    uint32_t mean_weight; /* of a sample; 0 stands for 1 */
    double mean_period;   /* the events, or nanoseconds of CPU time, for each sample; 0 if unknown */
};

/* One frame of a sample. A caller's address is that of its call: the return address less one. */
struct jitscope_raw_frame {
    uint64_t code;     /* the id of a binary's function, or 0 for code that is named by address and time */
    uint64_t position; /* the offset in that function, or the address */
};

struct jitscope_raw_sample {
    uint64_t time;
    pid_t pid;
    pid_t tid;
    uint32_t weight;
    bool cut_short;
    const struct jitscope_raw_frame *frames; /* innermost first */
    size_t frame_count;                      /* from 1 to JITSCOPE_MAX_STACK_DEPTH */
};

/* `fd` stays the caller's. */
struct jitscope_writer *jitscope_writer_create(int fd, const struct jitscope_recording_start *start);

/* Marks the recording as whole, and frees the writer. Returns 0, or the negative errno of the first failure.
 */
int jitscope_writer_finish(struct jitscope_writer *writer, uint64_t time);

/* Puts all that has been written so far in the file. Returns as above. */
int jitscope_writer_flush(struct jitscope_writer *writer);

/* The same sentence is kept once, and there is a limit to their number. */
void jitscope_writer_note(struct jitscope_writer *writer, const char *sentence);

/* A note that is shown only if much of this process's time is in unnamed code. The last one counts. */
void jitscope_writer_advice(struct jitscope_writer *writer, pid_t pid, const char *sentence);
void jitscope_writer_lost(struct jitscope_writer *writer, uint64_t sample_count);

/* The process starts afresh: with a copy of its parent's code after a fork, or, with `parent` 0, with none.
 */
void jitscope_writer_process(struct jitscope_writer *writer, uint64_t time, pid_t pid, pid_t parent);
void jitscope_writer_thread(struct jitscope_writer *writer, pid_t pid, pid_t tid, const char *name);

/* Writes a function, given with `ranges`, and its bytes if all ranges have them. It ends with `object`, if
   that is not 0. A function of a binary has pid 0, and may lack a name. Returns its id. */
uint64_t jitscope_writer_code(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                              const struct jitscope_code *code, uint64_t object);

/* Stands for the mapping of a file that could not be read. A frame in it is named as an address is, and after
   the file if nothing described that address. Returns its id. */
uint64_t jitscope_writer_unread_file(struct jitscope_writer *writer, const char *name, const char *path,
                                     const struct jitscope_range *mapping);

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

/* Adds to the end of a finished recording. Returns 0 or a negative errno. */
int jitscope_writer_append_source_files(int fd, const struct jitscope_source_file *files, size_t count);

#endif
