#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#include "base/clock.h"
#include "object/image_parts.h"
#include "object/relocation.h"

/* Questions come in bursts, and a system call for each would cost more than most answers. */
#define CHECK_INTERVAL (200 * JITSCOPE_MICROSECOND)

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static struct jitscope_elf *create(int fd) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct jitscope_elf *image = calloc(1, sizeof *image);
    if (image)
        image->fd = fd;
    errno = 0; /* libelf tells no other way that it ran out of memory */
    return image;
}

void jitscope_elf_close(struct jitscope_elf *image) {
    if (!image)
        return;
    jitscope_description_free(&image->description);
    dwarf_cfi_end(image->frame_rules);
    jitscope_frame_entries_free(&image->frame_entries);
    jitscope_units_free(&image->units);
    jitscope_symbols_free(&image->symbols);
    jitscope_debug_file_close(&image->debug_file);
    jitscope_layout_deinit(&image->layout);
    if (image->fd >= 0)
        close(image->fd);
    free(image->copy);
    free(image->path);
    free(image);
}

static int finish_opening(struct jitscope_elf *image, int result, struct jitscope_error *error,
                          struct jitscope_elf **image_out) {
    if (result == 0) {
        *image_out = image;
        return 0;
    }
    jitscope_elf_close(image);
    return jitscope_error_set(error, result, "%s",
                              result == -ENOEXEC ? "not an ELF file" : strerror(-result));
}

int jitscope_elf_open_file(int fd, const char *path, struct jitscope_error *error,
                           struct jitscope_elf **image_out) {
    struct jitscope_elf *image = create(fd);
    int result = -ENOMEM;
    if (!image)
        close(fd);
    else if (fstat(fd, &image->status) < 0)
        result = -errno;
    else if ((image->path = strdup(path)))
        result = jitscope_layout_init(&image->layout, elf_begin(fd, ELF_C_READ_MMAP, NULL),
                                      JITSCOPE_LAYOUT_BY_SEGMENTS);
    result = finish_opening(image, result, error, image_out);
    return result < 0 ? jitscope_error_prefix(error, result, path) : 0;
}

int jitscope_elf_open_memory(const void *bytes, size_t size, struct jitscope_error *error,
                             struct jitscope_elf **image_out) {
    struct jitscope_elf *image = create(-1);
    int result = -ENOMEM;
    if (image && (image->copy = malloc(size + 1))) {
        Elf *elf = elf_memory(memcpy(image->copy, bytes, size), size);
        result = jitscope_layout_init(&image->layout, elf, JITSCOPE_LAYOUT_BY_SEGMENTS);
    }
    return finish_opening(image, result, error, image_out);
}

int jitscope_elf_open_object(void *bytes, size_t size, const struct jitscope_placement *placement,
                             struct jitscope_error *error, struct jitscope_elf **image_out) {
    struct jitscope_elf *image = create(-1);
    if (!image) {
        free(bytes);
        return finish_opening(image, -ENOMEM, error, image_out);
    }
    image->copy = bytes;
    image->bias = placement->bias;
    if (placement->relocatable)
        jitscope_relocation_place(bytes, placement);
    int result = jitscope_layout_init(&image->layout, elf_memory(bytes, size), JITSCOPE_LAYOUT_BY_SECTIONS);
    return finish_opening(image, result, error, image_out);
}

size_t jitscope_elf_build_id(struct jitscope_elf *image, const void **bytes_out) {
    ssize_t size = dwelf_elf_gnu_build_id(image->layout.elf, bytes_out);
    return size > 0 ? (size_t)size : 0;
}

bool jitscope_elf_address_of_offset(struct jitscope_elf *image, uint64_t file_offset, uint64_t *address_out) {
    for (size_t i = 0; i < image->layout.areas.count; i++) {
        const struct jitscope_code_area *area = &image->layout.areas.items[i];
        if (file_offset - area->file_offset < area->span.size) {
            *address_out = area->span.start + (file_offset - area->file_offset) + image->bias;
            return true;
        }
    }
    return false;
}

