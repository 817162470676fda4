#include "profiler/report/code_layout.h"

#include "base/must.h"
#include "format/profiler/code.h"

enum {
    CLAIMED = JITSCOPE_LAYOUT_STARTS | JITSCOPE_LAYOUT_CONTINUES,
    BOUNDARY = JITSCOPE_LAYOUT_SAMPLED | JITSCOPE_LAYOUT_BRANCHED_TO | JITSCOPE_LAYOUT_STARTS,
};

enum { SHORTEST_CREDIBLE_RUN = 16 };

struct traversal {
    const struct jitscope_arch *arch;
    const struct jitscope_code *code;
    uint8_t *layout;
    uint32_t size;
    JITSCOPE_ARRAY(uint32_t) targets;     /* of branches, not followed yet */
    JITSCOPE_ARRAY(uint32_t) after_calls; /* likely code, unless the call never returns */
    bool has_computed_jump;
    bool has_call;
    uint32_t refuted_until; /* the end of the last run that did not read as code */
};

struct jitscope_range jitscope_code_layout_rest(const struct jitscope_code *code, uint32_t offset) {
    for (const struct jitscope_range *range = code->ranges; range < code->ranges + code->range_count;
         range++) {
        if (offset < range->size)
            return (struct jitscope_range){range->address + offset, range->size - offset,
                                           (const uint8_t *)range->bytes + offset};
        offset -= (uint32_t)range->size;
    }
    return (struct jitscope_range){0};
}

static bool decode(const struct traversal *traversal, uint32_t offset, struct jitscope_decoded *decoded_out) {
    struct jitscope_range rest = jitscope_code_layout_rest(traversal->code, offset);
    return rest.size && traversal->arch->decode(&rest, decoded_out);
}

static bool ends_flow(const struct jitscope_decoded *decoded) {
    return decoded->flow == JITSCOPE_FLOW_JUMP || decoded->flow == JITSCOPE_FLOW_END;
}

/* The offset of the address in the instruction, if that is in this code. */
static bool refers_inside(const struct traversal *traversal, const struct jitscope_decoded *decoded,
                          uint32_t *offset_out) {
    return decoded->address && jitscope_code_offset_of(traversal->code, decoded->address, offset_out);
}

/* How many bytes are the instruction's own: 0 if it would swallow the start of another. A branch may skip a
   prefix, though, and then the two share their end. */
static uint32_t own_size(const struct traversal *traversal, uint32_t offset,
                         const struct jitscope_decoded *decoded) {
    for (uint32_t i = 1; i < decoded->size; i++)
        if (traversal->layout[offset + i] & (BOUNDARY | CLAIMED))
            return i == decoded->skippable_size ? i : 0;
    return decoded->size;
}

static void note_references(struct traversal *traversal, const struct jitscope_decoded *decoded) {
    static const uint8_t flags[] = {[JITSCOPE_REFERENCE_TARGET] = JITSCOPE_LAYOUT_BRANCHED_TO,
                                    [JITSCOPE_REFERENCE_READ] = JITSCOPE_LAYOUT_READ,
                                    [JITSCOPE_REFERENCE_POINTER] = JITSCOPE_LAYOUT_POINTED_TO};
    bool is_direct = decoded->reference == JITSCOPE_REFERENCE_TARGET;
    traversal->has_computed_jump |= decoded->flow == JITSCOPE_FLOW_JUMP && !is_direct;
    uint32_t target;
    if (!refers_inside(traversal, decoded, &target))
        return;
    traversal->layout[target] |= flags[decoded->reference];
    if (is_direct)
        JITSCOPE_MUST_APPEND(&traversal->targets, target);
}

static void claim(struct traversal *traversal, uint32_t offset, uint32_t size) {
    traversal->layout[offset] |= JITSCOPE_LAYOUT_STARTS;
    for (uint32_t i = 1; i < size; i++)
        traversal->layout[offset + i] |= JITSCOPE_LAYOUT_CONTINUES;
}

