/* Evaluates a Jsonnet file again and again: `jsonnet_rounds FILE ROUNDS`. Link it with libjsonnet. Prints a
 * line at the start, and the file's value after each round. */
#include <stdio.h>
#include <stdlib.h>

/* Declared here so that lint does not need jsonnet's sources. */
struct JsonnetVm *jsonnet_make(void);
char *jsonnet_evaluate_file(struct JsonnetVm *vm, const char *path, int *failed);
char *jsonnet_realloc(struct JsonnetVm *vm, char *buffer, size_t size);
void jsonnet_destroy(struct JsonnetVm *vm);

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: jsonnet_rounds FILE ROUNDS\n", stderr);
        return 2;
    }
    setlinebuf(stdout);
    puts("start");
    struct JsonnetVm *vm = jsonnet_make();
    int failed = 0;
    for (int rounds = atoi(argv[2]); rounds > 0 && !failed; rounds--) {
        char *text = jsonnet_evaluate_file(vm, argv[1], &failed);
        fputs(text, failed ? stderr : stdout);
        jsonnet_realloc(vm, text, 0);
    }
    jsonnet_destroy(vm);
    return failed;
}
