/* Holding the lock across a fork, and telling the child's listeners of it. */
#ifndef JITSCOPE_AGENT_FORK_H
#define JITSCOPE_AGENT_FORK_H

/* Needs the lock. Returns 0 or -ENOMEM. */
int jitscope_forks_watch(void);

#endif
