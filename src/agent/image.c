#include "agent/image.h"

#include <elf.h>
#include <errno.h>

#include "agent/code.h"
#include "agent/live.h"
#include "agent/process.h"
#include "agent/subscriber.h"
#include "base/clock.h"
#include "base/sized.h"
#include "base/text.h"

enum { IMAGE_LIMIT = 1 << 30 };

struct live_image {
    uint64_t id;
    uint64_t time;
    struct jitscope_image image; /* points into `memory` */
    struct jitscope_buffer memory;
    JITSCOPE_ARRAY(struct jitscope_live_code *) functions;
};

static int check(const struct jitscope_image *image, struct jitscope_error *error) {
    if (!image->bytes || image->size < sizeof(Elf32_Ehdr) || memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
        return jitscope_error_set(error, -EINVAL, "its bytes are not an ELF file");
    if (image->size > IMAGE_LIMIT)
        return jitscope_error_set(error, -E2BIG, "it is larger than the limit of 1 GiB");
    if (!image->digest || !*image->digest)
        return jitscope_error_set(error, -EINVAL, "it has no digest");
    if ((image->section_count && !image->sections) || image->section_count > image->size / sizeof(Elf32_Shdr))
        return jitscope_error_set(error, -EINVAL, "it does not have %zu sections", image->section_count);
    for (size_t i = 0; i < image->section_count; i++) {
        const struct jitscope_image_section *section = &image->sections[i];
        bool in_file = section->type == SHT_NOBITS || (section->file_offset <= image->size &&
                                                       section->size <= image->size - section->file_offset);
        if (!section->name || !in_file || section->size > UINT64_MAX - section->address)
            return jitscope_error_set(error, -EINVAL, "section %zu has no name, or is out of range", i);
    }
    return 0;
}

static void *keep(struct jitscope_buffer *memory, const void *bytes, size_t size) {
    jitscope_buffer_bytes(memory, bytes, size);
    return size ? memory->data + memory->size - size : NULL;
}

static int copy_image(struct live_image *live, const struct jitscope_image *image) {
    size_t sections_size = image->section_count * sizeof *image->sections;
    size_t size = sections_size + image->size + jitscope_text_size(image->digest) +
                  jitscope_text_size(image->module) + jitscope_text_size(image->tier);
    for (size_t i = 0; i < image->section_count; i++)
        size += jitscope_text_size(image->sections[i].name);
    struct jitscope_buffer *memory = &live->memory;
    if (!jitscope_buffer_reserve(memory, size))
        return -ENOMEM;

    struct jitscope_image_section *sections = keep(memory, image->sections, sections_size);
    live->image = *image;
    live->image.sections = sections;
    live->image.bytes = keep(memory, image->bytes, image->size);
    live->image.digest = keep(memory, image->digest, jitscope_text_size(image->digest));
    live->image.module = keep(memory, image->module, jitscope_text_size(image->module));
    live->image.tier = keep(memory, image->tier, jitscope_text_size(image->tier));
    live->image.list_functions = NULL;
    live->image.context = NULL;
    for (size_t i = 0; i < image->section_count; i++)
        sections[i].name = keep(memory, sections[i].name, jitscope_text_size(sections[i].name));
    return 0;
}

static void free_image(struct jitscope_agent *agent, struct live_image *live) {
    for (size_t i = 0; i < live->functions.count; i++)
        jitscope_live_free(agent, live->functions.items[i]);
    free(live->functions.items);
    jitscope_buffer_free(&live->memory);
    free(live);
}

static bool needs_functions(const struct jitscope_agent *agent, const struct jitscope_image *image) {
    for (size_t i = 0; i < agent->subscribers.count; i++) {
        const struct jitscope_subscriber *subscriber = agent->subscribers.items[i];
        if (subscriber->listener.code_load && !jitscope_subscriber_takes_image(subscriber, image))
            return true;
    }
    return agent->options.flags & JITSCOPE_AGENT_KEEP_CODE;
}

static int copy_functions(struct jitscope_agent *agent, struct live_image *live,
                          const struct jitscope_image *image, struct jitscope_error *error) {
    const struct jitscope_code *given = NULL;
    size_t count = 0;
    int result = image->list_functions(image->context, &given, &count);
    if (result < 0)
        return jitscope_error_set(error, result, "its functions could not be listed: %s", strerror(-result));
    if (JITSCOPE_ARRAY_RESERVE(&live->functions, count) < 0)
        return -ENOMEM;
    struct jitscope_batch batch = {.module = image->module};
    for (; live->functions.count < count; live->functions.count++) {
        struct jitscope_code code;
        result = jitscope_code_prepare(agent, &batch, given, error, &code);
        if (result < 0)
            return result;
        if (!code.tier)
            code.tier = image->tier;
        result = jitscope_live_create(agent, &code, error, &live->functions.items[live->functions.count]);
        if (result < 0)
            return result;
        given = (const void *)((const char *)given + given->struct_size);
    }
    return 0;
}

static struct jitscope_event event_of(const struct live_image *live, uint64_t time) {
    return (struct jitscope_event){
        .struct_size = sizeof(struct jitscope_event), .id = live->id, .time = time, .image = &live->image};
}

static void tell_load(struct jitscope_agent *agent, const struct live_image *live,
                      struct jitscope_subscriber *subscriber, uint64_t time) {
    struct jitscope_event event = event_of(live, time);
    if (jitscope_subscriber_takes_image(subscriber, &live->image))
        jitscope_subscriber_tell(agent, subscriber, subscriber->listener.image_load, &event);
    else
        for (size_t i = 0; i < live->functions.count; i++)
            jitscope_live_replay(agent, live->functions.items[i], subscriber, time);
}

static void tell_unload(struct jitscope_agent *agent, const struct live_image *live,
                        struct jitscope_subscriber *subscriber, uint64_t time) {
    struct jitscope_event event = event_of(live, time);
    if (jitscope_subscriber_takes_image(subscriber, &live->image))
        jitscope_subscriber_tell(agent, subscriber, subscriber->listener.image_unload, &event);
    else
        for (size_t i = 0; i < live->functions.count; i++)
            jitscope_live_tell_unload(agent, live->functions.items[i], subscriber, time);
}

int jitscope_images_load(struct jitscope_agent *agent, const struct jitscope_image *given,
                         struct jitscope_error *error) {
    struct jitscope_image image;
    int result = jitscope_sized_copy(&image, sizeof image, given, error);
    if (result == 0)
        result = check(&image, error);
    if (result < 0 || jitscope_agent_is_idle(agent))
        return result;
    if (jitscope_table_get(&agent->images, image.key))
        return jitscope_error_set(error, -EEXIST, "its key is that of one that is still loaded");
    if (!image.module)
        image.module = agent->options.module;

    struct live_image *live = calloc(1, sizeof *live);
    if (!live)
        return -ENOMEM;
    live->id = jitscope_process_new_id();
    live->time = jitscope_clock_now();
    result = copy_image(live, &image);
    if (result == 0 && image.list_functions && needs_functions(agent, &live->image))
        result = copy_functions(agent, live, &image, error);
    if (result == 0)
        result = jitscope_table_put(&agent->images, image.key, (uintptr_t)live);
    if (result < 0) {
        free_image(agent, live);
        return result;
    }
    for (size_t i = 0; i < agent->subscribers.count; i++)
        tell_load(agent, live, agent->subscribers.items[i], live->time);
    return 0;
}

static void unload(struct jitscope_agent *agent, struct live_image *live) {
    uint64_t now = jitscope_clock_now();
    for (size_t i = 0; i < agent->subscribers.count; i++)
        tell_unload(agent, live, agent->subscribers.items[i], now);
    free_image(agent, live);
}

int jitscope_images_unload(struct jitscope_agent *agent, uint64_t key) {
    struct live_image *live = (void *)(uintptr_t)jitscope_table_remove(&agent->images, key);
    if (live)
        unload(agent, live);
    return live || jitscope_agent_is_idle(agent) ? 0 : -ENOENT;
}

void jitscope_images_replay(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                            uint64_t time) {
    for (size_t i = 0; i < agent->images.capacity; i++) {
        const struct live_image *live = (void *)(uintptr_t)agent->images.entries[i].value;
        if (live)
            tell_load(agent, live, subscriber, time ? time : live->time);
    }
}

void jitscope_images_unload_all(struct jitscope_agent *agent) {
    for (size_t i = 0; i < agent->images.capacity; i++)
        if (agent->images.entries[i].value)
            unload(agent, (void *)(uintptr_t)agent->images.entries[i].value);
    jitscope_table_free(&agent->images);
}
