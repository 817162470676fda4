#include "pgo/profile/correlation_load.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "format/pgo/profrecord.h"
#include "object/compression.h"
#include "object/split_unit.h"

enum { LLVM_ANNOTATION_TAG = 0x6000, MAX_SCOPE_DEPTH = 256 };

struct annotations {
    const char *name;
    uint64_t hash, counter_count;
    bool has_hash;
};

static void copy_section(Elf_Scn *section, struct jitscope_buffer *target) {
    Elf_Data *data = elf_rawdata(section, NULL);
    if (data && data->d_buf)
        jitscope_buffer_bytes(target, data->d_buf, data->d_size);
}

static void read_sections(Elf *elf, struct jitscope_correlation *correlation) {
    size_t names_index;
    if (elf_getshdrstrndx(elf, &names_index) < 0)
        return;
    bool wanted = correlation->source == JITSCOPE_CORRELATE_SECTIONS;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names_index, header.sh_name) : NULL;
        if (!name)
            continue;
        if (strcmp(name, "__llvm_prf_cnts") == 0) {
            correlation->counters_address = header.sh_addr;
            correlation->counters_size = header.sh_size;
        } else if (strcmp(name, "__llvm_prf_bits") == 0) {
            correlation->bitmap_address = header.sh_addr;
        } else if (wanted && strcmp(name, "__llvm_covdata") == 0) {
            copy_section(section, &correlation->records);
        } else if (wanted && strcmp(name, "__llvm_covnames") == 0) {
            copy_section(section, &correlation->names);
        }
    }
}

static struct annotations read_annotations(Dwarf_Die *variable) {
    struct annotations found = {0};
    Dwarf_Die child;
    for (int end = dwarf_child(variable, &child); !end; end = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute storage, *value = dwarf_attr(&child, DW_AT_const_value, &storage);
        const char *key = dwarf_diename(&child);
        if (dwarf_tag(&child) != LLVM_ANNOTATION_TAG || !key || !value)
            continue;
        if (strcmp(key, "Function Name") == 0)
            found.name = dwarf_formstring(value);
        else if (strcmp(key, "CFG Hash") == 0)
            found.has_hash = dwarf_formudata(value, &found.hash) == 0;
        else if (strcmp(key, "Num Counters") == 0)
            dwarf_formudata(value, &found.counter_count);
    }
    return found;
}

/* Returns 0 if the variable has no fixed address. */
static uint64_t address_of(Dwarf_Die *variable) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Addr address;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) || count != 1)
        return 0;
    if (operations->atom == DW_OP_addr)
        return operations->number;
    if (dwarf_getlocation_attr(&location, operations, &indexed) || dwarf_formaddr(&indexed, &address))
        return 0;
    return address;
}

static const char *keep_text(struct jitscope_correlation *correlation, const char *text) {
    const char *kept = text ? jitscope_strings_intern(&correlation->described_texts, text) : NULL;
    correlation->names.failed |= text && !kept;
    return kept;
}

/* As LLVM shows it: without the folder in which it was compiled. dwarf_decl_file takes file 0, which is the
 * unit's own in DWARF 5, to mean none, and aborts in a split unit. */
static const char *declared_file(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    if (index == 0)
        return dwarf_diename(&unit);
    Dwarf_Files *files;
    const char *path =
        dwarf_getsrcfiles(&unit, &files, NULL) == 0 ? dwarf_filesrc(files, index, NULL, NULL) : NULL;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_comp_dir, &attribute));
    bool is_inside = path && folder && jitscope_text_starts_with(path, folder) && path[strlen(folder)] == '/';
    return is_inside ? path + strlen(folder) + 1 : path;
}

static void describe(Dwarf_Die *function, const struct annotations *found, uint64_t address,
                     struct jitscope_correlation *correlation) {
    struct jitscope_described_counters *counters = JITSCOPE_ARRAY_PUSH(&correlation->described);
    correlation->names.failed |= !counters;
    if (!counters)
        return;
    Dwarf_Attribute storage;
    const char *linkage_name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &storage));
    *counters = (struct jitscope_described_counters){
        .name = keep_text(correlation, found->name),
        .linkage_name = keep_text(correlation, linkage_name ? linkage_name : dwarf_diename(function)),
        .file = keep_text(correlation, declared_file(function)),
        .hash = found->hash,
        .offset = address - correlation->counters_address,
        .count = found->counter_count,
    };
    dwarf_decl_line(function, &counters->line);
}

