#include "profiler/arch/thread.h"

#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "object/arch/x86_64.h"

enum { LONG_MODE_SEGMENT = 0x33, SYSCALL_INSTRUCTION_SIZE = 2, RED_ZONE = 128, I386_CLONE = 120 };

/* The CPU sets it at a fault, and at an interrupt within a repeated string instruction. */
enum { RESUME_FLAG = 1 << 16 };

bool jitscope_thread_state_read(pid_t tid, struct jitscope_thread_state *state_out) {
    struct user_regs_struct all;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &all) < 0)
        return false;
    *state_out = (struct jitscope_thread_state){
        .registers = {[JITSCOPE_RIP] = all.rip,
                      [JITSCOPE_RSP] = all.rsp,
                      [JITSCOPE_RBP] = all.rbp,
                      [JITSCOPE_RAX] = all.rax,
                      [JITSCOPE_RDX] = all.rdx,
                      [JITSCOPE_RCX] = all.rcx,
                      [JITSCOPE_RBX] = all.rbx,
                      [JITSCOPE_RSI] = all.rsi,
                      [JITSCOPE_RDI] = all.rdi,
                      [JITSCOPE_R8] = all.r8,
                      [JITSCOPE_R9] = all.r9,
                      [JITSCOPE_R10] = all.r10,
                      [JITSCOPE_R11] = all.r11,
                      [JITSCOPE_R12] = all.r12,
                      [JITSCOPE_R13] = all.r13,
                      [JITSCOPE_R14] = all.r14,
                      [JITSCOPE_R15] = all.r15},
        .is_native = all.cs == LONG_MODE_SEGMENT,
        .in_system_call = (int64_t)all.orig_rax >= 0,
        .may_be_in_fault = all.eflags & RESUME_FLAG,
        .call = {all.orig_rax, {all.rdi, all.rsi, all.rdx, all.r10, all.r8, all.r9}},
        .result = (int64_t)all.rax,
        .unused_stack = all.rsp - RED_ZONE,
        .saved = all};
    return true;
}

bool jitscope_thread_state_clones_untraced(const struct jitscope_thread_state *state) {
    uint64_t flags = state->is_native ? state->saved.rdi : state->saved.rbx;
    return state->call.number == (state->is_native ? SYS_clone : I386_CLONE) && flags & CLONE_UNTRACED;
}

void jitscope_thread_state_repeat_call(pid_t tid, const struct jitscope_thread_state *state,
                                       const struct jitscope_system_call *call) {
    struct user_regs_struct all = state->saved;
    all.rip -= SYSCALL_INSTRUCTION_SIZE;
    all.orig_rax = UINT64_MAX; /* or the kernel might restart the call a second time */
    all.rax = call->number;
    all.rdi = call->arguments[0];
    all.rsi = call->arguments[1];
    all.rdx = call->arguments[2];
    all.r10 = call->arguments[3];
    all.r8 = call->arguments[4];
    all.r9 = call->arguments[5];
    ptrace(PTRACE_SETREGS, tid, NULL, &all);
}

void jitscope_thread_state_restore(pid_t tid, const struct jitscope_thread_state *state) {
    struct user_regs_struct all = state->saved;
    all.rax = (uint64_t)state->result;
    ptrace(PTRACE_SETREGS, tid, NULL, &all);
}

bool jitscope_thread_state_replace_start(pid_t tid, const struct jitscope_thread_state *state, uint64_t path,
                                         uint64_t arguments, uint64_t variables) {
    /* The exec has yet to return, and will overwrite RAX when it does. */
    static const uint8_t code[sizeof(uint64_t)] = {0xb0, SYS_execve, /* mov al, SYS_execve */
                                                   0x0f, 0x05,       /* syscall */
                                                   0x0f, 0x0b};      /* ud2 */
    uint64_t word;
    memcpy(&word, code, sizeof word);
    struct user_regs_struct all = state->saved;
    all.rdi = path;
    all.rsi = arguments;
    all.rdx = variables;
    return ptrace(PTRACE_POKETEXT, tid, all.rip, word) == 0 && ptrace(PTRACE_SETREGS, tid, NULL, &all) == 0;
}
