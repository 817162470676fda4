#include "profiler/report/listing.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/must.h"
#include "format/profiler/code.h"
#include "profiler/report/code_layout.h"
#include "profiler/report/redaction.h"

enum { BYTES_IN_A_ROW = 8 };

/* A place where the samples show an instruction to start. */
struct boundary {
    uint32_t compilation;
    uint32_t offset;
    uint8_t flag;
};

struct jitscope_disassembler {
    const struct jitscope_recording *recording;
    const struct jitscope_arch *arch; /* NULL if it is not known */
    bool att_syntax;
    JITSCOPE_ARRAY(struct boundary) boundaries; /* by compilation */

    /* JIT compilations by entry point, as chains of numbers from 1. */
    struct jitscope_table latest_at;
    uint32_t *earlier_at;

    /* By compilation and a call's last byte: the first function that samples show it calling, counted from 1,
       with OTHER_CALLEES if they show more. */
    struct jitscope_table sampled_callees;
};

/* What the samples show of a site: for a call, its first callee counted from 1, below these bits. */
#define OTHER_CALLEES (UINT32_C(1) << 31)
#define IS_SAMPLED (UINT32_C(1) << 30)
#define FIRST_CALLEE (IS_SAMPLED - 1)

static uint32_t *find_uses(const struct jitscope_recording *recording) {
    uint32_t *uses = jitscope_must_allocate(recording->sites.count, sizeof *uses);
    uint32_t *functions = jitscope_must_allocate(recording->sites.count, sizeof *functions);
    for (size_t i = 0; i < recording->sites.count; i++)
        functions[i] = recording->frames.items[recording->sites.items[i].first_frame].function + 1;
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        uses[jitscope_sample_leaf(sample)] |= IS_SAMPLED;
        for (uint32_t i = 0; i + 1 < sample->depth; i++) {
            uint32_t *call = &uses[sample->sites[i]], callee = functions[sample->sites[i + 1]];
            uint32_t first = *call & FIRST_CALLEE ? *call & FIRST_CALLEE : callee;
            *call |= first | (first != callee ? OTHER_CALLEES : 0);
        }
    }
    free(functions);
    return uses;
}

static int compare_boundaries(const void *left, const void *right) {
    return JITSCOPE_COMPARE(((const struct boundary *)left)->compilation,
                            ((const struct boundary *)right)->compilation);
}

static void learn_from_samples(struct jitscope_disassembler *disassembler) {
    const struct jitscope_recording *recording = disassembler->recording;
    uint32_t *uses = find_uses(recording);
    for (size_t i = 0; i < recording->sites.count; i++) {
        const struct jitscope_site *site = &recording->sites.items[i];
        if (uses[i] & FIRST_CALLEE)
            jitscope_must_succeed(jitscope_table_put(&disassembler->sampled_callees,
                                                     jitscope_table_pair(site->compilation, site->offset),
                                                     uses[i] & ~IS_SAMPLED));
        if (uses[i] & IS_SAMPLED)
            JITSCOPE_MUST_APPEND(&disassembler->boundaries,
                                 (struct boundary){site->compilation, site->offset, JITSCOPE_LAYOUT_SAMPLED});
        if (uses[i] & FIRST_CALLEE)
            JITSCOPE_MUST_APPEND(
                &disassembler->boundaries,
                (struct boundary){site->compilation, site->offset + 1, JITSCOPE_LAYOUT_RETURNED_TO});
    }
    free(uses);
    JITSCOPE_ARRAY_SORT(&disassembler->boundaries, compare_boundaries);
}

struct jitscope_disassembler *jitscope_disassembler_create(const struct jitscope_recording *recording,
                                                           bool att_syntax) {
    struct jitscope_disassembler *it = jitscope_must_allocate(1, sizeof *it);
    it->recording = recording;
    it->arch = jitscope_arch_find(recording->machine);
    it->att_syntax = att_syntax;
    learn_from_samples(it);
    it->earlier_at = jitscope_must_allocate(recording->compilations.count, sizeof *it->earlier_at);
    for (uint32_t i = 0; i < recording->compilations.count; i++) {
        const struct jitscope_compilation *compilation = &recording->compilations.items[i];
        if (compilation->route == JITSCOPE_ROUTE_BINARY)
            continue;
        it->earlier_at[i] = (uint32_t)jitscope_table_get(&it->latest_at, compilation->address);
        jitscope_must_succeed(jitscope_table_put(&it->latest_at, compilation->address, i + 1));
    }
    return it;
}

void jitscope_disassembler_destroy(struct jitscope_disassembler *disassembler) {
    free(disassembler->boundaries.items);
    jitscope_table_free(&disassembler->latest_at);
    jitscope_table_free(&disassembler->sampled_callees);
    free(disassembler->earlier_at);
    free(disassembler);
}

/* ---- Targets ---- */

