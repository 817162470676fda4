#include "profiler/symbols/binary.h"

#include "base/must.h"
#include "base/text.h"
#include "format/profiler/code.h"
#include "object/interval.h"
#include "profiler/arch/arch.h"
#include "profiler/symbols/machine_code.h"
#include "profiler/symbols/shortfalls.h"

enum { MAX_BUILD_ID_SIZE = 64 };

/* One range of a function that is in the recording. */
struct known_range {
    struct jitscope_interval span;
    uint64_t id;           /* 0 for an object's code that has no name, which is left to other routes */
    uint64_t offset;       /* of the range in the function */
    uint64_t described_at; /* where functions overlap, another address could give another one */
    uint32_t segment;      /* the last that has the function */
};

struct jitscope_binary {
    _Atomic size_t references;
    uint64_t serial;
    struct jitscope_binary *original; /* of a companion */
    char *module;
    char *build_id;                  /* in hexadecimal; NULL until a function is written */
    struct jitscope_interval unread; /* the mapping, for a file that cannot be read */

    struct jitscope_stamp stamp;
    uint64_t object_id;
    char *tier;
    void *object_bytes; /* until it is opened */
    size_t object_size;
    struct jitscope_placement placement;

    struct jitscope_elf *image;               /* NULL if it could not be read */
    JITSCOPE_ARRAY(struct known_range) known; /* by start */
    struct jitscope_table saved;              /* by a function's id: the last segment that has its bytes */
    uint64_t leftovers;                       /* the id that stands for all code outside any function, or 0 */
    uint32_t leftovers_segment;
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

struct jitscope_binary *jitscope_binary_companion(struct jitscope_binary *original) {
    struct jitscope_elf *image;
    if (jitscope_elf_open_companion(original->image, &image) < 0)
        return NULL;
    struct jitscope_binary *binary = jitscope_binary_from_image(image, original->module, original->serial);
    binary->original = jitscope_binary_retain(original);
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
    jitscope_binary_release(binary->original);
    jitscope_placement_deinit(&binary->placement);
    jitscope_table_free(&binary->saved);
    free(binary->known.items);
    free(binary->object_bytes);
    free(binary->tier);
    free(binary->module);
    free(binary->build_id);
    free(binary);
}

bool jitscope_binary_is_shared(const struct jitscope_binary *binary) {
    return binary->references > 1;
}

uint64_t jitscope_binary_serial(const struct jitscope_binary *binary) {
    return binary->serial;
}

const char *jitscope_binary_module(const struct jitscope_binary *binary) {
    return binary->module;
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

static const char *build_id_of(struct jitscope_binary *binary) {
    const void *bytes = NULL;
    size_t size = binary->image && !binary->build_id ? jitscope_elf_build_id(binary->image, &bytes) : 0;
    struct jitscope_buffer text = {0};
    jitscope_buffer_hex(&text, bytes, JITSCOPE_MIN(size, MAX_BUILD_ID_SIZE));
    if (text.data)
        binary->build_id = (char *)text.data;
    return binary->build_id;
}

/* An object's function comes with its bytes, so that it is not judged poorer than its duplicate in a jitdump.
 */
static uint64_t write_function(struct jitscope_binary *binary, struct jitscope_writer *writer,
                               struct jitscope_code code, struct jitscope_code_extras extras) {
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
    extras.object = binary->object_id;
    extras.build_id = build_id_of(binary);
    uint64_t id = jitscope_writer_code(writer, &binary->stamp, &code, &extras);
    free(ranges);
    return id;
}

/* The segment that a function has to be in. The writer itself restates those of objects, as all JIT code. */
static uint32_t segment_for(const struct jitscope_binary *binary, const struct jitscope_writer *writer) {
    return binary->object_id ? 1 : jitscope_writer_segment(writer);
}

static struct known_range *learn_function(struct jitscope_binary *binary, struct jitscope_writer *writer,
                                          uint64_t address) {
    const struct jitscope_code *code;
    if (jitscope_elf_describe(binary->image, address, &code) < 0)
        return NULL;
    struct jitscope_code_extras extras = {.info = jitscope_elf_compiler_info(binary->image)};
    uint64_t id = write_function(binary, writer, *code, extras), offset = 0;
    for (size_t i = 0; i < code->range_count; offset += code->ranges[i++].size)
        add_known(binary, (struct known_range){{code->ranges[i].address, code->ranges[i].size},
                                               id,
                                               offset,
                                               address,
                                               segment_for(binary, writer)});
    return JITSCOPE_INTERVALS_FIND(&binary->known, address);
}

/* Fails if the file no longer tells what it did, as when it has been overwritten. */
static bool write_again(struct jitscope_binary *binary, struct jitscope_writer *writer,
                        struct known_range *range) {
    const struct jitscope_code *code;
    if (jitscope_elf_describe(binary->image, range->described_at, &code) < 0 ||
        jitscope_code_total_size(code) < range->offset + range->span.size)
        return false;
    write_function(
        binary, writer, *code,
        (struct jitscope_code_extras){.id = range->id, .info = jitscope_elf_compiler_info(binary->image)});
    range->segment = segment_for(binary, writer);
    return true;
}

static const struct known_range *find_function(struct jitscope_binary *binary, struct jitscope_writer *writer,
                                               uint64_t address, bool sampled,
                                               struct jitscope_memory *memory) {
    uint32_t segment = segment_for(binary, writer);
    struct known_range *range = JITSCOPE_INTERVALS_FIND(&binary->known, address);
    if (!range)
        range = learn_function(binary, writer, address);
    if (!range || (range->segment != segment && !write_again(binary, writer, range)))
        return NULL;
    if (range->id && sampled && jitscope_table_get(&binary->saved, range->id) != segment) {
        jitscope_must_succeed(jitscope_table_put(&binary->saved, range->id, segment));
        jitscope_machine_code_save(writer, range->id, binary->image, range->described_at, memory);
    }
    return range;
}

/* "[libfoo.so]", to be freed. */
static char *name_after_module(const struct jitscope_binary *binary) {
    return jitscope_must_format(*binary->module == '[' ? "%s" : "[%s]",
                                jitscope_text_base_name(binary->module));
}

static uint64_t leftovers_of(struct jitscope_binary *binary, struct jitscope_writer *writer,
                             struct jitscope_range range, unsigned flags) {
    if (binary->leftovers_segment != segment_for(binary, writer)) {
        char *name = name_after_module(binary);
        binary->leftovers = write_function(
            binary, writer, (struct jitscope_code){.name = name, .ranges = &range, .range_count = 1},
            (struct jitscope_code_extras){.id = binary->leftovers, .flags = flags});
        binary->leftovers_segment = segment_for(binary, writer);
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
        *frame_out = (struct jitscope_raw_frame){
            leftovers_of(binary, writer, (struct jitscope_range){.size = 1}, 0), 0};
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
    const struct jitscope_range mapping = {binary->unread.start, binary->unread.size, NULL};
    return (struct jitscope_raw_frame){leftovers_of(binary, writer, mapping, JITSCOPE_CODE_IS_UNREAD_FILE),
                                       address - binary->unread.start};
}

void jitscope_binary_report(struct jitscope_binary *object, struct jitscope_writer *writer, uint64_t address,
                            bool sampled, struct jitscope_memory *memory) {
    if (jitscope_binary_object_image(object, writer))
        find_function(object, writer, address, sampled, memory);
}
