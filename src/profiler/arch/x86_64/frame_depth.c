#include "profiler/arch/x86_64/frame_depth.h"

#include "base/must.h"
#include "profiler/arch/x86_64/stack_effect.h"

enum {
    MAX_PARTS = 4,
    LARGEST_PART = 256 * 1024,
    MAX_INSTRUCTIONS = 128 * 1024,
    /* A depth that changes more often than this is changing in a loop. */
    MAX_CHANGES = 4,
    /* For code with no unwind data. */
    FARTHEST_PROLOGUE = 8 * 1024,
    MAX_PROLOGUES = 4,
};

static const struct jitscope_frame_depth any_depth = {0, JITSCOPE_ANY_DEPTH};

/* What holds before an instruction, on all the paths so far. */
struct point {
    struct jitscope_frame_depth depth;
    bool has_frame;
    uint8_t changes;
    uint8_t length; /* of the instruction; 0 if no path has come here */
};

/* Compilers move a function's rare blocks to a part of their own. */
struct part {
    uint64_t address;
    size_t size;
    uint8_t *bytes;
    struct point *points;
};

struct path {
    uint64_t address;
    struct jitscope_x86_stack stack;
};

struct survey {
    const struct jitscope_code_view *view;
    uint64_t wanted;
    bool knows_extent; /* the parts are the function's, and hold nothing else */
    struct part parts[MAX_PARTS];
    size_t part_count;
    JITSCOPE_ARRAY(struct path) paths;
    size_t instructions_left;

    /* At the function's first computed jump, or else at its shallowest call. */
    struct jitscope_x86_stack body;
    bool has_computed_jump;
    bool has_any_depth;
    struct point answer;
};

static struct part *add_part(struct survey *survey, struct jitscope_range range) {
    if (survey->part_count == MAX_PARTS || range.size > LARGEST_PART)
        return NULL;
    struct part *part = &survey->parts[survey->part_count++];
    *part = (struct part){.address = range.address, .bytes = jitscope_must_allocate(range.size, 1)};
    part->size = survey->view->read_code(survey->view->context, range.address, part->bytes, range.size);
    part->points = jitscope_must_allocate(range.size, sizeof *part->points);
    return part;
}

static struct part *find_part(struct survey *survey, const struct path *path) {
    for (struct part *part = survey->parts; part < survey->parts + survey->part_count; part++)
        if (path->address - part->address < part->size)
            return part;
    /* With no frame, a jump out of the function is a tail call. */
    struct jitscope_range range;
    return survey->knows_extent && path->stack.has_frame &&
                   survey->view->find_function(survey->view->context, path->address, &range)
               ? add_part(survey, range)
               : NULL;
}

static struct jitscope_frame_depth either(struct jitscope_frame_depth a, struct jitscope_frame_depth b) {
    return (struct jitscope_frame_depth){JITSCOPE_MIN(a.least, b.least), JITSCOPE_MAX(a.most, b.most)};
}

/* Makes the point and the path each allow for the other. Fails if the path has nothing new to say. */
static bool merge(struct point *point, struct jitscope_x86_stack *stack) {
    if (point->length && !stack->has_frame)
        return false;
    if (point->has_frame) {
        struct jitscope_frame_depth old = point->depth, both = either(old, stack->depth);
        if (both.least == old.least && both.most == old.most)
            return false;
        if (++point->changes >= MAX_CHANGES)
            both = (struct jitscope_frame_depth){both.least < old.least ? 0 : old.least,
                                                 both.most > old.most ? JITSCOPE_ANY_DEPTH : old.most};
        stack->depth = both;
    }
    point->depth = stack->depth;
    point->has_frame = stack->has_frame;
    return true;
}

static void note_answer(struct survey *survey, struct jitscope_frame_depth depth) {
    survey->answer.depth = survey->answer.has_frame ? either(survey->answer.depth, depth) : depth;
    survey->answer.has_frame = true;
}

static void pass_call(struct survey *survey, struct jitscope_x86_stack *stack) {
    if (stack->has_frame && !survey->has_computed_jump &&
        (!survey->body.has_frame || stack->depth.least < survey->body.depth.least))
        survey->body = *stack;
    /* Unlike C, some JITs have the callee drop its arguments. */
    if (!survey->knows_extent)
        stack->depth.least -= JITSCOPE_MIN(stack->pushed, stack->depth.least);
    stack->pushed = 0;
    stack->has_probe = false;
}

