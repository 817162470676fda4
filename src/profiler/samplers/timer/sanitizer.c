#include "profiler/samplers/timer/sanitizer.h"

#include <gelf.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "profiler/process/process.h"
#include "profiler/process/procfs.h"

enum { MOST_KNOWN_PROGRAMS = 4096 };
enum answer { UNKNOWN, WITHOUT, WITH };

bool jitscope_sanitizer_is_named_in(const char *text) {
    static const char *const libraries[] = {"libasan.so",       "liblsan.so",       "libhwasan.so",
                                            "libclang_rt.asan", "libclang_rt.lsan", "libclang_rt.hwasan"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(libraries); i++)
        if (strstr(text, libraries[i]))
            return true;
    return false;
}

struct program {
    Elf *elf;
    const char *bytes;
    size_t size;
};

/* The first of this type, and if that is PT_LOAD, the one that holds the address. */
static bool find_segment(const struct program *program, uint32_t type, uint64_t address, GElf_Phdr *out) {
    for (int i = 0; gelf_getphdr(program->elf, i, out); i++)
        if (out->p_type == type && (type != PT_LOAD || address - out->p_vaddr < out->p_filesz))
            return true;
    return false;
}

static bool is_library_at(const struct program *program, uint64_t address) {
    GElf_Phdr segment;
    if (!find_segment(program, PT_LOAD, address, &segment))
        return false;
    uint64_t offset = segment.p_offset + (address - segment.p_vaddr);
    return offset < program->size && memchr(program->bytes + offset, 0, program->size - offset) &&
           jitscope_sanitizer_is_named_in(program->bytes + offset);
}

/* Symbols may have been stripped, but messages stay. */
static bool has_its_messages(const struct program *program) {
    static const char message[] = "LeakSanitizer has encountered a fatal error";
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(program->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_offset < program->size &&
            memmem(program->bytes + segment.p_offset,
                   JITSCOPE_MIN(segment.p_filesz, program->size - segment.p_offset), message,
                   strlen(message)))
            return true;
    return false;
}

/* A sanitizer that is linked in starts from DT_PREINIT_ARRAY, which few other programs have. */
static bool is_linked_with_it(const struct program *program) {
    GElf_Phdr segment;
    GElf_Dyn entry;
    if (!find_segment(program, PT_DYNAMIC, 0, &segment))
        return false;
    Elf_Data *entries =
        elf_getdata_rawchunk(program->elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
    uint64_t strings = 0;
    bool starts_early = false;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        strings = entry.d_tag == DT_STRTAB ? entry.d_un.d_ptr : strings;
        starts_early |= entry.d_tag == DT_PREINIT_ARRAY;
    }
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_NEEDED && is_library_at(program, strings + entry.d_un.d_val))
            return true;
    return starts_early && has_its_messages(program);
}

static enum answer examine(int fd) {
    elf_version(EV_CURRENT);
    struct program program = {.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL)};
    program.bytes = elf_rawfile(program.elf, &program.size);
    enum answer answer = program.bytes && is_linked_with_it(&program) ? WITH : WITHOUT;
    elf_end(program.elf);
    return answer;
}

static bool is_in_file(struct jitscope_table *known, int fd) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    uint64_t key = jitscope_hash_u64(jitscope_hash_u64(status.st_dev) ^ status.st_ino) ^
                   jitscope_clock_nanoseconds(status.st_ctim);
    uint64_t answer = jitscope_table_get(known, key);
    if (answer == UNKNOWN) {
        if (known->count == MOST_KNOWN_PROGRAMS)
            jitscope_table_free(known);
        answer = examine(fd);
        jitscope_must_succeed(jitscope_table_put(known, key, answer));
    }
    return answer == WITH;
}

static bool is_preloaded(pid_t tid) {
    struct jitscope_buffer variables = {0};
    bool is_found = false;
    if (jitscope_process_read(tid, "environ", &variables) == 0) {
        const char *variable = (const char *)variables.data, *end = variable + variables.size;
        for (; variable < end && !is_found; variable += strlen(variable) + 1)
            is_found = jitscope_text_starts_with(variable, "LD_PRELOAD=") &&
                       jitscope_sanitizer_is_named_in(variable);
    }
    jitscope_buffer_free(&variables);
    return is_found;
}

bool jitscope_sanitizer_is_in_program(struct jitscope_table *known, pid_t pid, pid_t tid) {
    int fd = jitscope_procfs_open(pid, tid, "exe");
    bool is_linked = fd >= 0 && is_in_file(known, fd);
    if (fd >= 0)
        close(fd);
    return is_linked || is_preloaded(tid);
}
