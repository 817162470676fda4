/* usage: object_describe FILE [SECTION=ADDRESS...]
 *
 * For each hex address on standard input, prints a line of JSON: null, or the function's ranges and its
 * frames from the innermost, once by name, file and line and once by symbol, column and discriminator. With
 * sections, the file is opened as an object that a JIT loaded there.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/must.h"
#include "format/profiler/code.h"
#include "format/profiler/code_check.h"
#include "object/image.h"
#include "object/placement.h"

static int open_object(int fd, char **places, size_t count, struct jitscope_error *error,
                       struct jitscope_elf **image_out) {
    struct jitscope_buffer file = {0};
    jitscope_must_succeed(jitscope_file_read_all(fd, &file));
    struct jitscope_section *sections = jitscope_must_allocate(count, sizeof *sections);
    for (size_t i = 0; i < count; i++) {
        sections[i].name = strsep(&places[i], "=");
        sections[i].address = strtoull(places[i], NULL, 0);
    }
    struct jitscope_object object = {
        .bytes = file.data, .size = file.size, .sections = sections, .section_count = count};
    struct jitscope_placement placement;
    int result = jitscope_placement_init(&placement, &object, error);
    if (result == 0)
        result = jitscope_elf_open_object(file.data, file.size, &placement, error, image_out);
    else
        jitscope_buffer_free(&file);
    jitscope_placement_deinit(&placement);
    free(sections);
    return result;
}

static void print_frame(const char *name, const char *file, uint32_t line, const char *after) {
    printf("[\"%s\", \"%s\", %u]%s", name ? name : "", file && line ? file : "", line, after);
}

static void print_blocks(const struct jitscope_code *code, const struct jitscope_compiler_info *info,
                         uint32_t offset) {
    const struct jitscope_line *row = jitscope_code_line_at(code, offset);
    uint32_t column = row ? row->column : 0, discriminator = 0;
    for (size_t i = 0; i < info->row_count && info->rows[i].offset <= offset; i++)
        discriminator = info->rows[i].discriminator;
    printf("\"blocks\": [");
    for (uint32_t number = row ? row->inline_call : 0; number;) {
        const struct jitscope_inline_call *call = &code->inline_calls[number - 1];
        struct jitscope_call_info more =
            info->calls ? info->calls[number - 1] : (struct jitscope_call_info){0};
        printf("[\"%s\", %u, %u], ", more.linkage_name ? more.linkage_name : "", column, discriminator);
        column = call->call_column;
        discriminator = more.discriminator;
        number = call->parent;
    }
    printf("[\"%s\", %u, %u]], ", info->linkage_name ? info->linkage_name : "", column, discriminator);
}

static void print_function(const struct jitscope_code *code, const struct jitscope_compiler_info *info,
                           uint64_t address) {
    printf("{\"ranges\": [");
    for (size_t i = 0; i < code->range_count; i++)
        printf("%s[%" PRIu64 ", %" PRIu64 "]", i ? ", " : "", code->ranges[i].address, code->ranges[i].size);
    printf("], \"file\": \"%s\", \"line\": %u, ", code->file ? code->file : "", code->line);

    uint32_t offset = 0;
    jitscope_code_offset_of(code, address, &offset);
    print_blocks(code, info, offset);
    printf("\"frames\": [");
    const struct jitscope_line *row = jitscope_code_line_at(code, offset);
    const char *file = row ? row->file : NULL;
    uint32_t line = row ? row->line : 0;
    for (uint32_t number = row ? row->inline_call : 0; number;) {
        const struct jitscope_inline_call *call = &code->inline_calls[number - 1];
        print_frame(call->name, file, line, ", ");
        file = call->call_file;
        line = call->call_line;
        number = call->parent;
    }
    print_frame(code->name, file, line, "]}\n");
}

int main(int argc, char **argv) {
    struct jitscope_error error;
    struct jitscope_elf *image = NULL;
    int fd = open(argv[1], O_RDONLY);
    int result = argc > 2 ? open_object(fd, argv + 2, argc - 2, &error, &image)
                          : jitscope_elf_open_file(fd, argv[1], &error, &image);
    for (char line[64]; result == 0 && fgets(line, sizeof line, stdin);) {
        uint64_t address = strtoull(line, NULL, 16);
        const struct jitscope_code *code;
        if (jitscope_elf_describe(image, address, &code) < 0)
            puts("null");
        else if (!code->name || (result = jitscope_code_check(code, &error)) == 0)
            print_function(code, jitscope_elf_compiler_info(image), address);
    }
    jitscope_elf_close(image);
    if (result < 0)
        fprintf(stderr, "%s\n", error.message);
    return result < 0;
}