/* The first sign of a skipped prefix may be a branch that is found after the whole instruction. */
static void split_off_prefix(struct traversal *traversal, uint32_t offset) {
    struct jitscope_decoded whole;
    if (traversal->layout[offset] & JITSCOPE_LAYOUT_CONTINUES &&
        traversal->layout[offset - 1] & JITSCOPE_LAYOUT_STARTS && decode(traversal, offset - 1, &whole) &&
        whole.skippable_size == 1)
        traversal->layout[offset] ^= CLAIMED;
}

/* Claims the instructions that run one after another from a place where one starts. */
static void follow_run(struct traversal *traversal, uint32_t offset) {
    split_off_prefix(traversal, offset);
    struct jitscope_decoded decoded;
    while (!(traversal->layout[offset] & CLAIMED) && decode(traversal, offset, &decoded)) {
        uint32_t size = own_size(traversal, offset, &decoded);
        if (!size || (decoded.is_zeros && !(traversal->layout[offset] & JITSCOPE_LAYOUT_SAMPLED)))
            return;
        claim(traversal, offset, size);
        note_references(traversal, &decoded);
        offset += size;
        if (decoded.flow == JITSCOPE_FLOW_CALL) {
            traversal->has_call = true;
            JITSCOPE_MUST_APPEND(&traversal->after_calls, offset);
            return;
        }
        if (ends_flow(&decoded))
            return;
    }
}

/* Compilers emit none of these, while data is full of them. */
static bool is_implausible(const struct traversal *traversal, const struct jitscope_decoded *decoded) {
    if (decoded->is_zeros || decoded->is_implausible)
        return true;
    uint32_t target;
    return decoded->reference == JITSCOPE_REFERENCE_TARGET && refers_inside(traversal, decoded, &target) &&
           traversal->layout[target] & JITSCOPE_LAYOUT_CONTINUES;
}

/* Returns the end of the likely instructions from `start` until the flow ends or meets known code; `start` if
   the bytes do not read as that. Unless code `is_expected` there, it takes more to be believed. */
static uint32_t end_of_likely_run(struct traversal *traversal, uint32_t start, bool is_expected) {
    unsigned data =
        JITSCOPE_LAYOUT_READ | (is_expected || traversal->has_computed_jump ? 0 : JITSCOPE_LAYOUT_POINTED_TO);
    uint32_t offset = start, padding_end = start;
    bool ends_in_call = false;
    while (offset < traversal->size && !(traversal->layout[offset] & CLAIMED)) {
        struct jitscope_decoded decoded;
        uint32_t size = 0;
        if (!(traversal->layout[offset] & data) && decode(traversal, offset, &decoded) &&
            !is_implausible(traversal, &decoded))
            size = own_size(traversal, offset, &decoded);
        if (!size) {
            traversal->refuted_until = offset;
            return is_expected ? start : padding_end;
        }
        padding_end += padding_end == offset && decoded.is_padding ? size : 0;
        offset += size;
        if (!decoded.is_padding)
            ends_in_call = decoded.flow == JITSCOPE_FLOW_CALL;
        if (ends_flow(&decoded) || (is_expected && ends_in_call))
            return offset;
    }
    /* Data that is jumped over always runs on into a branch's target. Unreached code does so only as a case
       of a switch, or as an exception handler. */
    bool may_be_entered =
        traversal->has_computed_jump || (traversal->has_call && offset - start >= SHORTEST_CREDIBLE_RUN);
    bool is_jumped_over = traversal->layout[offset] & JITSCOPE_LAYOUT_BRANCHED_TO && !may_be_entered;
    return is_expected || ends_in_call || (offset < traversal->size && !is_jumped_over) ? offset
                                                                                        : padding_end;
}

static bool reads_as_code(struct traversal *traversal, uint32_t start) {
    return end_of_likely_run(traversal, start, true) > start;
}

static void follow_all(struct traversal *traversal, uint32_t start) {
    follow_run(traversal, start);
    while (traversal->targets.count || traversal->after_calls.count) {
        bool is_certain = traversal->targets.count;
        uint32_t offset = is_certain ? traversal->targets.items[--traversal->targets.count]
                                     : traversal->after_calls.items[--traversal->after_calls.count];
        if (is_certain || traversal->layout[offset] & JITSCOPE_LAYOUT_RETURNED_TO ||
            reads_as_code(traversal, offset))
            follow_run(traversal, offset);
    }
}