/* Returns whether the path goes straight on. Its address is already that of the next instruction. */
static bool follow_instruction(struct survey *survey, struct path *path,
                               const struct jitscope_x86_instruction *it) {
    enum jitscope_flow flow = jitscope_x86_instruction_flow(&it->instruction);
    if (flow == JITSCOPE_FLOW_ONWARD) {
        jitscope_x86_stack_step(&path->stack, it);
    } else if (flow == JITSCOPE_FLOW_CALL) {
        pass_call(survey, &path->stack);
    } else if (it->instruction.raw.imm[0].is_relative) {
        uint64_t target = path->address + (uint64_t)it->instruction.raw.imm[0].value.s;
        JITSCOPE_MUST_APPEND(&survey->paths, (struct path){target, path->stack});
    } else if (flow == JITSCOPE_FLOW_JUMP && path->stack.has_frame && !survey->has_computed_jump) {
        survey->body = path->stack;
        survey->has_computed_jump = true;
    }
    survey->has_any_depth |= path->stack.depth.most == JITSCOPE_ANY_DEPTH;
    return flow != JITSCOPE_FLOW_JUMP && flow != JITSCOPE_FLOW_END &&
           (survey->knows_extent || path->stack.has_frame);
}

/* Takes the branch that ends the loop as not taken. A thread may wait for a page anywhere within it. */
static void leave_probe(struct survey *survey, struct path *path,
                        const struct jitscope_x86_instruction *branch) {
    struct jitscope_x86_stack *stack = &path->stack;
    uint64_t start = path->address + (uint64_t)branch->instruction.raw.imm[0].value.s;
    if (survey->wanted >= start && survey->wanted < path->address)
        note_answer(survey, (struct jitscope_frame_depth){0, stack->probe.most});
    stack->depth = stack->probe;
    stack->has_probe = false;
}

static void follow_path(struct survey *survey, struct path path) {
    const struct part *part = find_part(survey, &path);
    struct jitscope_x86_instruction it;
    for (bool ends_probe = false;
         part && path.address - part->address < part->size && survey->instructions_left;) {
        size_t offset = path.address - part->address;
        if (!merge(&part->points[offset], &path.stack) ||
            !jitscope_x86_instruction_decode(part->bytes + offset, part->size - offset, &it.instruction,
                                             it.operands))
            return;
        survey->instructions_left--;
        part->points[offset].length = it.instruction.length;
        if (path.stack.has_frame && survey->wanted - path.address < it.instruction.length)
            note_answer(survey, path.stack.depth);
        path.address += it.instruction.length;
        if (ends_probe && it.instruction.mnemonic == ZYDIS_MNEMONIC_JNZ)
            leave_probe(survey, &path, &it);
        else if (!follow_instruction(survey, &path, &it))
            return;
        ends_probe = jitscope_x86_stack_ends_probe(&path.stack, &it);
    }
}

static void follow_paths(struct survey *survey, struct path first) {
    follow_path(survey, first);
    while (survey->paths.count > 0)
        follow_path(survey, survey->paths.items[--survey->paths.count]);
}

/* The cases of a switch and the handlers of exceptions, to which no branch leads, start as deep as the body.
 */
static void follow_unreached(struct survey *survey, const struct part *part) {
    ZydisDecodedInstruction instruction;
    for (size_t offset = 0; offset < part->size && survey->instructions_left;) {
        if (part->points[offset].length) {
            offset += part->points[offset].length;
            continue;
        }
        if (!jitscope_x86_instruction_decode(part->bytes + offset, part->size - offset, &instruction, NULL))
            return;
        if (instruction.mnemonic != ZYDIS_MNEMONIC_NOP)
            follow_paths(survey, (struct path){part->address + offset, survey->body});
        offset += instruction.length;
    }
}

