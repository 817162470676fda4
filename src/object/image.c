#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#include "base/clock.h"
#include "object/dynamic_sections.h"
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
    jitscope_units_free(&image->units);
    jitscope_symbols_free(&image->symbols);
    dwarf_end(image->supplement);
    elf_end(image->mini_debug_info);
    jitscope_split_files_free(&image->split_files);
    jitscope_debug_file_close(&image->supplement_file);
    jitscope_debug_file_close(&image->debug_file);
    jitscope_arena_free(&image->unpacked);
    jitscope_large_dwarf_free(&image->large);
    dwarf_cfi_end(image->frame_rules);
    jitscope_hash_index_free(&image->exported_names.numbers);
    jitscope_hash_index_free(&image->all_names.numbers);
    jitscope_plt_free(&image->plt);
    jitscope_frame_entries_free(&image->frame_entries);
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

/* Takes over the buffer. */
static int init_with_made_sections(struct jitscope_elf *image, struct jitscope_buffer *file,
                                   uint64_t load_bias) {
    bool is_elf = jitscope_dynamic_sections_add(file, load_bias);
    image->copy = file->data;
    if (file->failed || !is_elf)
        return file->failed ? -ENOMEM : -ENOEXEC;
    int result = jitscope_layout_init(&image->layout, elf_memory((char *)file->data, file->size),
                                      JITSCOPE_LAYOUT_BY_SEGMENTS);
    image->layout.has_made_sections = true;
    return result;
}

static int init_from_file(struct jitscope_elf *image) {
    struct jitscope_layout *layout = &image->layout;
    int result = jitscope_layout_init(layout, elf_begin(image->fd, ELF_C_READ_MMAP, NULL),
                                      JITSCOPE_LAYOUT_BY_SEGMENTS);
    if (result < 0 || elf_nextscn(layout->elf, NULL) || layout->header.e_ident[EI_CLASS] != ELFCLASS64)
        return result;
    struct jitscope_buffer file = {0};
    jitscope_buffer_bytes(&file, layout->bytes, layout->size);
    jitscope_layout_deinit(layout);
    *layout = (struct jitscope_layout){0};
    return init_with_made_sections(image, &file, 0);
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
        result = init_from_file(image);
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

int jitscope_elf_open_loaded(struct jitscope_buffer *segments, uint64_t load_bias,
                             struct jitscope_elf **image_out) {
    struct jitscope_elf *image = create(-1);
    if (!image) {
        jitscope_buffer_free(segments);
        return -ENOMEM;
    }
    return finish_opening(image, init_with_made_sections(image, segments, load_bias), NULL, image_out);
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

int jitscope_elf_open_companion(const struct jitscope_elf *original, struct jitscope_elf **image_out) {
    struct jitscope_elf *image = create(-1);
    int result = -ENOMEM;
    if (image && (!original->path || (image->path = strdup(original->path)))) {
        image->status = original->status;
        image->shuns_debug_data = true;
        Elf *elf = jitscope_elf_was_overwritten(original)
                       ? NULL
                       : elf_memory((char *)original->layout.bytes, original->layout.size);
        result = jitscope_layout_init(&image->layout, elf, JITSCOPE_LAYOUT_BY_SEGMENTS);
        image->layout.has_made_sections = original->layout.has_made_sections;
    }
    return finish_opening(image, result, NULL, image_out);
}

void jitscope_elf_close_descriptor(struct jitscope_elf *image) {
    elf_cntl(image->layout.elf, ELF_C_FDDONE);
    if (image->fd >= 0)
        close(image->fd);
    image->fd = -1;
}

void jitscope_elf_set_measure(struct jitscope_elf *image, jitscope_code_measure *measure) {
    image->measure = measure;
}

unsigned jitscope_elf_shortfalls(const struct jitscope_elf *image) {
    return image->shortfalls | (image->units.lacks_split_unit ? JITSCOPE_ELF_NO_SPLIT_UNIT : 0);
}

uint16_t jitscope_elf_machine(const struct jitscope_elf *image) {
    return image->layout.header.e_machine;
}

bool jitscope_elf_is_program(const struct jitscope_elf *image) {
    return image->layout.header.e_type == ET_EXEC || image->layout.has_interpreter;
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

bool jitscope_elf_offset_at_distance(const struct jitscope_elf *image, uint64_t distance,
                                     uint64_t *file_offset_out) {
    uint64_t address = image->layout.base + distance, page_size = (uint64_t)getpagesize();
    for (size_t i = 0; i < image->layout.areas.count; i++) {
        const struct jitscope_code_area *area = &image->layout.areas.items[i];
        if (address >= area->span.start - area->span.start % page_size &&
            address < jitscope_interval_end(area->span)) {
            *file_offset_out = area->file_offset + (address - area->span.start);
            return true;
        }
    }
    return false;
}

bool jitscope_elf_was_overwritten(const struct jitscope_elf *image) {
    const struct stat *then = &image->status;
    struct stat now;
    if (!image->path || (image->fd >= 0 ? fstat(image->fd, &now) : stat(image->path, &now)) < 0 ||
        now.st_dev != then->st_dev || now.st_ino != then->st_ino)
        return false;
    return now.st_size != then->st_size ||
           jitscope_clock_nanoseconds(now.st_mtim) != jitscope_clock_nanoseconds(then->st_mtim);
}

bool jitscope_elf_has_changed(struct jitscope_elf *image) {
    uint64_t time = image->path ? jitscope_clock_now() : 0;
    if (time > image->next_check) {
        image->next_check = time + CHECK_INTERVAL;
        if (jitscope_elf_was_overwritten(image))
            image->shortfalls |= JITSCOPE_ELF_OVERWRITTEN;
    }
    return image->shortfalls & JITSCOPE_ELF_OVERWRITTEN;
}

size_t jitscope_elf_read_code(struct jitscope_elf *image, uint64_t address, uint8_t *bytes, size_t size) {
    struct jitscope_interval span = {address - image->bias, 1};
    const struct jitscope_code_area *area = jitscope_layout_area(&image->layout, span);
    if (!area || !area->in_file || jitscope_elf_has_changed(image))
        return 0;
    span.size = JITSCOPE_MIN(size, jitscope_interval_end(area->span) - span.start);
    memcpy(bytes, image->layout.bytes + area->file_offset + (span.start - area->span.start), span.size);
    return span.size;
}
