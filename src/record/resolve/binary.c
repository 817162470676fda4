#include "record/resolve/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "object/interval.h"
#include "record/resolve/machine_code.h"

/* One range of a function that is in the recording. */
struct known_range {
    struct jitscope_interval span;
    uint64_t id;     /* 0 for an object's code that has no name, which is left to other routes */
    uint64_t offset; /* of the range in the function */
};

struct jitscope_binary {
    char *module;
    int fd;
    uint64_t modified;
    const void *bytes;
    size_t size;

    struct jitscope_occasion occasion;
    uint64_t object_id;
    char *tier;
    void *object_bytes; /* until it is opened */
    struct jitscope_placement placement;

    bool opened;
    struct jitscope_elf *image;               /* NULL if it could not be read */
    JITSCOPE_ARRAY(struct known_range) known; /* by start */
    struct jitscope_table saved;              /* the ids of functions whose bytes are in the recording */
    uint64_t leftovers;                       /* the id that stands for all code outside any function, or 0 */
};

static char *copy_text(const char *text) {
    return text ? jitscope_must_have(strdup(text)) : NULL;
}

static uint64_t modification_time(int fd) {
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 ? jitscope_clock_nanoseconds(status.st_mtim) : 0;
}

bool jitscope_binary_was_overwritten(const struct jitscope_binary *binary) {
    return binary->modified != modification_time(binary->fd);
}

struct jitscope_binary *jitscope_binary_from_file(int fd, const char *path) {
    struct jitscope_binary *binary = jitscope_must_allocate(1, sizeof *binary);
    binary->module = copy_text(path);
    binary->fd = fd;
    binary->modified = modification_time(fd);
    binary->occasion.route = JITSCOPE_ROUTE_BINARY;
    return binary;
}

struct jitscope_binary *jitscope_binary_from_memory(const void *bytes, size_t size, const char *name) {
    struct jitscope_binary *binary = jitscope_binary_from_file(-1, name);
    binary->bytes = bytes;
    binary->size = size;
    return binary;
}

struct jitscope_binary *jitscope_binary_from_object(const struct jitscope_object *object,
                                                    struct jitscope_placement *placement,
                                                    const struct jitscope_occasion *occasion, uint64_t id) {
    struct jitscope_binary *binary = jitscope_binary_from_memory(NULL, object->size, object->module);
    binary->occasion = *occasion;
    binary->object_id = id;
    binary->tier = copy_text(object->tier);
    binary->object_bytes = memcpy(jitscope_must_have(malloc(object->size)), object->bytes, object->size);
    binary->placement = *placement;
    *placement = (struct jitscope_placement){0};
    return binary;
}

void jitscope_binary_destroy(struct jitscope_binary *binary) {
    if (!binary)
        return;
    jitscope_elf_close(binary->image);
    jitscope_placement_deinit(&binary->placement);
    jitscope_table_free(&binary->saved);
    free(binary->known.items);
    free(binary->object_bytes);
    free(binary->tier);
    free(binary->module);
    free(binary);
}

static int open_image(struct jitscope_binary *binary, struct jitscope_error *error) {
    void *object_bytes = binary->object_bytes;
    binary->object_bytes = NULL;
    if (object_bytes)
        return jitscope_elf_open_object(object_bytes, binary->size, &binary->placement, error,
                                        &binary->image);
    if (binary->bytes)
        return jitscope_elf_open_memory(binary->bytes, binary->size, error, &binary->image);
    if (jitscope_binary_was_overwritten(binary))
        return jitscope_error_set(error, -ESTALE, "it was overwritten after it was mapped");
    return jitscope_elf_open_file(fcntl(binary->fd, F_DUPFD_CLOEXEC, 0), binary->module, error,
                                  &binary->image);
}

struct jitscope_elf *jitscope_binary_image(struct jitscope_binary *binary, struct jitscope_writer *writer) {
    if (binary->opened)
        return binary->image;
    struct jitscope_error error;
    binary->opened = true;
    if (open_image(binary, &error) < 0) {
        char *note =
            jitscope_must_format("The functions of %s are unnamed: %s.",
                                 binary->object_id ? "a JIT's object" : binary->module, error.message);
        jitscope_writer_note(writer, note);
        free(note);
    }
    return binary->image;
}

