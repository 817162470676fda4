/* Rounds of SQLite's own benchmark, in memory: `sqlite_rounds ROUNDS`. Link it with test/speedtest1.c,
 * compiled with -Dmain=speedtest1_main. Prints a line at the start, and one with a checksum after each round.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int speedtest1_main(int argc, char **argv);

/* The benchmark's report is full of times, so it is caught, and only its hash of the results is printed. */
static int run_round(void) {
    char *arguments[] = {"speedtest1", "--size", "2", "--verify", ":memory:", NULL};
    char *report;
    size_t size;
    FILE *output = stdout, *caught = open_memstream(&report, &size);
    if (!caught)
        return -1;
    stdout = caught;
    int status = speedtest1_main(sizeof arguments / sizeof *arguments - 1, arguments);
    stdout = output;
    fclose(caught);

    const char *hash = status == 0 ? strstr(report, "Verification Hash") : NULL;
    int result = hash ? printf("%.*s\n", (int)strcspn(hash, "\n"), hash) : -1;
    free(report);
    return result;
}

int main(int argc, char **argv) {
    setlinebuf(stdout);
    puts("start");
    for (int rounds = argc > 1 ? atoi(argv[1]) : 10; rounds > 0; rounds--)
        if (run_round() < 0)
            return 1;
    return 0;
}
