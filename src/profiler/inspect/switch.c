#include "profiler/inspect/switch.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool change(const struct jitscope_switch *flag, uint8_t from, uint8_t to) {
    uint8_t magic[SELFMAG], value;
    return pread(flag->fd, magic, SELFMAG, (off_t)flag->landmark) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0 && pread(flag->fd, &value, 1, (off_t)flag->address) == 1 &&
           value == from && pwrite(flag->fd, &to, 1, (off_t)flag->address) == 1;
}

bool jitscope_switch_set(struct jitscope_switch *flag, pid_t pid, uint64_t landmark, uint64_t address) {
    if (flag->address)
        return false;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    struct jitscope_switch opened = {address, open(path, O_RDWR | O_CLOEXEC), landmark};
    if (opened.fd < 0)
        return false;
    if (!change(&opened, 0, 1)) {
        close(opened.fd);
        return false;
    }
    *flag = opened;
    return true;
}

void jitscope_switch_restore(struct jitscope_switch *flag) {
    if (!flag->address)
        return;
    change(flag, 1, 0);
    close(flag->fd);
    *flag = (struct jitscope_switch){0};
}
