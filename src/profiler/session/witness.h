/* A process that stands in our process group, to tell a signal for the whole group from one for us alone.
 *
 * The kernel does not say which of the two a signal was. The witness blocks every signal and is known to
 * nobody, so what is pending there was sent to the group, and the program has it too. It also wakes us while
 * we are stopped, which we cannot do ourselves. It ends when we do. */
#ifndef JITSCOPE_PROFILER_SESSION_WITNESS_H
#define JITSCOPE_PROFILER_SESSION_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct jitscope_witness {
    pid_t pid; /* 0 if there is none, and then it has seen nothing */
    int socket;
};

/* Call it before starting any thread. `command` points into our own arguments, at the first word of the
   program's. Returns 0 or a negative errno. */
int jitscope_witness_start(const char *command, struct jitscope_witness *witness_out);
void jitscope_witness_dismiss(struct jitscope_witness *witness);

/* Whether it has had this signal from this sender, which is 0 for the kernel. It then forgets the signal. */
bool jitscope_witness_has_seen(const struct jitscope_witness *witness, int number, pid_t sender);
void jitscope_witness_forget_all(const struct jitscope_witness *witness);

/* Until the next call of any kind, it sends us SIGCONT whenever it finds the program not stopped. Returns
 * false if it has been killed. */
bool jitscope_witness_watch(const struct jitscope_witness *witness, pid_t program);
void jitscope_witness_stop_watching(const struct jitscope_witness *witness);

#endif
