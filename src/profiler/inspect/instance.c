#include "profiler/inspect/instance.h"

#include <elf.h>
#include <errno.h>

#include "base/must.h"
#include "object/named_places.h"
#include "profiler/inspect/script_files.h"

static struct jitscope_elf *image_of(const struct jitscope_instance *instance) {
    return jitscope_binary_mapped_image(instance->binary);
}

static struct jitscope_vm_span find_symbol(void *context, const char *name) {
    const struct jitscope_instance *instance = context;
    struct jitscope_interval span;
    if (!jitscope_elf_find_symbol(image_of(instance), name, &span))
        return (struct jitscope_vm_span){0};
    return (struct jitscope_vm_span){span.start + instance->bias, span.size};
}

static struct jitscope_vm_span find_section(void *context, const char *name) {
    const struct jitscope_instance *instance = context;
    struct jitscope_interval span;
    if (!jitscope_elf_find_section(image_of(instance), name, &span))
        return (struct jitscope_vm_span){0};
    return (struct jitscope_vm_span){span.start + instance->bias, span.size};
}

static uint64_t find_home(void *context, uint64_t address) {
    const struct jitscope_instance *instance = context;
    struct jitscope_loaded_code *code = &instance->host->code;
    struct jitscope_file_place place =
        jitscope_loaded_code_find(code, jitscope_address_space_find(&code->space, address), address);
    uint64_t in_image;
    return place.binary && jitscope_binary_serial(place.binary) == jitscope_binary_serial(instance->binary) &&
                   jitscope_elf_address_of_offset(image_of(instance), place.offset, &in_image)
               ? in_image + instance->bias
               : 0;
}

static void note(void *context, const char *sentence) {
    jitscope_writer_note(((const struct jitscope_instance *)context)->host->writer, sentence);
}

static bool is_in_section(void *context, const char *name, uint64_t address) {
    return jitscope_vm_span_holds(find_section(context, name), address);
}

/* The address was read from the process, so it is not trusted to be a variable's. */
static bool set_switch(void *context, uint64_t address) {
    struct jitscope_instance *instance = context;
    struct jitscope_interval header;
    jitscope_elf_header(image_of(instance), &header);
    return instance->host->allows_switches &&
           (is_in_section(context, ".bss", address) || is_in_section(context, ".data", address)) &&
           jitscope_switch_set(&instance->flag, instance->host->memory.pid, header.start + instance->bias,
                               address);
}

static void secure_map(void *context, struct jitscope_vm_script *script) {
    jitscope_script_files_secure(script, ((const struct jitscope_instance *)context)->host->memory.pid);
}

struct jitscope_instance *jitscope_instance_create(const struct jitscope_vm_reader *reader,
                                                   struct jitscope_binary *binary,
                                                   struct jitscope_instance_host *host) {
    struct jitscope_instance *instance = jitscope_must_allocate(1, sizeof *instance);
    instance->reader = reader;
    instance->binary = jitscope_binary_retain(binary);
    instance->host = host;
    instance->subject = (struct jitscope_vm_subject){.memory = jitscope_live_memory_lend(&host->memory),
                                                     .path = jitscope_binary_module(binary),
                                                     .context = instance,
                                                     .find_symbol = find_symbol,
                                                     .find_section = find_section,
                                                     .find_home = find_home,
                                                     .note = note,
                                                     .set_switch = set_switch,
                                                     .secure_map = secure_map};
    return instance;
}

void jitscope_instance_destroy(struct jitscope_instance *instance) {
    if (instance->stage == JITSCOPE_INSTANCE_OPEN)
        instance->reader->close(instance->state);
    jitscope_switch_restore(&instance->flag);
    jitscope_binary_release(instance->binary);
    free(instance);
}

/* A VM may map a part of its own file a second time, so only the ELF header shows which place is the
 * loader's.
 */
static int find_bias(struct jitscope_instance *instance) {
    const struct jitscope_address_space *space = &instance->host->code.space;
    struct jitscope_interval span;
    const void *header = jitscope_elf_header(image_of(instance), &span);
    for (size_t i = 0; i < space->regions.count; i++) {
        const struct jitscope_region *region = &space->regions.items[i];
        struct jitscope_interval mapping = {region->start, region->end - region->start};
        if (region->binary != instance->binary ||
            !jitscope_elf_bias_of_mapping(image_of(instance), mapping, region->file_offset, &instance->bias))
            continue;
        /* An image that was read from memory has been given sections of our making. */
        uint8_t loaded[offsetof(Elf64_Ehdr, e_shoff)];
        errno = 0;
        if (jitscope_vm_read(&instance->subject.memory, span.start + instance->bias, loaded, sizeof loaded) &&
            memcmp(loaded, header, sizeof loaded) == 0)
            return 0;
        if (errno == EPERM || errno == ENOSYS)
            return -errno;
    }
    return -EAGAIN;
}

static void explain_refusal(struct jitscope_instance *instance, int result) {
    char *sentence = jitscope_must_format(
        "The functions that %s runs are unnamed, since its memory cannot be read (%s). That takes the right "
        "to ptrace it: start it under `jitscope run`, or use sudo or, in a container, --cap-add SYS_PTRACE.",
        jitscope_text_base_name(instance->subject.path), strerror(-result));
    note(instance, sentence);
    free(sentence);
}

static void advise(const struct jitscope_instance *instance) {
    char *sentence =
        jitscope_must_format("It is in no file, and could not be read from the data of %s. If another "
                             "JIT made it, turn on that JIT's perf map or jitdump output.",
                             jitscope_text_base_name(instance->subject.path));
    jitscope_writer_advice(instance->host->writer, instance->host->memory.pid, sentence);
    free(sentence);
}

bool jitscope_instance_try_opening(struct jitscope_instance *instance) {
    int result = find_bias(instance);
    if (result == 0)
        result = instance->reader->open(&instance->subject, &instance->state);
    else if (result != -EAGAIN)
        explain_refusal(instance, result);
    if (result == -EAGAIN)
        return false;
    instance->stage = result == 0 ? JITSCOPE_INSTANCE_OPEN : JITSCOPE_INSTANCE_REFUSED;
    advise(instance);
    return result == 0;
}
