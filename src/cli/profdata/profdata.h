/* The subcommands of `jitscope profdata`. Each gets its own name as argv[0] and returns the exit status. */
#ifndef JITSCOPE_CLI_PROFDATA_PROFDATA_H
#define JITSCOPE_CLI_PROFDATA_PROFDATA_H

int jitscope_profdata_merge(int argc, char **argv);
int jitscope_profdata_show(int argc, char **argv);
int jitscope_profdata_overlap(int argc, char **argv);

#endif
