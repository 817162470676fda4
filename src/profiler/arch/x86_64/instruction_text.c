#include "profiler/arch/x86_64/instruction_text.h"

#include "base/must.h"
#include "base/text.h"
#include "profiler/arch/x86_64/decoding.h"

enum { MNEMONIC_WIDTH = 7, TOKENS_SIZE = 512 };

static void set_up(ZydisFormatter *formatter, bool att_syntax) {
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } settings[] = {
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
    };
    ZydisFormatterInit(formatter, att_syntax ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(settings); i++)
        ZydisFormatterSetProperty(formatter, settings[i].property, settings[i].value);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, !att_syntax);
}

/* Zydis says `jnbe` where compilers, objdump and perf say `ja`. */
static void append_with_usual_condition(struct jitscope_buffer *text, const char *mnemonic) {
    static const char *const stems[] = {"j", "set", "cmov"};
    static const struct {
        const char *zydis, *usual;
    } conditions[] = {{"z", "e"}, {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(stems); i++) {
        for (size_t j = 0; jitscope_text_starts_with(mnemonic, stems[i]) && j < JITSCOPE_COUNT_OF(conditions);
             j++) {
            if (strcmp(mnemonic + strlen(stems[i]), conditions[j].zydis) == 0) {
                jitscope_buffer_printf(text, "%s%s", stems[i], conditions[j].usual);
                return;
            }
        }
    }
    jitscope_buffer_printf(text, "%s", mnemonic);
}

static const char *size_letter(unsigned bits) {
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : "q";
}

static bool takes_size_suffix(const ZydisDecodedInstruction *instruction) {
    ZydisInstructionCategory category = instruction->meta.category;
    return instruction->meta.isa_ext == ZYDIS_ISA_EXT_BASE &&
           (category == ZYDIS_CATEGORY_BINARY || category == ZYDIS_CATEGORY_LOGICAL ||
            category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE ||
            instruction->mnemonic == ZYDIS_MNEMONIC_MOV || instruction->mnemonic == ZYDIS_MNEMONIC_LEA);
}

/* Zydis puts a size after any mnemonic with a memory operand, even `setz` and `movss`; only x87's need it. */
static void append_att_mnemonic(struct jitscope_buffer *text, const struct jitscope_x86_instruction *decoded,
                                const char *token) {
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    const char *plain = ZydisMnemonicGetString(mnemonic);
    const ZydisDecodedOperand *operands = decoded->operands;
    if (mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
        mnemonic == ZYDIS_MNEMONIC_MOVSXD)
        jitscope_buffer_printf(text, "%.4s%s%s", plain, size_letter(operands[1].size),
                               size_letter(operands[0].size));
    else if (takes_size_suffix(&decoded->instruction))
        jitscope_buffer_printf(text, "%s%s", plain, size_letter(operands[0].size));
    else
        append_with_usual_condition(text,
                                    decoded->instruction.meta.isa_ext == ZYDIS_ISA_EXT_X87 ? token : plain);
}

static void append_mnemonic(bool att_syntax, struct jitscope_buffer *text,
                            const struct jitscope_x86_instruction *decoded, const char *token) {
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_MOV && decoded->instruction.raw.imm[0].size == 64)
        jitscope_buffer_printf(text, "movabs");
    else if (att_syntax)
        append_att_mnemonic(text, decoded, token);
    else
        append_with_usual_condition(text, token);
    if (!decoded->instruction.operand_count_visible)
        return;
    enum jitscope_flow flow = jitscope_x86_instruction_flow(&decoded->instruction);
    bool is_computed = (flow == JITSCOPE_FLOW_JUMP || flow == JITSCOPE_FLOW_CALL) &&
                       decoded->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
    jitscope_buffer_printf(text, "%*s %s", (int)(MNEMONIC_WIDTH - JITSCOPE_MIN(text->size, MNEMONIC_WIDTH)),
                           "", att_syntax && is_computed ? "*" : "");
}

/* A number below ten needs no base. */
static void append_number(struct jitscope_buffer *text, const char *token) {
    const char *base = strstr(token, "0x");
    if (base && strlen(base) == strlen("0x9") && base[2] <= '9')
        jitscope_buffer_printf(text, "%.*s%c", (int)(base - token), token, base[2]);
    else
        jitscope_buffer_printf(text, "%s", token);
}

static char *spell(const struct jitscope_x86_instruction *decoded, uint64_t address, bool att_syntax) {
    ZydisFormatter formatter;
    set_up(&formatter, att_syntax);
    /* Zydis shows a long nop's unused register field as an operand. */
    ZydisDecodedInstruction shown = decoded->instruction;
    if (shown.mnemonic == ZYDIS_MNEMONIC_NOP)
        shown.operand_count_visible = JITSCOPE_MIN(shown.operand_count_visible, 1);
    char tokens[TOKENS_SIZE];
    const ZydisFormatterToken *token;
    ZyanStatus status =
        ZydisFormatterTokenizeInstruction(&formatter, &shown, decoded->operands, shown.operand_count_visible,
                                          tokens, sizeof tokens, address, &token, NULL);
    if (ZYAN_FAILED(status))
        return jitscope_must_format("%s", ZydisMnemonicGetString(decoded->instruction.mnemonic));
    struct jitscope_buffer text = {0};
    ZydisTokenType type = ZYDIS_TOKEN_INVALID;
    for (; ZYAN_SUCCESS(status); status = ZydisFormatterTokenNext(&token)) {
        bool follows_mnemonic = type == ZYDIS_TOKEN_MNEMONIC;
        const char *value;
        ZydisFormatterTokenGetValue(token, &type, &value);
        if (type == ZYDIS_TOKEN_MNEMONIC)
            append_mnemonic(att_syntax, &text, decoded, value);
        else if (type == ZYDIS_TOKEN_IMMEDIATE || type == ZYDIS_TOKEN_DISPLACEMENT)
            append_number(&text, value);
        else if (type == ZYDIS_TOKEN_DELIMITER && !att_syntax && (*value == '+' || *value == '-'))
            jitscope_buffer_printf(&text, " %s ", value);
        else if (type != ZYDIS_TOKEN_WHITESPACE || !follows_mnemonic)
            jitscope_buffer_printf(&text, "%s", value);
    }
    return jitscope_must_have(text.failed ? NULL : text.data);
}

char *jitscope_x86_instruction_spell(const struct jitscope_range *code, bool att_syntax,
                                     struct jitscope_decoded *decoded_out) {
    struct jitscope_x86_instruction decoded;
    jitscope_x86_instruction_decode(code->bytes, code->size, &decoded.instruction, decoded.operands);
    *decoded_out = jitscope_x86_instruction_summarise(&decoded, code->address);
    return spell(&decoded, code->address, att_syntax);
}
