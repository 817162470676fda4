/* Runs a file of SQL in a new database in memory, and prints the results: `sqlite_script FILE ROUNDS`. */
#include <stdio.h>
#include <stdlib.h>

#include <sqlite3.h>

static int print_row(void *context, int count, char **values, char **names) {
    (void)context;
    (void)names;
    for (int i = 0; i < count; i++)
        printf("%s%c", values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
    return 0;
}

int main(int argc, char **argv) {
    char *script = NULL;
    FILE *file = argc > 2 ? fopen(argv[1], "re") : NULL;
    if (!file || getdelim(&script, &(size_t){0}, '\0', file) < 0)
        return 1;
    for (int rounds = atoi(argv[2]); rounds > 0; rounds--) {
        sqlite3 *database;
        if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, print_row, NULL, NULL)) {
            fprintf(stderr, "%s\n", sqlite3_errmsg(database));
            return 1;
        }
        sqlite3_close(database);
    }
    return 0;
}
