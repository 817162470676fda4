#include "object/escapes.h"

#include "base/array.h"
#include "base/text.h"

enum { FIRST_OUTSIDE_ASCII = 0x80, LONGEST_CHARACTER = 4, MAX_DIGITS = 8 };

/* Writes what the escape at `text` stands for, which is shorter, and returns the escape's length; or 0. */
typedef size_t decoder(const char *text, char character_out[LONGEST_CHARACTER + 1]);

static void undo(char *text, decoder *decode) {
    char *end = text;
    while (*text) {
        char character[LONGEST_CHARACTER + 1] = "";
        size_t length = decode(text, character);
        if (length == 0)
            *end++ = *text++;
        else
            end = mempcpy(end, character, strlen(character));
        text += length;
    }
    *end = '\0';
}

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (count < MAX_DIGITS && text[count] && strchr("0123456789abcdef", text[count]))
        count++;
    return count;
}

/* 0 unless there are that many digits. */
static uint32_t read_number(const char *text, size_t digit_count) {
    char digits[MAX_DIGITS + 1] = "";
    return count_digits(text) < digit_count ? 0 : strtoul(memcpy(digits, text, digit_count), NULL, 16);
}

static size_t decode_rust(const char *text, char character_out[LONGEST_CHARACTER + 1]) {
    static const char *const marks[][2] = {{"$SP$", "@"}, {"$BP$", "*"}, {"$RF$", "&"},
                                           {"$LT$", "<"}, {"$GT$", ">"}, {"$LP$", "("},
                                           {"$RP$", ")"}, {"$C$", ","},  {"..", "::"}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(marks); i++) {
        if (jitscope_text_starts_with(text, marks[i][0])) {
            memcpy(character_out, marks[i][1], strlen(marks[i][1]) + 1);
            return strlen(marks[i][0]);
        }
    }
    if (!jitscope_text_starts_with(text, "$u"))
        return 0;
    const char *digits = text + strlen("$u");
    size_t count = count_digits(digits);
    return digits[count] == '$' && jitscope_text_encode(read_number(digits, count), character_out)
               ? strlen("$u$") + count
               : 0;
}

void jitscope_escapes_undo_rust(char *name) {
    if (strstr(name, "$u"))
        undo(name, decode_rust);
}

static size_t decode_numba(const char *text, char character_out[LONGEST_CHARACTER + 1]) {
    size_t length = 0;
    for (size_t i = 0; i < LONGEST_CHARACTER && text[length] == '_'; i++) {
        uint32_t byte = read_number(text + length + 1, 2);
        if (byte < FIRST_OUTSIDE_ASCII)
            break;
        character_out[i] = (char)byte;
        length += strlen("_c3");
        if (jitscope_text_is_printable(character_out))
            return length;
    }
    return 0;
}

void jitscope_escapes_undo_numba(char *name) {
    undo(name, decode_numba);
}

static size_t decode_ada(const char *text, char character_out[LONGEST_CHARACTER + 1]) {
    static const struct {
        const char *mark;
        size_t digit_count;
    } forms[] = {{"U", 2}, {"W", 4}, {"WW", 8}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(forms); i++) {
        size_t length = strlen(forms[i].mark);
        uint32_t point = jitscope_text_starts_with(text, forms[i].mark)
                             ? read_number(text + length, forms[i].digit_count)
                             : 0;
        if (point >= FIRST_OUTSIDE_ASCII && jitscope_text_encode(point, character_out))
            return length + forms[i].digit_count;
    }
    return 0;
}

/* GNAT joins a unit to its subprogram with "__", and writes everything else in lower case. */
void jitscope_escapes_undo_ada(char *symbol) {
    if (!jitscope_text_starts_with(symbol, "_ada_") && (*symbol == '_' || !strstr(symbol, "__")))
        return;
    for (const char *rest = symbol; *(rest += strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789_."));) {
        char character[LONGEST_CHARACTER + 1];
        size_t length = decode_ada(rest, character);
        if (length == 0)
            return;
        rest += length;
    }
    undo(symbol, decode_ada);
}