static void add_known(struct jitscope_binary *binary, struct known_range range) {
    size_t index = JITSCOPE_INTERVALS_RANK(&binary->known, range.span.start);
    JITSCOPE_MUST_APPEND(&binary->known, range);
    struct known_range *place = &binary->known.items[index];
    memmove(place + 1, place, (binary->known.count - 1 - index) * sizeof *place);
    *place = range;
}

/* An object's function comes with its bytes, so that it is not judged poorer than its twin in a jitdump. */
static uint64_t write_function(const struct jitscope_binary *binary, struct jitscope_writer *writer,
                               struct jitscope_code code) {
    if (binary->object_id && !code.name)
        return 0;
    struct jitscope_range *ranges = jitscope_must_allocate(code.range_count, sizeof *ranges);
    for (size_t i = 0; i < code.range_count; i++) {
        ranges[i] = code.ranges[i];
        if (!binary->object_id)
            ranges[i].bytes = NULL;
    }
    code.ranges = ranges;
    code.module = binary->module;
    code.tier = binary->tier;
    uint64_t id = jitscope_writer_code(writer, &binary->occasion, &code, binary->object_id);
    free(ranges);
    return id;
}

static const struct known_range *learn_function(struct jitscope_binary *binary,
                                                struct jitscope_writer *writer, uint64_t address) {
    const struct jitscope_code *code;
    if (jitscope_elf_describe(binary->image, address, &code) < 0)
        return NULL;
    uint64_t id = write_function(binary, writer, *code), offset = 0;
    for (size_t i = 0; i < code->range_count; offset += code->ranges[i++].size)
        add_known(binary, (struct known_range){{code->ranges[i].address, code->ranges[i].size}, id, offset});
    return JITSCOPE_INTERVALS_FIND(&binary->known, address);
}

static const struct known_range *find_function(struct jitscope_binary *binary, struct jitscope_writer *writer,
                                               uint64_t address, bool sampled,
                                               struct jitscope_memory *memory) {
    const struct known_range *range = JITSCOPE_INTERVALS_FIND(&binary->known, address);
    if (!range)
        range = learn_function(binary, writer, address);
    if (range && range->id && sampled && !jitscope_table_get(&binary->saved, range->id)) {
        jitscope_must_succeed(jitscope_table_put(&binary->saved, range->id, true));
        jitscope_machine_code_save(writer, range->id, binary->image, address, memory);
    }
    return range;
}

static uint64_t leftovers_of(struct jitscope_binary *binary, struct jitscope_writer *writer) {
    if (!binary->leftovers) {
        char *name = jitscope_must_format("[%s]", jitscope_text_base_name(binary->module));
        const struct jitscope_range somewhere = {.size = 1};
        binary->leftovers = write_function(
            binary, writer, (struct jitscope_code){.name = name, .ranges = &somewhere, .range_count = 1});
        free(name);
    }
    return binary->leftovers;
}

bool jitscope_binary_frame(struct jitscope_binary *binary, struct jitscope_writer *writer,
                           uint64_t file_offset, bool sampled, struct jitscope_raw_frame *frame_out) {
    uint64_t address = 0;
    const struct known_range *range = NULL;
    if (jitscope_binary_image(binary, writer)) {
        if (!jitscope_elf_address_of_offset(binary->image, file_offset, &address))
            return false;
        range = find_function(binary, writer, address, sampled, NULL);
    }
    if (range)
        *frame_out = (struct jitscope_raw_frame){range->id, range->offset + address - range->span.start};
    else
        *frame_out = (struct jitscope_raw_frame){leftovers_of(binary, writer), 0};
    return true;
}

void jitscope_binary_report(struct jitscope_binary *object, struct jitscope_writer *writer, uint64_t address,
                            bool sampled, struct jitscope_memory *memory) {
    if (jitscope_binary_image(object, writer))
        find_function(object, writer, address, sampled, memory);
}
