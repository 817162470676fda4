#include "pgo/llvm/tiers/gates.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#include <jitscope/jitscope.h>

#include "pgo/llvm/cxx/rewrite.h"

#ifdef __x86_64__
#include <cpuid.h>

/* A gate is a no-op of one word, then `movabs $function, %r11; jmp *(%r11)`. No calling convention passes
 * anything in r11. Where it can be, the no-op is overwritten with a direct jump, which is faster. */
#define WIDE_NO_OP UINT64_C(0x0000000000841f0f)
enum { NEAR_JUMP = 0xe9, NEAR_JUMP_SIZE = 5, TRAP = 0xcc };

struct __attribute__((packed)) forwarding {
    uint8_t load[2];
    const struct jitscope_tier_function *function;
    uint8_t jump[3];
};

_Static_assert(offsetof(struct jitscope_tier_function, forward) == 0, "a gate jumps through the first word");
_Static_assert(offsetof(struct jitscope_tier_function, at_closed_gate) == 8,
               "the assembly below calls the second");

static struct forwarding forward_to(const struct jitscope_tier_function *function) {
    return (struct forwarding){{0x49, 0xbb}, function, {0x41, 0xff, 0x23}};
}

void jitscope_gate_closed(void);

/* XSAVE keeps the vector registers and the floating-point modes, in 2,688 bytes at most. LLVM then runs in
 * the default modes. */
__asm__(".pushsection .text\n"
        ".globl jitscope_gate_closed, jitscope_gate_change_stack\n"
        ".hidden jitscope_gate_closed, jitscope_gate_change_stack\n"
        ".type jitscope_gate_closed, @function\n"
        "jitscope_gate_closed:\n"
        "  .cfi_startproc\n"
        "  push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "  .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push %\\name; .endr\n"
        "  sub $2752, %rsp; and $-64, %rsp\n"
        "  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568; movq $0, \\offset(%rsp); .endr\n"
        "  mov $0xe7, %eax; xor %edx, %edx; xsave (%rsp)\n"
        "  fninit; movl $0x1f80, 2688(%rsp); ldmxcsr 2688(%rsp)\n"
        "  mov %r11, %rdi; call *8(%r11)\n"
        "  mov $0xe7, %eax; xor %edx, %edx; xrstor (%rsp)\n"
        "  lea -72(%rbp), %rsp\n"
        "  .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax; pop %\\name; .endr\n"
        "  pop %rbp; .cfi_def_cfa %rsp, 8\n"
        "  jmp *(%r11)\n"
        "  .cfi_endproc\n"
        ".size jitscope_gate_closed, . - jitscope_gate_closed\n"
        ".type jitscope_gate_change_stack, @function\n"
        "jitscope_gate_change_stack:\n"
        "  .cfi_startproc\n"
        "  push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "  mov %rdx, %rsp; call *%rsi\n"
        "  leave; .cfi_def_cfa %rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size jitscope_gate_change_stack, . - jitscope_gate_change_stack\n"
        ".popsection");

bool jitscope_gates_are_supported(void) {
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_OSXSAVE);
}

static size_t size_of_gates(const struct jitscope_llvm_tiers *tiers) {
    return tiers->deferred_count * JITSCOPE_GATE_SIZE;
}

/* Throughout the gates, the return address is on top of the stack. */
static void report(const struct jitscope_llvm_tiers *tiers) {
    struct __attribute__((packed)) {
        uint32_t common_size, common_id;
        uint8_t common[16];
        uint32_t size, distance_to_common;
        uint64_t start, length;
        uint32_t nothing_more, end;
    } frames = {20,
                0,
                {1, 'z', 'R', 0, 1, 0x78, 16, 1, 0, 0x0c, 7, 8, 0x90, 1},
                24,
                28,
                (uintptr_t)tiers->gates,
                size_of_gates(tiers),
                0,
                0};
    jitscope_code_load(tiers->agent,
                       &(struct jitscope_code){sizeof(struct jitscope_code), "jitscope.gates", tiers->gates,
                                               size_of_gates(tiers), .module = tiers->module,
                                               .eh_frame = &frames, .eh_frame_size = sizeof frames});
}