static void add_variable(Dwarf_Die *variable, Dwarf_Die *function, struct jitscope_correlation *correlation) {
    const char *name = dwarf_diename(variable);
    if (!name || !jitscope_text_starts_with(name, "__profc_"))
        return;
    struct annotations found = read_annotations(variable);
    uint64_t address = address_of(variable);
    if (!found.name || !found.has_hash || !found.counter_count)
        return;
    struct jitscope_profraw_record_layout layout =
        jitscope_profraw_record_layout(JITSCOPE_CORRELATION_RECORD_VERSION, sizeof address);
    struct jitscope_buffer *records = &correlation->records;
    size_t start = records->size;
    uint32_t counter_count = found.counter_count;
    jitscope_buffer_u64(records, jitscope_profile_name_hash(found.name));
    jitscope_buffer_u64(records, found.hash);
    jitscope_buffer_zeros(records, layout.size - layout.counters);
    jitscope_buffer_patch(records, start + layout.counters, &address, sizeof address);
    jitscope_buffer_patch(records, start + layout.counter_count, &counter_count, sizeof counter_count);
    jitscope_profnames_write(&correlation->names, found.name, strlen(found.name));
    if (correlation->is_described)
        describe(function, &found, address, correlation);
}

static void search_scope(Dwarf_Die *scope, unsigned depth, struct jitscope_correlation *correlation) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_variable)
            add_variable(&child, scope, correlation);
        else if (depth < MAX_SCOPE_DEPTH)
            search_scope(&child, depth + 1, correlation);
    }
}

static void search_unit(Dwarf_Die entry, struct jitscope_split_files *files,
                        struct jitscope_correlation *correlation) {
    struct jitscope_split_unit split = {0};
    Dwarf_Die root = entry;
    if (jitscope_split_unit_is_skeleton(&entry) && !jitscope_split_unit_join(&split, files, &entry, &root))
        correlation->missing_split_units++;
    else
        search_scope(&root, 0, correlation);
    jitscope_split_unit_free(&split);
}

static void read_debug_info(Elf *elf, struct jitscope_arena *unpacked,
                            struct jitscope_correlation *correlation) {
    Dwarf *dwarf =
        jitscope_compression_unpack_zstd(elf, unpacked) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    char *path = realpath(correlation->path, NULL);
    struct jitscope_split_files files = {.binary_path = path};
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL; dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL);)
        search_unit(entry, &files, correlation);
    jitscope_split_files_free(&files);
    free(path);
    dwarf_end(dwarf);
}

static int read_binary(Elf *elf, struct jitscope_arena *unpacked, struct jitscope_correlation *correlation,
                       struct jitscope_error *error) {
    if (elf_kind(elf) != ELF_K_ELF)
        return jitscope_error_set(error, -ENODATA, "%s is not an ELF file; name the program that was run",
                                  correlation->path);
    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
    if (id_size > 0)
        jitscope_buffer_bytes(&correlation->build_id, id, id_size);
    read_sections(elf, correlation);
    bool from_debug_info = correlation->source == JITSCOPE_CORRELATE_DEBUG_INFO;
    if (from_debug_info)
        read_debug_info(elf, unpacked, correlation);
    if (correlation->build_id.failed || correlation->records.failed || correlation->names.failed)
        return jitscope_error_set(error, -ENOMEM, "out of memory");
    if (!correlation->records.size && correlation->missing_split_units)
        return jitscope_error_set(error, -ENODATA,
                                  "%s describes its counters in .dwo or .dwp files that are missing",
                                  correlation->path);
    if (!correlation->records.size || !correlation->names.size)
        return jitscope_error_set(
            error, -ENODATA,
            "%s: unable to correlate profile: could not find any profile data metadata in correlated file: "
            "it describes no counters; it must be built with %s and not be stripped",
            correlation->path,
            from_debug_info ? "-g -mllvm -profile-correlate=debug-info" : "-mllvm -profile-correlate=binary");
    return 0;
}

static int load(struct jitscope_correlation correlation, struct jitscope_error *error,
                struct jitscope_correlation *correlation_out) {
    const char *path = correlation.path;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return jitscope_error_set(error, -errno, "cannot read %s: %s", path, strerror(errno));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    struct jitscope_arena unpacked = {0};
    int result = read_binary(elf, &unpacked, &correlation, error);
    elf_end(elf);
    jitscope_arena_free(&unpacked);
    close(fd);
    if (result < 0)
        jitscope_correlation_free(&correlation);
    else
        *correlation_out = correlation;
    return result;
}

int jitscope_correlation_load(const char *path, enum jitscope_correlation_source source,
                              struct jitscope_error *error, struct jitscope_correlation *correlation_out) {
    return load((struct jitscope_correlation){.path = path, .source = source}, error, correlation_out);
}

int jitscope_correlation_describe(const char *path, struct jitscope_error *error,
                                  struct jitscope_correlation *correlation_out) {
    return load((struct jitscope_correlation){.path = path,
                                              .source = JITSCOPE_CORRELATE_DEBUG_INFO,
                                              .is_described = true},
                error, correlation_out);
}

void jitscope_correlation_free(struct jitscope_correlation *correlation) {
    jitscope_buffer_free(&correlation->build_id);
    jitscope_buffer_free(&correlation->records);
    jitscope_buffer_free(&correlation->names);
    free(correlation->described.items);
    jitscope_strings_free(&correlation->described_texts);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(correlation->linked_records); i++)
        jitscope_buffer_free(&correlation->linked_records[i]);
}
