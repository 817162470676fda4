#include "profiler/symbols/binary.h"

#include "base/must.h"
#include "base/text.h"
#include "object/interval.h"
#include "profiler/arch/arch.h"
#include "profiler/symbols/machine_code.h"
#include "profiler/symbols/shortfalls.h"

/* One range of a function that is in the recording. */
struct known_range {
    struct jitscope_interval span;
    uint64_t id;           /* 0 for an object's code that has no name, which is left to other routes */
    uint64_t offset;       /* of the range in the function */
    uint64_t described_at; /* where functions overlap, another address could give another one */
};

struct jitscope_binary {
    _Atomic size_t references;
    uint64_t serial;
    char *module;
    struct jitscope_interval unread; /* the mapping, for a file that cannot be read */

    struct jitscope_stamp stamp;
    uint64_t object_id;
    char *tier;
    void *object_bytes; /* until it is opened */
    size_t object_size;
    struct jitscope_placement placement;

    struct jitscope_elf *image;               /* NULL if it could not be read */
    JITSCOPE_ARRAY(struct known_range) known; /* by start */
    struct jitscope_table saved;              /* the ids of functions whose bytes are in the recording */
    uint64_t leftovers;                       /* the id that stands for all code outside any function, or 0 */
    unsigned noted_shortfalls;
};

static char *copy_text(const char *text) {
    return text ? jitscope_must_have(strdup(text)) : NULL;
}

static struct jitscope_binary *create(const char *module) {
    struct jitscope_binary *binary = jitscope_must_allocate(1, sizeof *binary);
    binary->references = 1;
    binary->module = copy_text(module);
    binary->stamp.route = JITSCOPE_ROUTE_BINARY;
    return binary;
}

struct jitscope_binary *jitscope_binary_from_image(struct jitscope_elf *image, const char *path,
                                                   uint64_t serial) {
    struct jitscope_binary *binary = create(path);
    jitscope_elf_set_measure(image, jitscope_arch_measure_function);
    binary->image = image;
    binary->serial = serial;
    return binary;
}

struct jitscope_binary *jitscope_binary_unread(const struct jitscope_mapping *mapping) {
    struct jitscope_binary *binary = create(mapping->path);
    binary->unread = (struct jitscope_interval){mapping->start, JITSCOPE_MIN(mapping->size, UINT32_MAX)};
    return binary;
}

struct jitscope_binary *jitscope_binary_from_object(const struct jitscope_object *object,
                                                    struct jitscope_placement *placement,
                                                    const struct jitscope_stamp *stamp, uint64_t id) {
    struct jitscope_binary *binary = create(object->module);
    binary->stamp = *stamp;
    binary->object_id = id;
    binary->tier = copy_text(object->tier);
    binary->object_bytes = memcpy(jitscope_must_have(malloc(object->size)), object->bytes, object->size);
    binary->object_size = object->size;
    binary->placement = *placement;
    *placement = (struct jitscope_placement){0};
    return binary;
}

struct jitscope_binary *jitscope_binary_retain(struct jitscope_binary *binary) {
    if (binary)
        binary->references++;
    return binary;
}

void jitscope_binary_release(struct jitscope_binary *binary) {
    if (!binary || --binary->references > 0)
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

bool jitscope_binary_is_shared(const struct jitscope_binary *binary) {
    return binary->references > 1;
}

uint64_t jitscope_binary_serial(const struct jitscope_binary *binary) {
    return binary->serial;
}

struct jitscope_elf *jitscope_binary_mapped_image(const struct jitscope_binary *binary) {
    return binary->image;
}

struct jitscope_elf *jitscope_binary_object_image(struct jitscope_binary *object,
                                                  struct jitscope_writer *writer) {
    struct jitscope_error error;
    void *bytes = object->object_bytes;
    object->object_bytes = NULL;
    if (bytes && jitscope_elf_open_object(bytes, object->object_size, &object->placement, &error,
                                          &object->image) < 0) {
        char *note = jitscope_must_format("The functions of a JIT's object are unnamed: %s.", error.message);
        jitscope_writer_note(writer, note);
        free(note);
    }
    return object->image;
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
    uint64_t id = jitscope_writer_code(writer, &binary->stamp, &code, binary->object_id);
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
        add_known(binary,
                  (struct known_range){{code->ranges[i].address, code->ranges[i].size}, id, offset, address});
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
        jitscope_machine_code_save(writer, range->id, binary->image, range->described_at, memory);
    }
    return range;
}

/* "[libfoo.so]", to be freed. */
static char *name_after_module(const struct jitscope_binary *binary) {
    return jitscope_must_format(*binary->module == '[' ? "%s" : "[%s]",
                                jitscope_text_base_name(binary->module));
}

static uint64_t leftovers_of(struct jitscope_binary *binary, struct jitscope_writer *writer) {
    if (!binary->leftovers) {
        char *name = name_after_module(binary);
        const struct jitscope_range somewhere = {.size = 1};
        binary->leftovers = write_function(
            binary, writer, (struct jitscope_code){.name = name, .ranges = &somewhere, .range_count = 1});
        free(name);
    }
    return binary->leftovers;
}

bool jitscope_binary_frame(struct jitscope_binary *binary, struct jitscope_writer *writer,
                           uint64_t file_offset, bool sampled, struct jitscope_raw_frame *frame_out) {
    uint64_t address;
    if (!jitscope_elf_address_of_offset(binary->image, file_offset, &address))
        return false;
    const struct known_range *range = find_function(binary, writer, address, sampled, NULL);
    if (range)
        *frame_out = (struct jitscope_raw_frame){range->id, range->offset + address - range->span.start};
    else
        *frame_out = (struct jitscope_raw_frame){leftovers_of(binary, writer), 0};
    unsigned shortfalls = jitscope_elf_shortfalls(binary->image) & ~binary->noted_shortfalls;
    if (shortfalls)
        jitscope_shortfalls_note(writer, binary->module, shortfalls);
    binary->noted_shortfalls |= shortfalls;
    return true;
}

struct jitscope_raw_frame jitscope_binary_unread_frame(struct jitscope_binary *binary,
                                                       struct jitscope_writer *writer, uint64_t address) {
    if (!jitscope_interval_holds(binary->unread, address))
        return (struct jitscope_raw_frame){0, address};
    if (!binary->leftovers) {
        char *name = name_after_module(binary);
        const struct jitscope_range mapping = {binary->unread.start, binary->unread.size, NULL};
        binary->leftovers = jitscope_writer_unread_file(writer, name, binary->module, &mapping);
        free(name);
    }
    return (struct jitscope_raw_frame){binary->leftovers, address - binary->unread.start};
}

void jitscope_binary_report(struct jitscope_binary *object, struct jitscope_writer *writer, uint64_t address,
                            bool sampled, struct jitscope_memory *memory) {
    if (jitscope_binary_object_image(object, writer))
        find_function(object, writer, address, sampled, memory);
}
