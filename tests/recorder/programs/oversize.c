/* A JIT that goes to the recorder's limits. usage: oversize bytes|dumps COUNT */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "../../workloads/toy_jit.h"

enum { RUN_MS = 60 };

static struct toy_jit jit;

/* The function's bytes are a hole in the dump, so that they cost no disk. */
static void announce_with_bytes(const uint8_t *code, uint64_t size) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct {
        uint32_t kind, record_size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t address, code_address, size, index;
        char name[8];
    } load = {.record_size = (uint32_t)(sizeof load + size),
              .time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
              .pid = (uint32_t)getpid(),
              .code_address = (uintptr_t)code,
              .size = size,
              .index = jit.next_index++,
              .name = "massive"};
    int fd = fileno(jit.dump);
    toy_require(write(fd, &load, sizeof load) == sizeof load, "write");
    toy_require(ftruncate(fd, lseek(fd, (off_t)size, SEEK_CUR)) == 0, "ftruncate");
}

static void write_damaged_dumps(uint64_t count) {
    static const char damage[] = "this is not a record of a jitdump";
    for (uint64_t i = 0; i < count; i++) {
        char folder[24];
        snprintf(folder, sizeof folder, "%lu", i);
        mkdir(folder, S_IRWXU);
        struct toy_jit damaged = {0};
        toy_open_dump(&damaged, folder, 0);
        toy_require(fputs(damage, damaged.dump) >= 0 && fclose(damaged.dump) == 0, folder);
    }
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    uint64_t count = strtoull(argv[2], NULL, 10);
    uint8_t *ordinary = toy_allocate(NULL, 2), *massive = ordinary + TOY_STRIDE;
    toy_open_dump(&jit, ".", 0);
    toy_generate(ordinary);
    toy_generate(massive);
    if (strcmp(argv[1], "bytes") == 0) {
        announce_with_bytes(massive, count);
        toy_run_for(massive, RUN_MS);
    }
    toy_announce(&jit, ordinary, "ordinary");
    if (strcmp(argv[1], "dumps") == 0)
        write_damaged_dumps(count);
    toy_run_for(ordinary, RUN_MS);
    return 0;
}