/* The JIT function that started at an address while `caller` was loaded; NULL if none did, or several. */
static const char *jit_function_at(const struct jitscope_disassembler *disassembler,
                                   const struct jitscope_compilation *caller, uint64_t address) {
    const struct jitscope_recording *recording = disassembler->recording;
    const char *found = NULL;
    for (uint64_t number = jitscope_table_get(&disassembler->latest_at, address); number;
         number = disassembler->earlier_at[number - 1]) {
        const struct jitscope_compilation *callee = &recording->compilations.items[number - 1];
        if (callee->pid != caller->pid || callee->loaded >= caller->unloaded ||
            callee->unloaded <= caller->loaded)
            continue;
        const char *name = recording->functions.items[callee->function].name;
        if (found && found != name)
            return NULL;
        found = name;
    }
    return found;
}

static const char *keep(struct jitscope_listing *listing, char *text) {
    const char *copy = jitscope_must_have(jitscope_arena_copy(&listing->arena, text, strlen(text)));
    free(text);
    return copy;
}

static const char *target_of(const struct jitscope_disassembler *disassembler,
                             const struct jitscope_compilation *compilation,
                             const struct jitscope_decoded *decoded, struct jitscope_listing *listing) {
    const struct jitscope_details *details = compilation->details;
    uint64_t address = decoded->address;
    bool branches = jitscope_decoded_branches(decoded);
    /* A binary's addresses are those of its file, and small enough to be mistaken for constants. */
    if (!address || (!branches && compilation->route == JITSCOPE_ROUTE_BINARY))
        return "";
    if (address == compilation->address)
        return disassembler->recording->functions.items[compilation->function].name;
    uint32_t offset;
    if (jitscope_code_offset_of(&details->code, address, &offset))
        return branches ? keep(listing, jitscope_must_format("+0x%" PRIx32, offset)) : "";
    for (size_t i = 0; i < details->label_count; i++)
        if (details->labels[i].address == address)
            return details->labels[i].name;
    const char *name = jit_function_at(disassembler, compilation, address);
    return name ? name : "";
}

/* For a call whose address names nothing. The function seen may be one that the real target jumped to, so the
 * words say how it is known. */
static const char *sampled_target_of(const struct jitscope_disassembler *disassembler,
                                     const struct jitscope_compilation *compilation,
                                     const struct jitscope_instruction *call,
                                     struct jitscope_listing *listing) {
    const struct jitscope_recording *recording = disassembler->recording;
    uint32_t index = (uint32_t)(compilation - recording->compilations.items);
    uint64_t seen = jitscope_table_get(&disassembler->sampled_callees,
                                       jitscope_table_pair(index, call->offset + call->size - 1));
    if (!seen)
        return "";
    return keep(listing, jitscope_must_format("sampled in %s%s",
                                              recording->functions.items[(seen & FIRST_CALLEE) - 1].name,
                                              seen & OTHER_CALLEES ? " and others" : ""));
}

/* ---- Instructions ---- */

static void find_source(const struct jitscope_code *code, struct jitscope_instruction *instruction) {
    const struct jitscope_line *row = jitscope_code_line_at(code, instruction->offset);
    const char *file = row ? jitscope_code_line_file(code, row) : NULL;
    instruction->file = file ? file : "";
    instruction->line = row ? row->line : 0;
    instruction->inline_call = row ? row->inline_call : 0;
}

/* To be freed. */
static uint8_t *layout_of(const struct jitscope_disassembler *disassembler,
                          const struct jitscope_compilation *compilation) {
    const struct jitscope_code *code = &compilation->details->code;
    uint64_t size = jitscope_code_total_size(code);
    uint8_t *layout = jitscope_must_allocate(size + 1, sizeof *layout);
    const struct boundary *all = disassembler->boundaries.items;
    struct boundary key = {.compilation =
                               (uint32_t)(compilation - disassembler->recording->compilations.items)};
    size_t count = disassembler->boundaries.count;
    const struct boundary *one = count ? bsearch(&key, all, count, sizeof key, compare_boundaries) : NULL;
    while (one && one > all && one[-1].compilation == key.compilation)
        one--;
    for (; one && one < all + count && one->compilation == key.compilation; one++)
        if (one->offset < size)
            layout[one->offset] |= one->flag;
    jitscope_code_layout_find(disassembler->arch, code, layout);
    return layout;
}

static void describe_instruction(const struct jitscope_disassembler *disassembler,
                                 const struct jitscope_compilation *compilation, const uint8_t *layout,
                                 struct jitscope_instruction *row, struct jitscope_listing *listing) {
    struct jitscope_decoded decoded;
    struct jitscope_range rest = jitscope_code_layout_rest(&compilation->details->code, row->offset);
    while (layout[row->offset + row->size] & JITSCOPE_LAYOUT_CONTINUES)
        row->size++;
    row->text = keep(listing, disassembler->arch->spell(&rest, disassembler->att_syntax, &decoded));
    row->target = target_of(disassembler, compilation, &decoded, listing);
    if (!*row->target)
        row->target = sampled_target_of(disassembler, compilation, row, listing);
}

