#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "object/arch/x86_64.h"
#include "profiler/arch/x86_64/decoding.h"
#include "profiler/arch/x86_64/lookahead.h"
#include "support/unit.h"

enum { CODE_ADDRESS = 0x1000, PLENTY = 10000 };

struct snippet {
    const char *bytes;
    size_t size;
};

#define SNIPPET(text) ((struct snippet){text, sizeof(text) - 1})

static size_t read_snippet(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    const struct snippet *snippet = context;
    uint64_t offset = address - CODE_ADDRESS;
    if (offset >= snippet->size)
        return 0;
    size = JITSCOPE_MIN(size, snippet->size - offset);
    memcpy(bytes, snippet->bytes + offset, size);
    return size;
}

static enum jitscope_frame_exit look(struct snippet snippet, struct jitscope_frame_rule *rule_out) {
    struct jitscope_code_view view = {.context = &snippet, .read_code = read_snippet};
    size_t allowance = PLENTY;
    return jitscope_x86_lookahead_run(&view, CODE_ADDRESS, &allowance, rule_out);
}

static void assert_rule(struct snippet snippet, unsigned base, int offset, bool keeps_frame_pointer) {
    struct jitscope_frame_rule rule;
    assert_int_equal(look(snippet, &rule), JITSCOPE_FRAME_EXIT_RETURN);
    assert_int_equal(rule.cfa.base, base);
    assert_int_equal(rule.cfa.offset, offset);
    assert_int_equal((rule.kept & 1U << JITSCOPE_RBP) != 0, keeps_frame_pointer);
}

static void prologues_and_epilogues(void **state) {
    (void)state;
    /* push %rbp; mov %rsp, %rbp */
    assert_rule(SNIPPET("\x55\x48\x89\xe5"), JITSCOPE_RSP, 8, true);
    assert_rule(SNIPPET("\x48\x89\xe5"), JITSCOPE_RSP, 16, false);
    /* leave; ret $16 */
    assert_rule(SNIPPET("\xc9\xc2\x10\x00"), JITSCOPE_RBP, 32, false);
    /* pop %rbp; jmp *%rax */
    assert_rule(SNIPPET("\x5d\xff\xe0"), JITSCOPE_RSP, 16, false);
}

/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
static void each_instruction_of_pythons_trampoline(void **state) {
    (void)state;
    assert_rule(SNIPPET("\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"), JITSCOPE_RSP, 8, true);
    assert_rule(SNIPPET("\xff\xd1\x48\x83\xc4\x08\xc3"), JITSCOPE_RSP, 16, true);
    assert_rule(SNIPPET("\x48\x83\xc4\x08\xc3"), JITSCOPE_RSP, 16, true);
    assert_rule(SNIPPET("\xc3"), JITSCOPE_RSP, 8, true);
}

static void newer_instructions_are_passed(void **state) {
    (void)state;
    /* nop %eax; vpternlogd $1, %ymm16, %ymm17, %ymm18; kmovd %k0, %eax; pop %rbx; ret */
    assert_rule(SNIPPET("\x0f\x1f\xc0\x62\xa3\x75\x20\x25\xd0\x01\xc5\xfb\x93\xc0\x5b\xc3"), JITSCOPE_RSP, 16,
                true);
}

static void code_that_cannot_be_followed_gives_no_rule(void **state) {
    (void)state;
    struct jitscope_frame_rule rule;
    /* An endless loop, a computed jump, a stack pointer from a register, a trap, and the end of memory. */
    const struct snippet snippets[] = {SNIPPET("\xeb\xfe"), SNIPPET("\xff\xe0"), SNIPPET("\x48\x89\xc4\xc3"),
                                       SNIPPET("\xcc\xc3"), SNIPPET("\x90")};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(snippets); i++)
        assert_int_equal(look(snippets[i], &rule), JITSCOPE_FRAME_EXIT_UNKNOWN);
    assert_int_equal(look(SNIPPET("\xff\xe1"), &rule), JITSCOPE_FRAME_EXIT_DISPATCH);
}

static size_t read_image(void *context, uint64_t address, uint8_t *bytes, size_t size) {
    return jitscope_elf_read_code(context, address, bytes, size);
}

/* The unwinder also checks each caller that it finds, which catches most of the wrong rules: those that
 * follow a call which does not return. */
static void it_agrees_with_the_compiler_on_the_c_library(void **state) {
    (void)state;
    enum { INSTRUCTIONS = 100000, STRIDE = 37 };
    Dl_info library;
    void *start = dlsym(RTLD_DEFAULT, "gnu_get_libc_version");
    struct jitscope_elf *image;
    assert_true(dladdr(start, &library));
    assert_int_equal(
        jitscope_elf_open_file(open(library.dli_fname, O_RDONLY), library.dli_fname, NULL, &image), 0);
    struct jitscope_code_view view = {.context = image, .read_code = read_image};

    ZydisDecodedInstruction instruction;
    const uint8_t *base = library.dli_fbase;
    uint64_t address = (uintptr_t)start - (uintptr_t)base;
    size_t compared = 0, right = 0, wrong = 0;
    for (int i = 0; i < INSTRUCTIONS && jitscope_x86_instruction_decode(
                                            base + address, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction, NULL);
         i++, address += instruction.length) {
        struct jitscope_frame_rule truth, guess;
        size_t allowance = PLENTY;
        if (i % STRIDE != 0 || instruction.mnemonic == ZYDIS_MNEMONIC_NOP ||
            jitscope_frame_rule_in_image(image, address, &truth) < 0)
            continue;
        compared++;
        if (jitscope_x86_lookahead_run(&view, address, &allowance, &guess) == JITSCOPE_FRAME_EXIT_RETURN &&
            guess.cfa.base == truth.cfa.base)
            ++*(guess.cfa.offset == truth.cfa.offset ? &right : &wrong);
    }
    print_message("of %zu instructions, %zu right and %zu wrong\n", compared, right, wrong);
    assert_true(compared > 1000 && right > compared * 75 / 100 && wrong < compared * 3 / 100);
    jitscope_elf_close(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prologues_and_epilogues),
        cmocka_unit_test(each_instruction_of_pythons_trampoline),
        cmocka_unit_test(newer_instructions_are_passed),
        cmocka_unit_test(code_that_cannot_be_followed_gives_no_rule),
        cmocka_unit_test(it_agrees_with_the_compiler_on_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
