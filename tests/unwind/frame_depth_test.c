#include <string.h>

#include "base/array.h"
#include "profiler/arch/x86_64/callee.h"
#include "profiler/arch/x86_64/frame_depth.h"
#include "support/unit.h"

enum { CODE_ADDRESS = 0x10000, PART_SIZE = 64, PART_COUNT = 3, TRAP = 0xcc };

#define ENTER "\x55\x48\x89\xe5" /* push %rbp; mov %rsp, %rbp */
#define LEAVE "\xc9\xc3"
#define RESERVE_32 "\x48\x83\xec\x20"
#define OTHER_CALL "\xff\xd0"
#define THE_CALL "\xff\xd3" /* the one that is asked about */

/* Each part has an entry of unwind data, unless none has. */
struct program {
    uint8_t bytes[PART_COUNT * PART_SIZE];
    bool has_unwind_data;
    uint64_t slot; /* what every slot holds, or 0 if none can be read */
};

#define PUT(program, part, text) memcpy((program)->bytes + (part)*PART_SIZE, text, sizeof(text) - 1)

static struct program empty_program(bool has_unwind_data) {
    struct program program = {.has_unwind_data = has_unwind_data};
    memset(program.bytes, TRAP, sizeof program.bytes);
    return program;
}

static size_t read_code(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    const struct program *program = context;
    uint64_t offset = address - CODE_ADDRESS;
    if (offset >= sizeof program->bytes)
        return 0;
    size = JITSCOPE_MIN(size, sizeof program->bytes - offset);
    memcpy(bytes, program->bytes + offset, size);
    return size;
}

static bool find_function(void *context, uint64_t address, struct jitscope_range *function_out) {
    const struct program *program = context;
    *function_out = (struct jitscope_range){.address = address / PART_SIZE * PART_SIZE, .size = PART_SIZE};
    return program->has_unwind_data && address - CODE_ADDRESS < sizeof program->bytes;
}

static bool read_slot(void *context, uint64_t address, uint64_t *word_out) {
    (void)address;
    *word_out = ((const struct program *)context)->slot;
    return *word_out != 0;
}

static bool read_no_rule(void *context, uint16_t machine, uint64_t address,
                         struct jitscope_frame_rule *rule_out) {
    (void)context, (void)machine, (void)address, (void)rule_out;
    return false;
}

static struct jitscope_code_view view_of(struct program *program) {
    return (struct jitscope_code_view){program, NULL, read_no_rule, read_code, find_function, read_slot};
}

static void assert_depth(struct program *program, uint32_t least, uint32_t most) {
    const uint8_t *call = memmem(program->bytes, sizeof program->bytes, THE_CALL, strlen(THE_CALL));
    struct jitscope_code_view view = view_of(program);
    struct jitscope_frame_depth depth =
        jitscope_x86_frame_depth_measure(&view, CODE_ADDRESS + (uint64_t)(call - program->bytes) + 1);
    assert_int_equal(depth.least, least);
    assert_int_equal(depth.most, most);
}

#define ASSERT_DEPTH(has_unwind_data, text, least, most)                                                     \
    do {                                                                                                     \
        struct program program = empty_program(has_unwind_data);                                             \
        PUT(&program, 1, text);                                                                              \
        assert_depth(&program, least, most);                                                                 \
    } while (0)

static void fixed_frames_are_exact(void **state) {
    (void)state;
    for (int has_data = 0; has_data <= 1; has_data++) {
        /* push %rbx, and then an argument */
        ASSERT_DEPTH(has_data, ENTER "\x53" RESERVE_32 THE_CALL LEAVE, 40, 40);
        ASSERT_DEPTH(has_data, ENTER RESERVE_32 OTHER_CALL "\x50" THE_CALL LEAVE, 40, 40);
        /* An early return before the prologue, and one after it: jne 1f; ret; 1: */
        ASSERT_DEPTH(has_data, "\x75\x01\xc3" ENTER RESERVE_32 "\x75\x02" LEAVE THE_CALL LEAVE, 32, 32);
        /* lea 16(%rsp), %rbp */
        ASSERT_DEPTH(has_data, RESERVE_32 "\x48\x8d\x6c\x24\x10" THE_CALL, 16, 16);
    }
}

