#include "profiler/unwind/recovery.h"

#include "profiler/unwind/return_address.h"

enum { WORD = sizeof(uint64_t), MAX_TRIAL_STEPS = 16 * 1024 };

struct search {
    struct jitscope_unwind_table *table;
    const struct jitscope_stack_copy *stack;
    const struct jitscope_frame_state *frame;
    const struct jitscope_frame_rule *rule;
    size_t steps_left;
};

/* Where the callers that a place gives lead to. */
enum ending {
    ENDS_IN_NONSENSE,
    ENDS_OUT_OF_SIGHT,
    ENDS_WELL, /* at the thread's start, or in code that has no unwind data to check it by */
};

struct candidate {
    uint64_t place;
    enum jitscope_call_fit fit;
    enum ending ending;
    bool is_outermost; /* its caller is the thread's first frame */
};

static struct jitscope_frame_state with_frame_pointer(struct jitscope_frame_state frame, uint64_t place) {
    frame.registers[JITSCOPE_REGISTER_FP] = place;
    frame.known |= 1U << JITSCOPE_REGISTER_FP;
    return frame;
}

static bool step_from_place(const struct search *search, uint64_t place,
                            struct jitscope_frame_state *caller_out) {
    struct jitscope_frame_state frame = with_frame_pointer(*search->frame, place);
    return jitscope_frame_step(&frame, search->rule, search->stack, caller_out);
}

static enum jitscope_call_fit fit_of(const struct search *search, const struct jitscope_frame_state *callee,
                                     const struct jitscope_frame_state *caller) {
    uint64_t address = caller->registers[JITSCOPE_REGISTER_IP];
    if (caller->interrupted || jitscope_is_signal_return(search->table, address))
        return JITSCOPE_CALL_MAY_FIT;
    return jitscope_is_return_address(search->table, address)
               ? jitscope_unwind_table_fit(search->table, address, jitscope_frame_address(callee))
               : JITSCOPE_CALL_LEADS_ELSEWHERE;
}

/* A rule fails either because the copy ends, or because the frame pointer that it was given is none. */
static enum ending explain_failure(const struct jitscope_frame_state *frame,
                                   const struct jitscope_frame_rule *rule) {
    enum { LARGEST_FRAME = 1 << 23 };
    bool is_astray =
        rule->cfa.base == JITSCOPE_REGISTER_FP && jitscope_frame_knows(frame, JITSCOPE_REGISTER_FP) &&
        frame->registers[JITSCOPE_REGISTER_FP] - frame->registers[JITSCOPE_REGISTER_SP] > LARGEST_FRAME;
    return is_astray ? ENDS_IN_NONSENSE : ENDS_OUT_OF_SIGHT;
}

/* A fiber's first function returns to nothing, or to code that never called it. */
static bool may_start_fiber(const struct search *search, const struct jitscope_frame_state *caller) {
    uint64_t address = caller->registers[JITSCOPE_REGISTER_IP];
    return !caller->interrupted &&
           (address == 0 || (jitscope_unwind_table_origin(search->table, address) != JITSCOPE_NOT_CODE &&
                             !jitscope_is_return_address(search->table, address)));
}

static enum ending follow_callers(struct search *search, struct jitscope_frame_state frame) {
    for (struct jitscope_frame_state caller; search->steps_left > 0; frame = caller) {
        search->steps_left--;
        const struct jitscope_frame_rule *rule =
            jitscope_unwind_table_rule(search->table, jitscope_frame_address(&frame));
        if (!rule || jitscope_frame_rule_starts_thread(rule))
            return ENDS_WELL;
        if (!jitscope_frame_step(&frame, rule, search->stack, &caller))
            return explain_failure(&frame, rule);
        if (may_start_fiber(search, &caller))
            return ENDS_OUT_OF_SIGHT;
        if (fit_of(search, &frame, &caller) == JITSCOPE_CALL_LEADS_ELSEWHERE)
            return ENDS_IN_NONSENSE;
    }
    return ENDS_OUT_OF_SIGHT;
}