int jitscope_gates_create(struct jitscope_llvm_tiers *tiers,
                          void (*at_closed_gate)(struct jitscope_tier_function *)) {
    uint8_t *gate =
        mmap(NULL, size_of_gates(tiers), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (gate == MAP_FAILED)
        return -ENOMEM;
    tiers->gates = memset(gate, TRAP, size_of_gates(tiers));
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        if (function->role != JITSCOPE_ROLE_DEFERRED)
            continue;
        struct forwarding forwarding = forward_to(function);
        *(uint64_t *)gate = WIDE_NO_OP;
        memcpy(gate + sizeof(uint64_t), &forwarding, sizeof forwarding);
        function->forward = (uintptr_t)jitscope_gate_closed;
        function->at_closed_gate = at_closed_gate;
        function->gate = gate;
        function->entry = (uintptr_t)gate;
        gate += JITSCOPE_GATE_SIZE;
    }
    if (mprotect(tiers->gates, size_of_gates(tiers), PROT_READ | PROT_EXEC) < 0)
        return -ENOMEM;
    if (tiers->agent)
        report(tiers);
    return 0;
}

void jitscope_gates_free(const struct jitscope_llvm_tiers *tiers) {
    if (tiers->gates && tiers->agent)
        jitscope_code_unload(tiers->agent, tiers->gates);
    if (tiers->gates)
        munmap(tiers->gates, size_of_gates(tiers));
}

/* Where no page may be both written and run, every gate keeps its no-op. */
void jitscope_gate_update(const struct jitscope_tier_function *function) {
    const struct jitscope_llvm_tiers *tiers = function->tiers;
    int64_t distance = function->forward - ((uintptr_t)function->gate + NEAR_JUMP_SIZE);
    uint64_t first_word = function->tier > JITSCOPE_BASELINE && distance == (int32_t)distance
                              ? (uint64_t)(uint32_t)distance << 8 | NEAR_JUMP
                              : WIDE_NO_OP;
    if (*(uint64_t *)function->gate == first_word ||
        mprotect(tiers->gates, size_of_gates(tiers), PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        return;
    __atomic_store_n((uint64_t *)function->gate, first_word, __ATOMIC_RELEASE);
    mprotect(tiers->gates, size_of_gates(tiers), PROT_READ | PROT_EXEC);
}

void jitscope_gate_close(struct jitscope_tier_function *function) {
    uintptr_t baseline = function->code[JITSCOPE_BASELINE];
    atomic_compare_exchange_strong(&function->forward, &baseline, (uintptr_t)jitscope_gate_closed);
}

bool jitscope_gate_is_closed(const struct jitscope_tier_function *function) {
    return function->forward == (uintptr_t)jitscope_gate_closed;
}

/* Bytes, because IR cannot pass on every kind of argument untouched. */
void jitscope_gate_define(LLVMValueRef declaration, const struct jitscope_tier_function *function) {
    LLVMContextRef context = jitscope_ir_context(declaration);
    struct forwarding forwarding = forward_to(function);
    jitscope_cxx_set_prologue(
        declaration, LLVMConstStringInContext(context, (const char *)&forwarding, sizeof forwarding, true));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, declaration, ""));
    LLVMBuildUnreachable(builder);
    LLVMDisposeBuilder(builder);
}

#else

bool jitscope_gates_are_supported(void) {
    return false;
}

/* No function is deferred, so nothing else is called. */

int jitscope_gates_create(struct jitscope_llvm_tiers *tiers,
                          void (*at_closed_gate)(struct jitscope_tier_function *)) {
    (void)tiers, (void)at_closed_gate;
    return -ENOTSUP;
}

void jitscope_gates_free(const struct jitscope_llvm_tiers *tiers) {
    (void)tiers;
}

void jitscope_gate_update(const struct jitscope_tier_function *function) {
    (void)function;
}

void jitscope_gate_close(struct jitscope_tier_function *function) {
    (void)function;
}

bool jitscope_gate_is_closed(const struct jitscope_tier_function *function) {
    return !function;
}

void jitscope_gate_define(LLVMValueRef declaration, const struct jitscope_tier_function *function) {
    (void)declaration, (void)function;
}

void jitscope_gate_change_stack(void *argument, void *(*work)(void *), void *top) {
    (void)top;
    work(argument);
}

#endif