/* A row ends before a sampled byte, so that the samples of an unknown instruction are shown at its start. */
static void describe_bytes(const uint8_t *bytes, uint64_t left, const uint8_t *layout,
                           struct jitscope_instruction *row, struct jitscope_listing *listing) {
    enum {
        ENDS_A_ROW = JITSCOPE_LAYOUT_STARTS | JITSCOPE_LAYOUT_SAMPLED | JITSCOPE_LAYOUT_BRANCHED_TO |
                     JITSCOPE_LAYOUT_READ
    };
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, ".byte   0x%02x", bytes[0]);
    for (; row->size < JITSCOPE_MIN(left, BYTES_IN_A_ROW) && !(layout[row->offset + row->size] & ENDS_A_ROW);
         row->size++)
        jitscope_buffer_printf(&text, ", 0x%02x", bytes[row->size]);
    jitscope_buffer_printf(&text, " (not decoded)");
    row->text = keep(listing, jitscope_must_have(text.failed ? NULL : text.data));
    listing->problem =
        "Some bytes are data, or could not be told to be instructions. They are shown as bytes.";
}

static void list_range(const struct jitscope_disassembler *disassembler,
                       const struct jitscope_compilation *compilation, const uint8_t *layout,
                       const struct jitscope_range *range, uint32_t first_offset,
                       struct jitscope_listing *listing) {
    for (uint32_t done = 0; done < range->size;) {
        struct jitscope_instruction row = {
            .address = range->address + done, .offset = first_offset + done, .size = 1, .target = ""};
        if (layout[row.offset] & JITSCOPE_LAYOUT_STARTS)
            describe_instruction(disassembler, compilation, layout, &row, listing);
        else
            describe_bytes((const uint8_t *)range->bytes + done, range->size - done, layout, &row, listing);
        find_source(&compilation->details->code, &row);
        JITSCOPE_MUST_APPEND(&listing->instructions, row);
        done += row.size;
    }
}

static const char *obstacle_to(const struct jitscope_disassembler *disassembler,
                               const struct jitscope_compilation *compilation) {
    const struct jitscope_code *code = compilation->details ? &compilation->details->code : NULL;
    if (!disassembler->arch)
        return "Only " JITSCOPE_ARCH_TITLES " code can be disassembled.";
    bool has_bytes = code && code->range_count;
    for (size_t i = 0; has_bytes && i < code->range_count; i++)
        has_bytes = code->ranges[i].bytes;
    if (has_bytes)
        return NULL;
    return jitscope_redaction_withholds_code(compilation)
               ? "This code spells a regular expression, so it is left out without --run-time-data."
               : "The recording does not hold this code's bytes.";
}

struct jitscope_listing jitscope_listing_make(struct jitscope_disassembler *disassembler,
                                              const struct jitscope_compilation *compilation) {
    struct jitscope_listing listing = {.problem = obstacle_to(disassembler, compilation)};
    if (listing.problem)
        return listing;
    const struct jitscope_code *code = &compilation->details->code;
    uint8_t *layout = layout_of(disassembler, compilation);
    for (uint32_t i = 0, offset = 0; i < code->range_count; offset += (uint32_t)code->ranges[i++].size)
        list_range(disassembler, compilation, layout, &code->ranges[i], offset, &listing);
    free(layout);
    return listing;
}

void jitscope_listing_free(struct jitscope_listing *listing) {
    free(listing->instructions.items);
    jitscope_arena_free(&listing->arena);
}

static int compare_offset(const void *key, const void *item) {
    uint32_t offset = *(const uint32_t *)key;
    const struct jitscope_instruction *instruction = item;
    return offset < instruction->offset ? -1 : offset - instruction->offset >= instruction->size;
}

uint32_t jitscope_listing_find(const struct jitscope_listing *listing, uint32_t offset) {
    const struct jitscope_instruction *first = listing->instructions.items;
    const struct jitscope_instruction *found =
        first ? bsearch(&offset, first, listing->instructions.count, sizeof *first, compare_offset) : NULL;
    return found ? (uint32_t)(found - first) : JITSCOPE_NONE;
}

char *jitscope_listing_inline_path(const struct jitscope_code *code, uint32_t inline_call) {
    char *path = jitscope_must_format("%s", "");
    for (; inline_call; inline_call = code->inline_calls[inline_call - 1].parent) {
        const char *name = code->inline_calls[inline_call - 1].name;
        char *longer = jitscope_must_format("%s%s%s", name ? name : "?", *path ? " › " : "", path);
        free(path);
        path = longer;
    }
    return path;
}
