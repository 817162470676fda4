#include "profiler/samplers/timer/set_id.h"

#include <elf.h>
#include <limits.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "base/must.h"
#include "profiler/arch/thread.h"
#include "profiler/process/process.h"
#include "profiler/process/procfs.h"

static bool lacks_what_file_grants(pid_t pid, const struct stat *file, bool has_capabilities) {
    struct jitscope_thread_status status;
    bool sets_group = (file->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
    return jitscope_procfs_status(pid, &status) && !status.gains_no_privileges &&
           ((file->st_mode & S_ISUID && status.effective_user != file->st_uid) ||
            (sets_group && status.effective_group != file->st_gid) ||
            (has_capabilities && !status.permitted_capabilities));
}

bool jitscope_set_id_was_withheld(pid_t pid) {
    char *path = jitscope_must_format("/proc/%d/exe", pid);
    struct stat file;
    struct statvfs mount;
    bool has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0;
    bool is_privileged = stat(path, &file) == 0 && (file.st_mode & (S_ISUID | S_ISGID) || has_capabilities) &&
                         statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOSUID);
    free(path);
    return is_privileged && lacks_what_file_grants(pid, &file, has_capabilities);
}

/* The address of the name that the exec was given, or 0. */
static uint64_t find_name(pid_t pid) {
    struct jitscope_buffer vector = {0};
    uint64_t address = 0;
    Elf64_auxv_t entry;
    jitscope_process_read(pid, "auxv", &vector);
    for (size_t offset = 0; offset + sizeof entry <= vector.size; offset += sizeof entry) {
        memcpy(&entry, vector.data + offset, sizeof entry);
        address = entry.a_type == AT_EXECFN ? entry.a_un.a_val : address;
    }
    jitscope_buffer_free(&vector);
    return address;
}

/* It does not if it was a script's, or that of a descriptor which the exec has closed. */
static bool leads_to_program(pid_t pid, uint64_t address) {
    char name[PATH_MAX] = "";
    jitscope_process_read_memory(pid, address, name, sizeof name - 1);
    char *named = jitscope_must_format("/proc/%d/%s/%s", pid, *name == '/' ? "root" : "cwd", name);
    char *running = jitscope_must_format("/proc/%d/exe", pid);
    struct stat first, second;
    bool is_same = stat(named, &first) == 0 && stat(running, &second) == 0 && first.st_dev == second.st_dev &&
                   first.st_ino == second.st_ino;
    free(named);
    free(running);
    return is_same;
}

/* A new program's stack starts with the number of its arguments, their list, and that of its variables. */
bool jitscope_set_id_repeat_exec(pid_t pid) {
    struct jitscope_thread_state state;
    uint64_t name = find_name(pid), count;
    if (!jitscope_thread_state_read(pid, &state) || !state.is_native || !leads_to_program(pid, name))
        return false;
    uint64_t stack = state.registers[JITSCOPE_REGISTER_SP], arguments = stack + sizeof count;
    return jitscope_process_read_memory(pid, stack, &count, sizeof count) == sizeof count &&
           jitscope_thread_state_replace_start(pid, &state, name, arguments,
                                               arguments + (count + 1) * sizeof(uint64_t));
}
