#include "profiler/samplers/replay/binaries.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "object/image.h"
#include "profiler/process/procfs.h"

#define NO_FILE "[unchecked]"

static int open_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                                                               : -1;
}

static bool has_build_id(const char *path, const struct jitscope_perf_build_id *wanted) {
    struct jitscope_elf *image;
    int fd = open_regular(path);
    if (fd < 0 || jitscope_elf_open_file(fd, path, NULL, &image) < 0)
        return false;
    const void *bytes;
    size_t size = jitscope_elf_build_id(image, &bytes);
    struct jitscope_perf_build_id found = {0}; /* an older perf pads a short one with zeros */
    if (size > 0)
        memcpy(found.bytes, bytes, JITSCOPE_MIN(size, sizeof found.bytes));
    jitscope_elf_close(image);
    return size > 0 && memcmp(found.bytes, wanted->bytes, wanted->size) == 0;
}

/* perf keeps a copy of each binary that has samples. */
static char *path_in_cache(const struct jitscope_perf_build_id *id) {
    struct jitscope_buffer path = {0};
    const char *home = getenv("HOME");
    jitscope_buffer_printf(&path, "%s/.debug/.build-id/%02x/", home ? home : "", id->bytes[0]);
    jitscope_buffer_hex(&path, id->bytes + 1, id->size - 1);
    jitscope_buffer_printf(&path, "/elf");
    return jitscope_must_have(path.data);
}

static char *find_by_build_id(const char *path, const struct jitscope_perf_build_id *id) {
    if (has_build_id(path, id))
        return jitscope_must_format("%s", path);
    char *cached = path_in_cache(id);
    if (has_build_id(cached, id))
        return cached;
    free(cached);
    return NULL;
}

/* A linker's new file often gets the inode of the one that it replaces, and cp keeps it. */
static char *find_by_inode(const struct jitscope_replay_input *input,
                           const struct jitscope_perf_record *record) {
    const struct jitscope_perf_mapping *mapping = &record->mapping;
    int fd = open_regular(mapping->path);
    if (fd < 0)
        return NULL;
    struct stat status;
    long generation = 0;
    bool is_same = fstat(fd, &status) == 0 && status.st_ino == mapping->inode &&
                   jitscope_clock_nanoseconds(status.st_mtim) <=
                       jitscope_replay_input_wall_time(input, input->index.end);
    if (record->mapping.inode_generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
        is_same &= (uint32_t)generation == (uint32_t)record->mapping.inode_generation;
    close(fd);
    return is_same ? jitscope_must_format("%s", mapping->path) : NULL;
}

static const char *find_stand_in(struct jitscope_replay_binaries *binaries,
                                 const struct jitscope_perf_record *record) {
    const struct jitscope_replay_input *input = binaries->input;
    const char *path = record->mapping.path;
    struct jitscope_perf_build_id id = jitscope_perf_features_build_id(&input->file.features, path);
    if (record->mapping.build_id_size > 0) {
        id.size = record->mapping.build_id_size;
        memcpy(id.bytes, record->mapping.build_id, id.size);
    }
    char *found = id.size > 0 ? find_by_build_id(path, &id) : find_by_inode(input, record);
    const char *stand_in = jitscope_must_have(jitscope_strings_intern(&binaries->paths, found ? found : ""));
    free(found);
    return stand_in;
}

/* The recorder reads its own vDSO in place of the program's. */
static bool is_our_vdso(const struct jitscope_replay_input *input, const struct jitscope_mapping *mapping) {
    struct utsname system;
    const char *release = input->file.features.kernel_release;
    if (!release || uname(&system) < 0 || strcmp(release, system.release) != 0)
        return false;
    struct jitscope_mappings own =
        jitscope_procfs_read_mappings(jitscope_procfs_open(getpid(), getpid(), "maps"));
    const struct jitscope_mapping *vdso = jitscope_mappings_find(&own, getauxval(AT_SYSINFO_EHDR));
    bool is_same = vdso && vdso->size == mapping->size;
    jitscope_mappings_free(&own);
    return is_same;
}

void jitscope_replay_binaries_free(struct jitscope_replay_binaries *binaries) {
    jitscope_table_free(&binaries->stand_ins);
    jitscope_strings_free(&binaries->paths);
}

void jitscope_replay_binaries_check(struct jitscope_replay_binaries *binaries,
                                    const struct jitscope_perf_record *record,
                                    struct jitscope_mapping *mapping) {
    if (jitscope_mapping_is_jitdump(mapping))
        mapping->path = NO_FILE;
    if (strcmp(mapping->path, "[vdso]") == 0 && !is_our_vdso(binaries->input, mapping))
        mapping->stand_in = "";
    if (!jitscope_mapping_has_file(mapping))
        return;
    /* Equal texts of the index are equal pointers. */
    const uint64_t identity[] = {(uintptr_t)mapping->path, (uintptr_t)record->mapping.build_id,
                                 mapping->inode, record->mapping.inode_generation};
    uint64_t key = jitscope_hash_bytes(identity, sizeof identity);
    mapping->stand_in = jitscope_table_get_pointer(&binaries->stand_ins, key);
    if (!mapping->stand_in) {
        mapping->stand_in = find_stand_in(binaries, record);
        jitscope_must_succeed(jitscope_table_put(&binaries->stand_ins, key, (uintptr_t)mapping->stand_in));
    }
    mapping->inode = key; /* which tells apart the builds that have had this path */
}
