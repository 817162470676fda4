/* usage: arcs [STEP...]
 * A program for gcov's kind of coverage. It takes its steps in order. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void __gcov_dump(void);
void __gcov_reset(void);
void plugin_work(void);

volatile int sink;

void work(void) {
    for (int i = 0; i < 10; i++)
        sink = i;
    plugin_work();
}

__attribute__((destructor(101))) static void after_main(void) {
    sink = 0;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "work") == 0)
            work();
        else if (strcmp(argv[i], "dump") == 0)
            __gcov_dump();
        else if (strcmp(argv[i], "reset") == 0)
            __gcov_reset();
        else if (strcmp(argv[i], "fork") == 0 && fork() > 0)
            wait(NULL);
        else if (strcmp(argv[i], "exec") == 0)
            execlp("true", "true", NULL);
    }
    return 0;
}
