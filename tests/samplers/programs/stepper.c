/* Prints the address of every instruction that a program runs: `stepper PROGRAM`. */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(argv[1], argv + 1);
        _exit(1);
    }
    int status = 1;
    struct user_regs_struct registers;
    while (child > 0 && waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
           WSTOPSIG(status) == SIGTRAP && ptrace(PTRACE_GETREGS, child, NULL, &registers) == 0) {
        printf("%llx\n", registers.rip);
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    }
    return status != 0;
}
