#include "profiler/vm/hotspot/x86_64.h"

#include <string.h>

#include "base/array.h"

enum { WORD = sizeof(uint64_t), LONGEST_PROLOGUE = 160, LONGEST_EPILOGUE = 8 };

/* An instruction: its first bytes, and how long it is with its operands. */
struct pattern {
    const char *start;
    size_t start_size, size;
};

// clang-format off
#define PATTERN(start, operand_size) {start, sizeof(start) - 1, sizeof(start) - 1 + (operand_size)}
// clang-format on

static const struct pattern enter = PATTERN("\x55\x48\x8b\xec", 0); /* push rbp; mov rbp, rsp */
static const struct pattern pop_rbp = PATTERN("\x5d", 0);
static const struct pattern jump = PATTERN("\xe9", 4);
static const struct pattern ret = PATTERN("\xc3", 0);
static const struct pattern direct_call = PATTERN("\xe8", 4);
static const struct pattern call_r10 = PATTERN("\x41\xff\xd2", 0);

/* What may lie between the end of a frame and the return: a safepoint poll, a test for an exception, or the
   bookkeeping of continuations or of JFR. r15 is the thread. */
static const struct pattern last_steps[] = {
    PATTERN("\x49\x3b\x67", 1), /* cmp rsp, [r15 + byte] */
    PATTERN("\x49\x3b\xa7", 4), /* cmp rsp, [r15 + word] */
    PATTERN("\x49\x83\x7f", 2), /* cmp qword [r15 + byte], byte */
    PATTERN("\x49\x81\x7f", 5), /* cmp qword [r15 + byte], word */
    PATTERN("\x49\xc7\x87", 8), /* mov qword [r15 + word], word */
    PATTERN("\x41\xc6\x87", 5), /* mov byte [r15 + word], byte */
    PATTERN("\x4d\x8b\x57", 1), /* mov r10, [r15 + byte] */
    PATTERN("\x4d\x8b\x97", 4), /* mov r10, [r15 + word] */
    PATTERN("\x49\xba", 8),     /* mov r10, address */
    PATTERN("\x41\x85\x02", 0), /* test [r10], eax */
    PATTERN("\x85\x05", 4),     /* test [rip + word], eax */
    PATTERN("\x0f\x87", 4),     /* ja */
    PATTERN("\x0f\x85", 4),     /* jne */
    PATTERN("\x0f\x82", 4),     /* jb */
    PATTERN("\x72", 1),         /* jb */
    PATTERN("\xc5\xf8\x77", 0), /* vzeroupper */
};

/* NULL unless that many bytes lie there. */
static const uint8_t *bytes_at(const struct jitscope_range *code, uint64_t address, size_t size) {
    uint64_t offset = address - code->address;
    return offset < code->size && size <= code->size - offset ? (const uint8_t *)code->bytes + offset : NULL;
}

static bool starts_at(const struct jitscope_range *code, uint64_t address, struct pattern pattern) {
    const uint8_t *bytes = bytes_at(code, address, pattern.size);
    return bytes && memcmp(bytes, pattern.start, pattern.start_size) == 0;
}

static bool ends_at(const struct jitscope_range *code, uint64_t address, struct pattern pattern) {
    return starts_at(code, address - pattern.size, pattern);
}

/* The signed operand of 4 bytes that ends an instruction. */
static uint64_t word_before(const struct jitscope_range *code, uint64_t address) {
    int32_t word = 0;
    const uint8_t *bytes = bytes_at(code, address - sizeof word, sizeof word);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return (uint64_t)(int64_t)word;
}

static uint64_t skip_last_steps(const struct jitscope_range *code, uint64_t address) {
    for (size_t steps = 0, i = 0; steps < LONGEST_EPILOGUE && i < JITSCOPE_COUNT_OF(last_steps);) {
        if (starts_at(code, address, last_steps[i++])) {
            address += last_steps[i - 1].size;
            steps++;
            i = 0;
        }
    }
    return address;
}

/* An exception leaves by a jump. */
static bool is_leaving(const struct jitscope_range *code, uint64_t address) {
    static const struct pattern short_unwind = PATTERN("\x48\x83\xc4", 2),
                                long_unwind = PATTERN("\x48\x81\xc4", 5);
    return starts_at(code, skip_last_steps(code, address), ret) ||
           (starts_at(code, address, jump) && ends_at(code, address, pop_rbp) &&
            (ends_at(code, address, short_unwind) || ends_at(code, address, long_unwind)));
}

