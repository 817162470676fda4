/* The commands of `jitscope`. Each gets its own name as argv[0] and returns the exit status. */
#ifndef JITSCOPE_CLI_COMMANDS_H
#define JITSCOPE_CLI_COMMANDS_H

#define JITSCOPE_DEFAULT_RECORDING "jitscope.rec"

enum { JITSCOPE_EXIT_USAGE = 2 };

/* The one list of commands: X(name, summary). */
#define JITSCOPE_COMMANDS(X)                                                                                 \
    X(run, "run a command and profile it")                                                                   \
    X(attach, "profile a process that is already running")                                                   \
    X(import, "make a recording from a perf.data file")                                                      \
    X(report, "show where the time went")                                                                    \
    X(annotate, "show a function's machine code and source with their samples")                              \
    X(diff, "compare two recordings")                                                                        \
    X(events, "list the code events of a recording or a jitdump")                                            \
    X(profdata, "merge, show and compare LLVM instrumentation profiles")                                     \
    X(jit, "run LLVM IR in a JIT, with profile-guided optimisation")

#define JITSCOPE_DECLARE_COMMAND(name, summary) int jitscope_command_##name(int argc, char **argv);
JITSCOPE_COMMANDS(JITSCOPE_DECLARE_COMMAND)

/* Prints "jitscope: MESSAGE" to stderr, with anything unprintable spelled out, and returns `status`. */
__attribute__((format(printf, 2, 3))) int jitscope_cli_fail(int status, const char *format, ...);

/* The same for a remark that is no failure. */
__attribute__((format(printf, 1, 2))) void jitscope_cli_say(const char *format, ...);

/* For getopt_long's '?' and ':' (its option string starts with ':'). Returns JITSCOPE_EXIT_USAGE. */
int jitscope_cli_bad_option(int option, char **argv);

#endif