/* Offsets come in rising order, so no stretch of data is read again and again. */
static void try_hint(struct traversal *traversal, uint32_t offset) {
    if (offset < traversal->size && offset >= traversal->refuted_until &&
        !(traversal->layout[offset] & CLAIMED) && reads_as_code(traversal, offset))
        follow_all(traversal, offset);
}

/* A stack may hold a false return address, and a JIT's line rows may be off. */
static void follow_hints(struct traversal *traversal) {
    const struct jitscope_code *code = traversal->code;
    traversal->refuted_until = 0;
    for (uint32_t i = 0, offset = 0; i < code->range_count; offset += (uint32_t)code->ranges[i++].size)
        try_hint(traversal, offset);
    traversal->refuted_until = 0;
    for (size_t i = 0; i < code->line_count; i++)
        try_hint(traversal, code->lines[i].offset);
    traversal->refuted_until = 0;
    for (uint32_t offset = 0; offset < traversal->size; offset++)
        if (traversal->layout[offset] & JITSCOPE_LAYOUT_RETURNED_TO)
            try_hint(traversal, offset);
}

static void claim_run(struct traversal *traversal, uint32_t start, uint32_t end) {
    struct jitscope_decoded decoded;
    for (uint32_t at = start, size; at < end && decode(traversal, at, &decoded); at += size) {
        size = own_size(traversal, at, &decoded);
        claim(traversal, at, size);
    }
}

/* A JIT may leave zeros where it will patch an instruction in, and go on after them. */
static void fill_gap_after_zeros(struct traversal *traversal, uint32_t offset) {
    enum { FEWEST_ZEROS = 4 };
    const struct jitscope_range *range = traversal->code->ranges;
    uint32_t start = offset;
    while (start < range->size && !(traversal->layout[start] & CLAIMED) &&
           !((const uint8_t *)range->bytes)[start])
        start++;
    uint32_t end = start - offset >= FEWEST_ZEROS ? end_of_likely_run(traversal, start, false) : start;
    if (end - start >= SHORTEST_CREDIBLE_RUN)
        claim_run(traversal, start, end);
}

/* Padding, the cases of a switch and exception handlers: each starts where other code ends. */
static void fill_gaps(struct traversal *traversal) {
    for (uint32_t offset = 1; offset < traversal->size; offset++) {
        if (traversal->layout[offset] & CLAIMED || !(traversal->layout[offset - 1] & CLAIMED))
            continue;
        claim_run(traversal, offset, end_of_likely_run(traversal, offset, false));
        if (traversal->has_call)
            fill_gap_after_zeros(traversal, offset);
    }
}

/* A JIT may report a whole blob, such as its interpreter, with a header before the code. */
static bool starts_with_header(struct traversal *traversal) {
    enum { LOOKED_AT = 32 };
    const struct jitscope_range *range = traversal->code->ranges;
    const uint8_t *bytes = range->bytes;
    size_t blank = 0;
    for (size_t i = 0; i < JITSCOPE_MIN(range->size, LOOKED_AT); i++)
        blank += bytes[i] == 0 || bytes[i] == UINT8_MAX;
    return blank > LOOKED_AT / 2 && !reads_as_code(traversal, 0);
}

void jitscope_code_layout_find(const struct jitscope_arch *arch, const struct jitscope_code *code,
                               uint8_t *layout) {
    struct traversal traversal = {
        .arch = arch, .code = code, .layout = layout, .size = (uint32_t)jitscope_code_total_size(code)};
    if (!starts_with_header(&traversal))
        follow_all(&traversal, 0);
    for (uint32_t offset = 0; offset < traversal.size; offset++)
        if (layout[offset] & JITSCOPE_LAYOUT_SAMPLED)
            follow_all(&traversal, offset);
    follow_hints(&traversal);
    fill_gaps(&traversal);
    free(traversal.targets.items);
    free(traversal.after_calls.items);
}