enum jitscope_hotspot_stage jitscope_hotspot_x86_stage(const struct jitscope_range *code, uint64_t entry,
                                                       uint64_t frame_size, uint64_t address) {
    static const struct pattern short_push = PATTERN("\x55\x48\x83\xec", 1); /* push rbp; sub rsp, byte */
    static const struct pattern long_push = PATTERN("\x55\x48\x81\xec", 4);
    static const struct pattern reserve = PATTERN("\x48\x81\xec", 4); /* sub rsp, word */
    if (address <= entry || is_leaving(code, address))
        return JITSCOPE_HOTSPOT_ONLY_RETURN_ADDRESS;
    if (starts_at(code, address, pop_rbp) && is_leaving(code, address + 1))
        return JITSCOPE_HOTSPOT_RBP_PUSHED;
    for (uint64_t at = entry; address - entry < LONGEST_PROLOGUE && at - entry < LONGEST_PROLOGUE; at++) {
        bool enters = starts_at(code, at, enter);
        if (enters || starts_at(code, at, short_push) || starts_at(code, at, long_push))
            return address <= at                               ? JITSCOPE_HOTSPOT_ONLY_RETURN_ADDRESS
                   : address <= at + (enters ? enter.size : 1) ? JITSCOPE_HOTSPOT_RBP_PUSHED
                                                               : JITSCOPE_HOTSPOT_WHOLE_FRAME;
        if (starts_at(code, at, reserve) && word_before(code, at + reserve.size) == frame_size - WORD)
            return address <= at                  ? JITSCOPE_HOTSPOT_ONLY_RETURN_ADDRESS
                   : address == at + reserve.size ? JITSCOPE_HOTSPOT_RBP_UNSAVED
                                                  : JITSCOPE_HOTSPOT_WHOLE_FRAME;
    }
    return JITSCOPE_HOTSPOT_WHOLE_FRAME;
}

uint64_t jitscope_hotspot_x86_find_enter(const struct jitscope_range *code, uint64_t address, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (starts_at(code, address + i, enter))
            return address + i;
    return 0;
}

size_t jitscope_hotspot_x86_words_popped(const struct jitscope_range *code, uint64_t address) {
    enum { HIGH_REGISTER = 0x41, POP = 0x58, REGISTER_MASK = 0xf8, REGISTERS = 16 };
    size_t count = 0;
    for (const uint8_t *bytes; count < REGISTERS && (bytes = bytes_at(code, address, 2)); count++) {
        size_t prefix = bytes[0] == HIGH_REGISTER;
        if ((bytes[prefix] & REGISTER_MASK) != POP)
            break;
        address += prefix + 1;
    }
    return count;
}

size_t jitscope_hotspot_x86_call_before(const struct jitscope_range *code, uint64_t address) {
    enum { INDIRECT = 0xff, REGISTER_MASK = 0xf8, THROUGH_REGISTER = 0xd0 };
    static const struct pattern through_method = PATTERN("\xff\x53", 1); /* call [rbx + byte] */
    const uint8_t *last = bytes_at(code, address - 2, 2);
    if (ends_at(code, address, direct_call))
        return direct_call.size;
    if (ends_at(code, address, call_r10) || ends_at(code, address, through_method))
        return call_r10.size;
    return last && last[0] == INDIRECT && (last[1] & REGISTER_MASK) == THROUGH_REGISTER ? 2 : 0;
}

bool jitscope_hotspot_x86_follows_direct_call(const struct jitscope_range *code, uint64_t address) {
    return ends_at(code, address, direct_call);
}

uint64_t jitscope_hotspot_x86_call_target(const struct jitscope_range *code, uint64_t address) {
    static const struct pattern load_r10 = PATTERN("\x49\xba", 8);
    uint64_t target = 0, load_end = address - call_r10.size;
    const uint8_t *operand = bytes_at(code, load_end - WORD, WORD);
    if (operand && ends_at(code, address, call_r10) && ends_at(code, load_end, load_r10))
        memcpy(&target, operand, WORD);
    else if (ends_at(code, address, direct_call))
        target = address + word_before(code, address);
    return target;
}

bool jitscope_hotspot_x86_find_exit(const struct jitscope_range *code, uint64_t address,
                                    struct jitscope_hotspot_exit *exit_out) {
    enum { LONGEST_EXIT = 40 };
    /* pop A; mov rsp, B; and then, after any last steps, jmp A. */
    static const struct {
        struct pattern start, jump;
        enum jitscope_x86_register return_address, stack_pointer;
    } exits[] = {
        {PATTERN("\x41\x5d\x48\x8b\xe3", 0), PATTERN("\x41\xff\xe5", 0), JITSCOPE_R13, JITSCOPE_RBX},
        {PATTERN("\x5f\x49\x8b\xe3", 0), PATTERN("\xff\xe7", 0), JITSCOPE_RDI, JITSCOPE_R11},
        {PATTERN("\x5f\x49\x8b\xe5", 0), PATTERN("\xff\xe7", 0), JITSCOPE_RDI, JITSCOPE_R13},
        {PATTERN("\x58\x49\x8b\xe5", 0), PATTERN("\xff\xe0", 0), JITSCOPE_RAX, JITSCOPE_R13},
    };
    address = skip_last_steps(code, address);
    for (size_t back = 0; back < LONGEST_EXIT; back++) {
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(exits); i++) {
            if (!starts_at(code, address - back, exits[i].start))
                continue;
            uint64_t last = skip_last_steps(code, address - back + exits[i].start.size);
            *exit_out =
                (struct jitscope_hotspot_exit){back > 0, exits[i].return_address, exits[i].stack_pointer};
            if (address <= last && starts_at(code, last, exits[i].jump))
                return true;
        }
    }
    return false;
}