/* lea -0x4000(%rsp), %r11; 1: sub $0x1000, %rsp; cmp %r11, %rsp; jne 1b */
static void a_loop_of_stack_probes_is_exact(void **state) {
    (void)state;
    ASSERT_DEPTH(true,
                 ENTER
                 "\x4c\x8d\x9c\x24\x00\xc0\xff\xff\x48\x81\xec\x00\x10\x00\x00\x4c\x39\xdc\x75\xf4" THE_CALL,
                 0x4000, 0x4000);
}

static void a_case_of_a_switch_is_as_deep_as_its_jump(void **state) {
    (void)state;
    ASSERT_DEPTH(true, ENTER RESERVE_32 "\xff\xe0" LEAVE THE_CALL LEAVE, 32, 32);
}

static void a_cold_part_is_measured_from_its_function(void **state) {
    (void)state;
    struct program program = empty_program(true);
    PUT(&program, 0, THE_CALL "\xeb\x46");
    PUT(&program, 1, ENTER RESERVE_32 "\x75\xb6" LEAVE);
    assert_depth(&program, 32, 32);
}

static void other_frames_have_limits(void **state) {
    (void)state;
    /* and $-64, %rsp */
    ASSERT_DEPTH(true, ENTER "\x48\x83\xe4\xc0" RESERVE_32 THE_CALL, 32, 88);
    /* sub %rax, %rsp: before the call, and after it in a loop */
    ASSERT_DEPTH(true, ENTER RESERVE_32 "\x48\x29\xc4" THE_CALL, 32, JITSCOPE_ANY_DEPTH);
    ASSERT_DEPTH(true, ENTER RESERVE_32 THE_CALL "\x48\x29\xc4\xeb\xf9", 32, JITSCOPE_ANY_DEPTH);
    /* mov %rsp, %r12, and back */
    ASSERT_DEPTH(true, ENTER RESERVE_32 "\x49\x89\xe4" RESERVE_32 "\x4c\x89\xe4" THE_CALL, 32,
                 JITSCOPE_ANY_DEPTH);
    /* A JIT's callee may drop its argument. */
    ASSERT_DEPTH(false, ENTER RESERVE_32 "\x50" OTHER_CALL THE_CALL, 32, 40);
}

static void a_neighbours_prologue_is_not_taken(void **state) {
    (void)state;
    ASSERT_DEPTH(false, ENTER RESERVE_32 LEAVE RESERVE_32 THE_CALL, 0, JITSCOPE_ANY_DEPTH);
}

/* From a call at the start of the first part, to a function in the last. */
static enum jitscope_call_fit fit(struct program *program) {
    struct jitscope_code_view view = view_of(program);
    return jitscope_x86_callee_fit(&view, CODE_ADDRESS + 6, CODE_ADDRESS + 2 * PART_SIZE + 1);
}

static void calls_are_followed_through_tail_calls_and_stubs(void **state) {
    (void)state;
    struct program program = empty_program(true);
    PUT(&program, 0, "\x90\x90\x90\x90" OTHER_CALL);
    assert_int_equal(fit(&program), JITSCOPE_CALL_MAY_FIT);
    PUT(&program, 0, "\x90\xe8\x7a\x00\x00\x00");
    assert_int_equal(fit(&program), JITSCOPE_CALL_FITS);

    /* The rest call the middle part. */
    PUT(&program, 0, "\x90\xe8\x3a\x00\x00\x00");
    PUT(&program, 1, "\xc3");
    assert_int_equal(fit(&program), JITSCOPE_CALL_LEADS_ELSEWHERE);
    PUT(&program, 1, "\xeb\x3e");
    assert_int_equal(fit(&program), JITSCOPE_CALL_FITS);
    PUT(&program, 1, "\xff\xe0");
    assert_int_equal(fit(&program), JITSCOPE_CALL_MAY_FIT);
    PUT(&program, 1, "\xff\x25\x00\x10\x00\x00");
    assert_int_equal(fit(&program), JITSCOPE_CALL_MAY_FIT);
    program.slot = CODE_ADDRESS + 2 * PART_SIZE;
    assert_int_equal(fit(&program), JITSCOPE_CALL_FITS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_frames_are_exact),
        cmocka_unit_test(a_loop_of_stack_probes_is_exact),
        cmocka_unit_test(a_case_of_a_switch_is_as_deep_as_its_jump),
        cmocka_unit_test(a_cold_part_is_measured_from_its_function),
        cmocka_unit_test(other_frames_have_limits),
        cmocka_unit_test(a_neighbours_prologue_is_not_taken),
        cmocka_unit_test(calls_are_followed_through_tail_calls_and_stubs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
