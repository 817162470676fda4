#include "format/profiler/perf/features.h"

#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "base/array.h"

enum feature {
    TRACEPOINTS = 1,
    BUILD_IDS = 2,
    KERNEL_RELEASE = 4,
    MACHINE = 6,
    COMMAND_LINE = 11,
    EVENT_NAMES = 12,
    FOLDER = 24,
    CLOCKS = 29
};

enum { BUILD_ID_HAS_SIZE = 1 << 15 };

void jitscope_perf_features_free(struct jitscope_perf_features *features) {
    free(features->event_names.items);
    jitscope_table_free(&features->tracepoint_names);
    jitscope_table_free(&features->build_ids);
    jitscope_strings_free(&features->texts);
    jitscope_arena_free(&features->arena);
}

const char *jitscope_perf_features_keep(struct jitscope_perf_features *features, const char *text) {
    const char *kept = jitscope_strings_intern(&features->texts, text);
    features->lacked_memory |= !kept;
    return kept ? kept : "";
}

static void put(struct jitscope_perf_features *features, struct jitscope_table *table, uint64_t key,
                const void *value) {
    features->lacked_memory |= !value || jitscope_table_put(table, key, (uintptr_t)value) < 0;
}

static const char *read_text(struct jitscope_reader *section) {
    struct jitscope_reader text = jitscope_reader_slice(section, jitscope_reader_u32(section));
    return jitscope_reader_string(&text);
}

static void read_command(struct jitscope_perf_features *features, struct jitscope_reader *section) {
    struct jitscope_buffer line = {0};
    bool is_perf_option = true;
    for (uint32_t left = jitscope_reader_u32(section); left > 0 && !section->failed; left--) {
        const char *word = read_text(section);
        if (is_perf_option && strcmp(word, "--") == 0) {
            is_perf_option = false;
            jitscope_buffer_clear(&line);
        } else {
            jitscope_buffer_printf(&line, "%s%s", line.size ? " " : "", word);
        }
    }
    features->lacked_memory |= line.failed;
    if (line.size && !line.failed)
        features->command = jitscope_perf_features_keep(features, (const char *)line.data);
    jitscope_buffer_free(&line);
}

static void read_event_names(struct jitscope_perf_features *features, struct jitscope_reader *section) {
    uint32_t count = jitscope_reader_u32(section), attributes_size = jitscope_reader_u32(section);
    features->event_names.count = 0;
    for (; count > 0 && jitscope_reader_bytes(section, attributes_size); count--) {
        uint64_t id_count = jitscope_reader_u32(section);
        const char **name = JITSCOPE_ARRAY_PUSH(&features->event_names);
        features->lacked_memory |= !name;
        if (!name)
            return;
        *name = jitscope_perf_features_keep(features, read_text(section));
        jitscope_reader_bytes(section, id_count * sizeof(uint64_t));
    }
}

/* Each is a text that starts "name: NAME\nID: NUMBER". */
static void read_formats(struct jitscope_perf_features *features, const char *system,
                         struct jitscope_reader *data) {
    for (uint32_t left = jitscope_reader_u32(data); left > 0 && !data->failed; left--) {
        struct jitscope_reader format = jitscope_reader_slice(data, jitscope_reader_u64(data));
        char start[2 * NAME_MAX] = "", whole[NAME_MAX + 1 + sizeof start];
        jitscope_reader_copy(&format, start, JITSCOPE_MIN(format.size, sizeof start - 1));
        const char *name = strchr(start, ' '), *id = strstr(start, "\nID: ");
        if (!name || !id || name > id)
            continue;
        snprintf(whole, sizeof whole, "%.*s:%.*s", NAME_MAX, system, (int)(id - name - 1), name + 1);
        put(features, &features->tracepoint_names, strtoull(strchr(id, ' '), NULL, 10),
            jitscope_perf_features_keep(features, whole));
    }
}

/* The layout is that of trace-cmd.dat.v6(5). */
void jitscope_perf_features_read_tracepoints(struct jitscope_perf_features *features,
                                             struct jitscope_reader data) {
    jitscope_reader_string(&data); /* a magic number, and the version */
    jitscope_reader_u16(&data);    /* the byte order, and the size of a long */
    jitscope_reader_u32(&data);    /* the size of a page */
    for (int header = 0; header < 2; header++) {
        jitscope_reader_string(&data);
        jitscope_reader_bytes(&data, jitscope_reader_u64(&data));
    }
    read_formats(features, "ftrace", &data);
    for (uint32_t left = jitscope_reader_u32(&data); left > 0 && !data.failed; left--)
        read_formats(features, jitscope_reader_string(&data), &data);
}

void jitscope_perf_features_read_build_ids(struct jitscope_perf_features *features,
                                           struct jitscope_reader records) {
    while (jitscope_reader_left(&records) > 0) {
        struct perf_event_header header;
        jitscope_reader_copy(&records, &header, sizeof header);
        struct jitscope_reader body = jitscope_reader_slice(&records, header.size - sizeof header);
        struct jitscope_perf_build_id id;
        jitscope_reader_u32(&body); /* the pid of a virtual machine */
        jitscope_reader_copy(&body, id.bytes, sizeof id.bytes);
        uint8_t size = (uint8_t)jitscope_reader_u32(&body);
        id.size = header.misc & BUILD_ID_HAS_SIZE ? JITSCOPE_MIN(size, sizeof id.bytes) : sizeof id.bytes;
        const char *path = jitscope_reader_string(&body);
        if (body.failed)
            return;
        if ((header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
            strstr(path, "vmlinux"))
            features->kernel_is_vmlinux = true;
        put(features, &features->build_ids, (uintptr_t)jitscope_perf_features_keep(features, path),
            jitscope_arena_copy(&features->arena, &id, sizeof id));
    }
}

struct jitscope_perf_build_id jitscope_perf_features_build_id(const struct jitscope_perf_features *features,
                                                              const char *path) {
    uint32_t number = jitscope_strings_find(&features->texts, path, strlen(path));
    const struct jitscope_perf_build_id *id =
        number ? jitscope_table_get_pointer(&features->build_ids,
                                            (uintptr_t)jitscope_strings_text(&features->texts, number))
               : NULL;
    return id ? *id : (struct jitscope_perf_build_id){0};
}

void jitscope_perf_features_read(struct jitscope_perf_features *features, uint64_t number,
                                 struct jitscope_reader section) {
    if (section.failed)
        return;
    switch (number) {
    case TRACEPOINTS:
        jitscope_perf_features_read_tracepoints(features, section);
        break;
    case BUILD_IDS:
        jitscope_perf_features_read_build_ids(features, section);
        break;
    case KERNEL_RELEASE:
        features->kernel_release = jitscope_perf_features_keep(features, read_text(&section));
        break;
    case MACHINE:
        features->machine = jitscope_perf_features_keep(features, read_text(&section));
        break;
    case COMMAND_LINE:
        read_command(features, &section);
        break;
    case EVENT_NAMES:
        read_event_names(features, &section);
        break;
    case FOLDER:
        features->is_part_of_folder = true;
        break;
    case CLOCKS:
        jitscope_reader_u64(&section); /* a version, and which clock it is */
        features->wall_time = jitscope_reader_u64(&section);
        features->clock_time = jitscope_reader_u64(&section);
        break;
    default:
        break;
    }
}