/* Follows the code of `range` from `start`. Fails if that never comes to the address with a frame. */
static bool run_survey(const struct jitscope_code_view *view, struct jitscope_range range, uint64_t start,
                       bool knows_extent, uint64_t address, struct jitscope_frame_depth *depth_out) {
    struct survey survey = {
        .view = view, .wanted = address, .knows_extent = knows_extent, .instructions_left = MAX_INSTRUCTIONS};
    if (add_part(&survey, range))
        follow_paths(&survey, (struct path){.address = start});
    if (knows_extent && survey.body.has_frame && (survey.has_computed_jump || !survey.answer.has_frame)) {
        for (size_t i = 0; i < survey.part_count; i++)
            follow_unreached(&survey, &survey.parts[i]);
        /* What led to those blocks is not known. */
        if (survey.has_any_depth)
            survey.answer.depth.most = JITSCOPE_ANY_DEPTH;
    }
    for (size_t i = 0; i < survey.part_count; i++) {
        free(survey.parts[i].bytes);
        free(survey.parts[i].points);
    }
    free(survey.paths.items);
    *depth_out = survey.answer.depth;
    return survey.answer.has_frame && survey.instructions_left > 0;
}

/* A part that was split off has no prologue, but most jump back to the function that has. */
static bool measure_from_parent(const struct jitscope_code_view *view, struct jitscope_range part,
                                uint64_t address, struct jitscope_frame_depth *depth_out) {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZydisDecodedInstruction instruction;
    size_t tries = 0;
    for (uint64_t at = part.address;
         at - part.address < JITSCOPE_MIN(part.size, LARGEST_PART) && tries < MAX_PARTS;) {
        size_t size = view->read_code(view->context, at, bytes, sizeof bytes);
        if (!jitscope_x86_instruction_decode(bytes, size, &instruction, NULL))
            return false;
        at += instruction.length;
        uint64_t target = at + (uint64_t)instruction.raw.imm[0].value.s;
        struct jitscope_range parent;
        if (!instruction.raw.imm[0].is_relative || instruction.mnemonic == ZYDIS_MNEMONIC_CALL ||
            target - part.address < part.size || !view->find_function(view->context, target, &parent))
            continue;
        if (run_survey(view, parent, parent.address, true, address, depth_out))
            return true;
        tries++;
    }
    return false;
}

static bool sets_frame_pointer(const uint8_t *bytes) {
    /* Both spellings of `mov %rsp, %rbp`, and of `lea N(%rsp), %rbp` as Go and .NET have it. */
    static const uint8_t starts[][3] = {
        {0x48, 0x89, 0xe5}, {0x48, 0x8b, 0xec}, {0x48, 0x8d, 0x6c}, {0x48, 0x8d, 0xac}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(starts); i++)
        if (memcmp(bytes, starts[i], sizeof *starts) == 0)
            return true;
    return false;
}

/* Where a function starts is not known, so this takes the nearest prologue from which a path leads here. */
static bool measure_without_extent(const struct jitscope_code_view *view, uint64_t address,
                                   struct jitscope_frame_depth *depth_out) {
    enum { PAGE = 4096, PATTERN_SIZE = 3 };
    uint8_t bytes[FARTHEST_PROLOGUE + PAGE];
    uint64_t start = (address - JITSCOPE_MIN(address, FARTHEST_PROLOGUE)) / PAGE * PAGE;
    while (start < address &&
           view->read_code(view->context, start, bytes, address - start) != address - start)
        start += PAGE;
    struct jitscope_range range = {.address = start, .size = address - start + FARTHEST_PROLOGUE};
    size_t tries = 0;
    for (uint64_t end = address; end >= start + PATTERN_SIZE && tries < MAX_PROLOGUES; end--) {
        if (!sets_frame_pointer(bytes + (end - PATTERN_SIZE - start)))
            continue;
        if (run_survey(view, range, end - PATTERN_SIZE, false, address, depth_out))
            return true;
        tries++;
    }
    return false;
}

struct jitscope_frame_depth jitscope_x86_frame_depth_measure(const struct jitscope_code_view *view,
                                                             uint64_t address) {
    struct jitscope_range function;
    struct jitscope_frame_depth depth;
    bool is_measured = view->find_function(view->context, address, &function)
                           ? run_survey(view, function, function.address, true, address, &depth) ||
                                 measure_from_parent(view, function, address, &depth)
                           : measure_without_extent(view, address, &depth);
    return is_measured ? depth : any_depth;
}