/* A file that was written over describes other code, and reading past its new end would be fatal. */
static bool has_changed(struct jitscope_elf *image) {
    uint64_t time = image->fd < 0 || image->changed ? 0 : jitscope_clock_now();
    if (time <= image->next_check)
        return image->changed;
    struct stat now;
    image->next_check = time + CHECK_INTERVAL;
    image->changed =
        fstat(image->fd, &now) < 0 || now.st_size != image->status.st_size ||
        jitscope_clock_nanoseconds(now.st_mtim) != jitscope_clock_nanoseconds(image->status.st_mtim);
    return image->changed;
}

size_t jitscope_elf_read_code(struct jitscope_elf *image, uint64_t address, uint8_t *bytes, size_t size) {
    struct jitscope_interval span = {address - image->bias, 1};
    const struct jitscope_code_area *area = jitscope_layout_area(&image->layout, span);
    if (!area || !area->in_file || has_changed(image))
        return 0;
    span.size = JITSCOPE_MIN(size, jitscope_interval_end(area->span) - span.start);
    memcpy(bytes, image->layout.bytes + area->file_offset + (span.start - area->span.start), span.size);
    return span.size;
}

static bool has_dwarf(Elf *elf) {
    GElf_Shdr header;
    return jitscope_section_named(elf, ".debug_info", &header) ||
           jitscope_section_named(elf, ".zdebug_info", &header);
}

static int load_symbols(struct jitscope_elf *image) {
    Elf *elf = image->layout.elf;
    if (!has_dwarf(elf) && !image->debug_file.elf && image->layout.header.e_type != ET_REL)
        image->debug_file = jitscope_debug_file_find(elf, image->path);
    GElf_Shdr header;
    if (jitscope_section_of_type(image->debug_file.elf, SHT_SYMTAB, &header))
        elf = image->debug_file.elf;
    return jitscope_symbols_load(&image->symbols, &image->layout, elf);
}

static int load_units(struct jitscope_elf *image) {
    Elf *elf = image->debug_file.elf ? image->debug_file.elf : image->layout.elf;
    bool from_file = image->fd >= 0 || image->debug_file.elf;
    GElf_Shdr header;
    /* An image that a program handed over does not get to name files for us to open. */
    if (!has_dwarf(elf) || (!from_file && jitscope_section_named(elf, ".gnu_debugaltlink", &header)))
        return 0;
    if (!jitscope_relocation_apply(&image->layout, ".debug_"))
        return 0;
    image->units = (struct jitscope_units){.dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL),
                                           .layout = &image->layout,
                                           .symbols = &image->symbols,
                                           .may_open_files = from_file};
    if (!image->units.dwarf || !jitscope_debug_file_has_supplement(image->units.dwarf))
        return 0;
    if (image->on_no_memory)
        dwarf_new_oom_handler(image->units.dwarf, image->on_no_memory);
    int result = jitscope_units_load(&image->units);
    if (result < 0)
        jitscope_units_free(&image->units);
    return result;
}

static int load_frame_entries(struct jitscope_elf *image) {
    if (!jitscope_relocation_apply(&image->layout, ".eh_frame"))
        return 0;
    return jitscope_frame_entries_load(&image->frame_entries, &image->layout, image->bias);
}

int jitscope_elf_need(struct jitscope_elf *image, unsigned parts) {
    static const struct {
        enum jitscope_elf_part part;
        int (*load)(struct jitscope_elf *image);
    } loaders[] = {
        {JITSCOPE_ELF_SYMBOLS, load_symbols},
        {JITSCOPE_ELF_UNITS, load_units},
        {JITSCOPE_ELF_FRAME_ENTRIES, load_frame_entries},
    };
    if (has_changed(image))
        return -ENOENT;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(loaders); i++) {
        if (!(parts & loaders[i].part & ~image->loaded_parts))
            continue;
        int result = loaders[i].load(image);
        if (result < 0)
            return result;
        image->loaded_parts |= loaders[i].part;
    }
    return 0;
}
