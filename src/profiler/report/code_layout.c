#include "profiler/report/code_layout.h"

#include "base/must.h"
#include "format/profiler/code.h"

enum {
    CLAIMED = JITSCOPE_LAYOUT_STARTS | JITSCOPE_LAYOUT_CONTINUES,
    BOUNDARY = JITSCOPE_LAYOUT_SAMPLED | JITSCOPE_LAYOUT_BRANCHED_TO | JITSCOPE_LAYOUT_STARTS,
};

enum { SHORTEST_CREDIBLE_RUN = 16 };

struct survey {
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

static bool decode(const struct survey *survey, uint32_t offset, struct jitscope_decoded *decoded_out) {
    struct jitscope_range rest = jitscope_code_layout_rest(survey->code, offset);
    return rest.size && survey->arch->decode(&rest, decoded_out);
}

static bool ends_flow(const struct jitscope_decoded *decoded) {
    return decoded->flow == JITSCOPE_FLOW_JUMP || decoded->flow == JITSCOPE_FLOW_END;
}

/* The offset of the address in the instruction, if that is in this code. */
static bool refers_inside(const struct survey *survey, const struct jitscope_decoded *decoded,
                          uint32_t *offset_out) {
    return decoded->address && jitscope_code_offset_of(survey->code, decoded->address, offset_out);
}

/* How many bytes are the instruction's own: 0 if it would swallow the start of another. A branch may skip a
   prefix, though, and then the two share their end. */
static uint32_t own_size(const struct survey *survey, uint32_t offset,
                         const struct jitscope_decoded *decoded) {
    for (uint32_t i = 1; i < decoded->size; i++)
        if (survey->layout[offset + i] & (BOUNDARY | CLAIMED))
            return i == decoded->skippable_size ? i : 0;
    return decoded->size;
}

static void note_references(struct survey *survey, const struct jitscope_decoded *decoded) {
    static const uint8_t flags[] = {[JITSCOPE_REFERENCE_TARGET] = JITSCOPE_LAYOUT_BRANCHED_TO,
                                    [JITSCOPE_REFERENCE_READ] = JITSCOPE_LAYOUT_READ,
                                    [JITSCOPE_REFERENCE_POINTER] = JITSCOPE_LAYOUT_POINTED_TO};
    bool is_direct = decoded->reference == JITSCOPE_REFERENCE_TARGET;
    survey->has_computed_jump |= decoded->flow == JITSCOPE_FLOW_JUMP && !is_direct;
    uint32_t target;
    if (!refers_inside(survey, decoded, &target))
        return;
    survey->layout[target] |= flags[decoded->reference];
    if (is_direct)
        JITSCOPE_MUST_APPEND(&survey->targets, target);
}

static void claim(struct survey *survey, uint32_t offset, uint32_t size) {
    survey->layout[offset] |= JITSCOPE_LAYOUT_STARTS;
    for (uint32_t i = 1; i < size; i++)
        survey->layout[offset + i] |= JITSCOPE_LAYOUT_CONTINUES;
}

/* The first sign of a skipped prefix may be a branch that is found after the whole instruction. */
static void split_off_prefix(struct survey *survey, uint32_t offset) {
    struct jitscope_decoded whole;
    if (survey->layout[offset] & JITSCOPE_LAYOUT_CONTINUES &&
        survey->layout[offset - 1] & JITSCOPE_LAYOUT_STARTS && decode(survey, offset - 1, &whole) &&
        whole.skippable_size == 1)
        survey->layout[offset] ^= CLAIMED;
}

/* Claims the instructions that run one after another from a place where one starts. */
static void follow_run(struct survey *survey, uint32_t offset) {
    split_off_prefix(survey, offset);
    struct jitscope_decoded decoded;
    while (!(survey->layout[offset] & CLAIMED) && decode(survey, offset, &decoded)) {
        uint32_t size = own_size(survey, offset, &decoded);
        if (!size || (decoded.is_zeros && !(survey->layout[offset] & JITSCOPE_LAYOUT_SAMPLED)))
            return;
        claim(survey, offset, size);
        note_references(survey, &decoded);
        offset += size;
        if (decoded.flow == JITSCOPE_FLOW_CALL) {
            survey->has_call = true;
            JITSCOPE_MUST_APPEND(&survey->after_calls, offset);
            return;
        }
        if (ends_flow(&decoded))
            return;
    }
}

/* Compilers emit none of these, while data is full of them. */
static bool is_implausible(const struct survey *survey, const struct jitscope_decoded *decoded) {
    if (decoded->is_zeros || decoded->is_implausible)
        return true;
    uint32_t target;
    return decoded->reference == JITSCOPE_REFERENCE_TARGET && refers_inside(survey, decoded, &target) &&
           survey->layout[target] & JITSCOPE_LAYOUT_CONTINUES;
}

/* Returns the end of the likely instructions from `start` until the flow ends or meets known code; `start` if
   the bytes do not read as that. Unless code `is_expected` there, it takes more to be believed. */
static uint32_t end_of_likely_run(struct survey *survey, uint32_t start, bool is_expected) {
    unsigned data =
        JITSCOPE_LAYOUT_READ | (is_expected || survey->has_computed_jump ? 0 : JITSCOPE_LAYOUT_POINTED_TO);
    uint32_t offset = start, padding_end = start;
    bool ends_in_call = false;
    while (offset < survey->size && !(survey->layout[offset] & CLAIMED)) {
        struct jitscope_decoded decoded;
        uint32_t size = 0;
        if (!(survey->layout[offset] & data) && decode(survey, offset, &decoded) &&
            !is_implausible(survey, &decoded))
            size = own_size(survey, offset, &decoded);
        if (!size) {
            survey->refuted_until = offset;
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
        survey->has_computed_jump || (survey->has_call && offset - start >= SHORTEST_CREDIBLE_RUN);
    bool is_jumped_over = survey->layout[offset] & JITSCOPE_LAYOUT_BRANCHED_TO && !may_be_entered;
    return is_expected || ends_in_call || (offset < survey->size && !is_jumped_over) ? offset : padding_end;
}

static bool reads_as_code(struct survey *survey, uint32_t start) {
    return end_of_likely_run(survey, start, true) > start;
}

static void follow_all(struct survey *survey, uint32_t start) {
    follow_run(survey, start);
    while (survey->targets.count || survey->after_calls.count) {
        bool is_certain = survey->targets.count;
        uint32_t offset = is_certain ? survey->targets.items[--survey->targets.count]
                                     : survey->after_calls.items[--survey->after_calls.count];
        if (is_certain || survey->layout[offset] & JITSCOPE_LAYOUT_RETURNED_TO ||
            reads_as_code(survey, offset))
            follow_run(survey, offset);
    }
}

/* Offsets come in rising order, so no stretch of data is read again and again. */
static void try_hint(struct survey *survey, uint32_t offset) {
    if (offset < survey->size && offset >= survey->refuted_until && !(survey->layout[offset] & CLAIMED) &&
        reads_as_code(survey, offset))
        follow_all(survey, offset);
}

/* A stack may hold a false return address, and a JIT's line rows may be off. */
static void follow_hints(struct survey *survey) {
    const struct jitscope_code *code = survey->code;
    survey->refuted_until = 0;
    for (uint32_t i = 0, offset = 0; i < code->range_count; offset += (uint32_t)code->ranges[i++].size)
        try_hint(survey, offset);
    survey->refuted_until = 0;
    for (size_t i = 0; i < code->line_count; i++)
        try_hint(survey, code->lines[i].offset);
    survey->refuted_until = 0;
    for (uint32_t offset = 0; offset < survey->size; offset++)
        if (survey->layout[offset] & JITSCOPE_LAYOUT_RETURNED_TO)
            try_hint(survey, offset);
}

static void claim_run(struct survey *survey, uint32_t start, uint32_t end) {
    struct jitscope_decoded decoded;
    for (uint32_t at = start, size; at < end && decode(survey, at, &decoded); at += size) {
        size = own_size(survey, at, &decoded);
        claim(survey, at, size);
    }
}

/* A JIT may leave zeros where it will patch an instruction in, and go on after them. */
static void fill_gap_after_zeros(struct survey *survey, uint32_t offset) {
    enum { FEWEST_ZEROS = 4 };
    const struct jitscope_range *range = survey->code->ranges;
    uint32_t start = offset;
    while (start < range->size && !(survey->layout[start] & CLAIMED) &&
           !((const uint8_t *)range->bytes)[start])
        start++;
    uint32_t end = start - offset >= FEWEST_ZEROS ? end_of_likely_run(survey, start, false) : start;
    if (end - start >= SHORTEST_CREDIBLE_RUN)
        claim_run(survey, start, end);
}

/* Padding, the cases of a switch and exception handlers: each starts where other code ends. */
static void fill_gaps(struct survey *survey) {
    for (uint32_t offset = 1; offset < survey->size; offset++) {
        if (survey->layout[offset] & CLAIMED || !(survey->layout[offset - 1] & CLAIMED))
            continue;
        claim_run(survey, offset, end_of_likely_run(survey, offset, false));
        if (survey->has_call)
            fill_gap_after_zeros(survey, offset);
    }
}

/* A JIT may report a whole blob, such as its interpreter, with a header before the code. */
static bool starts_with_header(struct survey *survey) {
    enum { LOOKED_AT = 32 };
    const struct jitscope_range *range = survey->code->ranges;
    const uint8_t *bytes = range->bytes;
    size_t blank = 0;
    for (size_t i = 0; i < JITSCOPE_MIN(range->size, LOOKED_AT); i++)
        blank += bytes[i] == 0 || bytes[i] == UINT8_MAX;
    return blank > LOOKED_AT / 2 && !reads_as_code(survey, 0);
}

void jitscope_code_layout_find(const struct jitscope_arch *arch, const struct jitscope_code *code,
                               uint8_t *layout) {
    struct survey survey = {
        .arch = arch, .code = code, .layout = layout, .size = (uint32_t)jitscope_code_total_size(code)};
    if (!starts_with_header(&survey))
        follow_all(&survey, 0);
    for (uint32_t offset = 0; offset < survey.size; offset++)
        if (layout[offset] & JITSCOPE_LAYOUT_SAMPLED)
            follow_all(&survey, offset);
    follow_hints(&survey);
    fill_gaps(&survey);
    free(survey.targets.items);
    free(survey.after_calls.items);
}
