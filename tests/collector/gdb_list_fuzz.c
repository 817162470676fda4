/* Whatever a process's memory holds, and however it changes between two reads, a look ends, and unloads only
 * what it has loaded. */
#include <elf.h>

#include "base/clock.h"
#include "base/reader.h"
#include "profiler/sources/gdb_list.h"

/* Every word of this memory is a small number, so that most pointers lead somewhere. */
enum { WORDS = 32, DESCRIPTOR = 8, IMAGES = 24, LOOKS = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct process {
    struct jitscope_reader input;
    uint64_t memory[WORDS];
    uint64_t last_id;
    struct jitscope_table loaded;
};

static void change_memory(struct process *process) {
    for (uint8_t word; (word = jitscope_reader_u8(&process->input)) >= WORDS;)
        process->memory[word % WORDS] = jitscope_reader_u8(&process->input);
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    struct process *process = context;
    change_memory(process);
    if (address > sizeof process->memory || size > sizeof process->memory - address)
        return false;
    memcpy(bytes, (const uint8_t *)process->memory + address, size);
    return true;
}

static uint64_t load(void *context, const void *image, size_t size, uint64_t since) {
    (void)since;
    struct process *process = context;
    jitscope_table_put(&process->loaded, ++process->last_id, jitscope_hash_bytes(image, size) | 1);
    return process->last_id;
}

static void unload(void *context, uint64_t id) {
    if (!jitscope_table_remove(&((struct process *)context)->loaded, id))
        abort();
}

static void refuse(void *context, const char *cause) {
    (void)context;
    if (!*cause)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct jitscope_gdb_host host = {read_memory, load, unload, refuse};
    struct process process = {.input = jitscope_reader_over(data, size)};
    memcpy((uint8_t *)process.memory + DESCRIPTOR, &(struct jitscope_gdb_descriptor){1, 1, 0, 0},
           sizeof(struct jitscope_gdb_descriptor));
    for (size_t i = IMAGES; i < WORDS; i += 2)
        memcpy(&process.memory[i], ELFMAG, SELFMAG);
    struct jitscope_gdb_list list = jitscope_gdb_list_at(DESCRIPTOR, 0);
    for (uint64_t look = 1; look <= LOOKS; look++)
        jitscope_gdb_list_look(&list, &host, &process, look * JITSCOPE_MILLISECOND);
    if (process.loaded.count > list.entries.count || list.positions.count != list.entries.count)
        abort();
    jitscope_gdb_list_free(&list);
    jitscope_table_free(&process.loaded);
    return 0;
}