/* Fails if no call of this function can have left its frame there. */
static bool try_place(struct search *search, uint64_t place, struct candidate *candidate_out) {
    struct jitscope_frame_state caller;
    if (!step_from_place(search, place, &caller))
        return false;
    enum jitscope_call_fit fit = fit_of(search, search->frame, &caller);
    if (fit == JITSCOPE_CALL_LEADS_ELSEWHERE)
        return false;
    const struct jitscope_frame_rule *rule =
        jitscope_unwind_table_rule(search->table, jitscope_frame_address(&caller));
    *candidate_out = (struct candidate){place, fit, follow_callers(search, caller),
                                        rule && jitscope_frame_rule_starts_thread(rule)};
    return true;
}

/* Were the outer one a caller of the inner, both would end alike. */
static bool outweighs(const struct candidate *outer, const struct candidate *inner) {
    return outer->fit > inner->fit && outer->ending > inner->ending;
}

/* The innermost candidate may be left over from an earlier call, and the true one lie further out. Nothing
   tells those from a frame and its caller, so a rival that fits as well leaves the question open. */
static bool choose_place(struct search *search, struct jitscope_frame_depth depth, uint64_t *place_out) {
    uint64_t bottom = search->frame->registers[JITSCOPE_REGISTER_SP], word;
    struct candidate chosen = {0}, rival;
    bool refused_sure_fit = false;
    for (uint64_t distance = depth.least;
         distance <= depth.most && jitscope_stack_copy_read(search->stack, bottom + distance, &word);
         distance += WORD) {
        if (!try_place(search, bottom + distance, &rival))
            continue;
        if (rival.ending == ENDS_IN_NONSENSE)
            refused_sure_fit |= rival.fit == JITSCOPE_CALL_FITS;
        else if (!chosen.place || outweighs(&rival, &chosen))
            chosen = rival;
        else if (rival.fit >= chosen.fit && !rival.is_outermost)
            return false;
    }
    /* An odd caller further out may have spoilt the true one, so nothing weaker is taken in its place. */
    if (refused_sure_fit && chosen.fit != JITSCOPE_CALL_FITS)
        return false;
    *place_out = chosen.place;
    bool saw_all = jitscope_stack_copy_read(search->stack, bottom + depth.most + WORD, &word);
    return chosen.place && (saw_all || chosen.ending == ENDS_WELL);
}

bool jitscope_frame_pointer_recover(struct jitscope_unwind_table *table, const struct jitscope_arch *arch,
                                    const struct jitscope_stack_copy *stack,
                                    struct jitscope_frame_state *frame) {
    uint64_t address = jitscope_frame_address(frame);
    enum jitscope_code_origin origin = jitscope_unwind_table_origin(table, address);
    const struct jitscope_frame_rule *rule = jitscope_unwind_table_rule(table, address);
    if (origin == JITSCOPE_NOT_CODE || (rule && rule->cfa.base != JITSCOPE_REGISTER_FP))
        return false;
    struct search search = {table, stack, frame, rule ? rule : &arch->frame_pointer_rule, MAX_TRIAL_STEPS};
    struct jitscope_frame_depth depth = jitscope_unwind_table_depth(table, address);
    /* Code that was not seen to set a frame pointer may have none, and any that was found would be a
     * caller's. */
    if (!rule && depth.least == 0 && depth.most == JITSCOPE_ANY_DEPTH)
        return false;
    uint64_t place = frame->registers[JITSCOPE_REGISTER_SP] + depth.least;
    struct jitscope_frame_state caller;
    if (depth.least == depth.most
            ? !step_from_place(&search, place, &caller) ||
                  !jitscope_may_follow_frame_pointer(table, caller.registers[JITSCOPE_REGISTER_IP])
            : !choose_place(&search, depth, &place))
        return false;
    *frame = with_frame_pointer(*frame, place);
    return true;
}
