#include "record/resolve/binary.h"

#include <fcntl.h>

#include "base/must.h"
#include "base/text.h"
#include "format/code.h"
#include "object/image.h"

/* One range of a function that is in the recording. */
struct known_range {
    uint64_t start;
    uint64_t end;
    uint64_t id;
    uint64_t offset; /* of `start` in the function */
};

struct jitscope_binary {
    char *path;
    int fd;
    const void *bytes;
    size_t size;

    bool opened;
    struct jitscope_elf *image;               /* NULL if it could not be read */
    JITSCOPE_ARRAY(struct known_range) known; /* by start */
    struct jitscope_table saved;              /* the ids of functions whose bytes are in the recording */
    uint64_t leftovers;                       /* the id that stands for all code outside any function, or 0 */
};

struct jitscope_binary *jitscope_binary_from_file(int fd, const char *path) {
    struct jitscope_binary *binary = jitscope_must_allocate(1, sizeof *binary);
    binary->path = jitscope_must_have(strdup(path));
    binary->fd = fd;
    return binary;
}

struct jitscope_binary *jitscope_binary_from_memory(const void *bytes, size_t size, const char *name) {
    struct jitscope_binary *binary = jitscope_binary_from_file(-1, name);
    binary->bytes = bytes;
    binary->size = size;
    return binary;
}

void jitscope_binary_destroy(struct jitscope_binary *binary) {
    if (!binary)
        return;
    jitscope_elf_close(binary->image);
    jitscope_table_free(&binary->saved);
    free(binary->known.items);
    free(binary->path);
    free(binary);
}

static void open_image(struct jitscope_binary *binary, struct jitscope_writer *writer) {
    struct jitscope_error error;
    binary->opened = true;
    int result = binary->bytes ? jitscope_elf_open_memory(binary->bytes, binary->size, &error, &binary->image)
                               : jitscope_elf_open_file(fcntl(binary->fd, F_DUPFD_CLOEXEC, 0), binary->path,
                                                        &error, &binary->image);
    if (result < 0) {
        char *note =
            jitscope_must_format("The functions of %s are unnamed: %s.", binary->path, error.message);
        jitscope_writer_note(writer, note);
        free(note);
    }
}

static size_t first_starting_after(const struct jitscope_binary *binary, uint64_t address) {
    size_t low = 0, high = binary->known.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (binary->known.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct known_range *find_known(const struct jitscope_binary *binary, uint64_t address) {
    size_t after = first_starting_after(binary, address);
    return after > 0 && address < binary->known.items[after - 1].end ? &binary->known.items[after - 1] : NULL;
}

static void add_known(struct jitscope_binary *binary, struct known_range range) {
    size_t index = first_starting_after(binary, range.start);
    JITSCOPE_MUST_APPEND(&binary->known, range);
    struct known_range *place = &binary->known.items[index];
    memmove(place + 1, place, (binary->known.count - 1 - index) * sizeof *place);
    *place = range;
}

static uint64_t write_function(const struct jitscope_binary *binary, struct jitscope_writer *writer,
                               struct jitscope_code code) {
    struct jitscope_range *ranges = jitscope_must_allocate(code.range_count, sizeof *ranges);
    for (size_t i = 0; i < code.range_count; i++)
        ranges[i] = (struct jitscope_range){code.ranges[i].address, code.ranges[i].size, NULL};
    code.ranges = ranges;
    code.module = binary->path;
    uint64_t id =
        jitscope_writer_code(writer, &(struct jitscope_occasion){.route = JITSCOPE_ROUTE_BINARY}, &code, 0);
    free(ranges);
    return id;
}

static const struct known_range *learn_function(struct jitscope_binary *binary,
                                                struct jitscope_writer *writer, uint64_t address) {
    const struct jitscope_code *code;
    if (jitscope_elf_describe(binary->image, address, &code) < 0)
        return NULL;
    uint64_t id = write_function(binary, writer, *code), offset = 0;
    for (size_t i = 0; i < code->range_count; offset += code->ranges[i++].size) {
        const struct jitscope_range *range = &code->ranges[i];
        add_known(binary, (struct known_range){range->address, range->address + range->size, id, offset});
    }
    return find_known(binary, address);
}

static uint64_t leftovers_of(struct jitscope_binary *binary, struct jitscope_writer *writer) {
    if (!binary->leftovers) {
        char *name = jitscope_must_format("[%s]", jitscope_text_base_name(binary->path));
        const struct jitscope_range somewhere = {.size = 1};
        binary->leftovers = write_function(
            binary, writer, (struct jitscope_code){.name = name, .ranges = &somewhere, .range_count = 1});
        free(name);
    }
    return binary->leftovers;
}

struct labels {
    JITSCOPE_ARRAY(struct jitscope_label) list;
    struct jitscope_table seen;
    struct jitscope_arena names;
};

/* Tries every byte that could start a call or a jump. A false one is harmless: it hardly ever lands on a
   symbol, and only the targets of real instructions are looked up. */
static void find_labels(struct jitscope_elf *image, const struct jitscope_range *range,
                        struct labels *labels) {
    enum { CALL = 0xe8, JUMP = 0xe9, LENGTH = 5 };
    const uint8_t *bytes = range->bytes;
    for (uint64_t i = 0; bytes && i + LENGTH <= range->size; i++) {
        if (bytes[i] != CALL && bytes[i] != JUMP)
            continue;
        int32_t distance;
        memcpy(&distance, &bytes[i + 1], sizeof distance);
        uint64_t target = range->address + i + LENGTH + (uint64_t)(int64_t)distance;
        const char *name =
            jitscope_table_get(&labels->seen, target) ? NULL : jitscope_elf_symbol_at(image, target);
        if (!name)
            continue;
        jitscope_must_succeed(jitscope_table_put(&labels->seen, target, true));
        name = jitscope_must_have(jitscope_arena_copy(&labels->names, name, strlen(name)));
        JITSCOPE_MUST_APPEND(&labels->list, (struct jitscope_label){target, name});
    }
}

static void save_bytes(struct jitscope_binary *binary, struct jitscope_writer *writer, uint64_t id,
                       uint64_t address) {
    const struct jitscope_code *code;
    jitscope_must_succeed(jitscope_table_put(&binary->saved, id, true));
    if (jitscope_elf_describe(binary->image, address, &code) < 0)
        return;
    struct labels labels = {0};
    for (size_t i = 0; i < code->range_count; i++)
        find_labels(binary->image, &code->ranges[i], &labels);
    jitscope_writer_bytes(writer, id, code, labels.list.items, labels.list.count);
    free(labels.list.items);
    jitscope_table_free(&labels.seen);
    jitscope_arena_free(&labels.names);
}

bool jitscope_binary_frame(struct jitscope_binary *binary, struct jitscope_writer *writer,
                           uint64_t file_offset, bool sampled, struct jitscope_raw_frame *frame_out) {
    if (!binary->opened)
        open_image(binary, writer);
    uint64_t address = 0;
    const struct known_range *range = NULL;
    if (binary->image) {
        if (!jitscope_elf_address_of_offset(binary->image, file_offset, &address))
            return false;
        range = find_known(binary, address);
        if (!range)
            range = learn_function(binary, writer, address);
    }
    if (!range) {
        *frame_out = (struct jitscope_raw_frame){leftovers_of(binary, writer), 0};
        return true;
    }
    if (sampled && !jitscope_table_get(&binary->saved, range->id))
        save_bytes(binary, writer, range->id, address);
    *frame_out = (struct jitscope_raw_frame){range->id, range->offset + address - range->start};
    return true;
}
