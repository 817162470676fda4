#include "report/listing.h"

#include <capstone.h>
#include <elf.h>
#include <inttypes.h>

#include "base/must.h"
#include "format/code.h"
#include "report/redaction.h"

enum { AARCH64_INSTRUCTION_SIZE = 4 };

struct jitscope_disassembler {
    const struct jitscope_recording *recording;
    csh handle;
    cs_insn *decoded; /* NULL for a machine that is not supported */

    /* JIT compilations by entry point, as chains of numbers from 1. */
    struct jitscope_table latest_at;
    uint32_t *earlier_at;

    /* By compilation and a call's last byte: the first function that samples show it calling, counted from 1,
       with OTHER_CALLEES if they show more. */
    struct jitscope_table sampled_callees;
};

#define OTHER_CALLEES (UINT64_C(1) << 32)

static void find_sampled_callees(const struct jitscope_recording *recording, struct jitscope_table *callees) {
    for (size_t i = 0; i < recording->stacks.count; i++) {
        const struct jitscope_stack *stack = &recording->stacks.items[i];
        if (stack->caller == JITSCOPE_NONE)
            continue;
        const struct jitscope_site *call =
            &recording->sites.items[recording->stacks.items[stack->caller].site];
        uint64_t callee =
            recording->frames.items[recording->sites.items[stack->site].first_frame].function + 1;
        uint64_t key = jitscope_table_pair(call->compilation, call->offset),
                 known = jitscope_table_get(callees, key);
        if (known != callee)
            jitscope_must_succeed(jitscope_table_put(callees, key, known ? known | OTHER_CALLEES : callee));
    }
}

struct jitscope_disassembler *jitscope_disassembler_create(const struct jitscope_recording *recording,
                                                           bool att_syntax) {
    struct jitscope_disassembler *it = jitscope_must_allocate(1, sizeof *it);
    it->recording = recording;
    cs_err result = CS_ERR_ARCH;
    if (recording->machine == EM_X86_64)
        result = cs_open(CS_ARCH_X86, CS_MODE_64, &it->handle);
    else if (recording->machine == EM_AARCH64)
        result = cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &it->handle);
    if (result != CS_ERR_OK)
        return it;
    cs_option(it->handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (att_syntax && recording->machine == EM_X86_64)
        cs_option(it->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    it->decoded = jitscope_must_have(cs_malloc(it->handle));

    find_sampled_callees(recording, &it->sampled_callees);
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
    if (disassembler->decoded) {
        cs_free(disassembler->decoded, 1);
        cs_close(&disassembler->handle);
    }
    jitscope_table_free(&disassembler->latest_at);
    jitscope_table_free(&disassembler->sampled_callees);
    free(disassembler->earlier_at);
    free(disassembler);
}

/* ---- Targets ---- */

/* An address in the instruction: a branch's target, a constant, or a place relative to the instruction. */
static uint64_t address_in(const struct jitscope_disassembler *disassembler) {
    const cs_insn *decoded = disassembler->decoded;
    if (disassembler->recording->machine == EM_AARCH64) {
        const cs_arm64 *arm = &decoded->detail->arm64;
        const cs_arm64_op *last = arm->op_count ? &arm->operands[arm->op_count - 1] : NULL;
        return last && last->type == ARM64_OP_IMM && decoded->id != ARM64_INS_ADRP ? (uint64_t)last->imm : 0;
    }
    const cs_x86 *x86 = &decoded->detail->x86;
    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count; operand++) {
        if (operand->type == X86_OP_IMM)
            return (uint64_t)operand->imm;
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return decoded->address + decoded->size + (uint64_t)operand->mem.disp;
    }
    return 0;
}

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
                             struct jitscope_listing *listing) {
    const struct jitscope_details *details = compilation->details;
    uint64_t address = address_in(disassembler);
    bool branches = cs_insn_group(disassembler->handle, disassembler->decoded, CS_GRP_JUMP) ||
                    cs_insn_group(disassembler->handle, disassembler->decoded, CS_GRP_CALL);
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
    return keep(listing,
                jitscope_must_format("sampled in %s%s", recording->functions.items[(uint32_t)seen - 1].name,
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

static void decode_range(struct jitscope_disassembler *disassembler,
                         const struct jitscope_compilation *compilation, const struct jitscope_range *range,
                         uint32_t first_offset, struct jitscope_listing *listing) {
    const cs_insn *decoded = disassembler->decoded;
    size_t smallest = disassembler->recording->machine == EM_AARCH64 ? AARCH64_INSTRUCTION_SIZE : 1;
    for (size_t done = 0; done < range->size;) {
        const uint8_t *bytes = (const uint8_t *)range->bytes + done;
        size_t left = range->size - done;
        uint64_t address = range->address + done;
        struct jitscope_instruction instruction = {.address = address,
                                                   .offset = first_offset + (uint32_t)done,
                                                   .text = "(not decoded)",
                                                   .target = ""};
        if (cs_disasm_iter(disassembler->handle, &bytes, &left, &address, disassembler->decoded)) {
            instruction.size = decoded->size;
            instruction.text = keep(listing, jitscope_must_format(*decoded->op_str ? "%-7s %s" : "%s%s",
                                                                  decoded->mnemonic, decoded->op_str));
            instruction.target = target_of(disassembler, compilation, listing);
            if (!*instruction.target)
                instruction.target = sampled_target_of(disassembler, compilation, &instruction, listing);
        } else {
            instruction.size = (uint32_t)JITSCOPE_MIN(smallest, range->size - done);
            listing->problem =
                "Some bytes are data, or instructions that Capstone does not know. What follows "
                "them may be misread.";
        }
        find_source(&compilation->details->code, &instruction);
        JITSCOPE_MUST_APPEND(&listing->instructions, instruction);
        done += instruction.size;
    }
}

struct jitscope_listing jitscope_listing_make(struct jitscope_disassembler *disassembler,
                                              const struct jitscope_compilation *compilation) {
    struct jitscope_listing listing = {0};
    const struct jitscope_code *code = compilation->details ? &compilation->details->code : NULL;
    if (!disassembler->decoded)
        return (struct jitscope_listing){.problem = "Only x86-64 and AArch64 code can be disassembled."};
    if (code && !code->ranges[0].bytes && jitscope_redaction_withholds_code(compilation))
        return (struct jitscope_listing){
            .problem = "This code spells a regular expression, so it is left out without --run-time-data."};
    if (!code || !code->range_count || !code->ranges[0].bytes)
        return (struct jitscope_listing){.problem = "The recording does not hold this code's bytes."};
    uint32_t offset = 0;
    for (const struct jitscope_range *range = code->ranges; range < code->ranges + code->range_count;
         range++) {
        if (range->bytes)
            decode_range(disassembler, compilation, range, offset, &listing);
        offset += (uint32_t)range->size;
    }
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
