#include "profiler/vm/cpython/strings.h"

#include "base/array.h"
#include "base/text.h"

enum { KIND_MASK = 7, IS_COMPACT = 1 << 3, IS_ASCII = 1 << 4, WIDEST = 4, LONGEST_STRING = 1 << 20 };

/* How Python keeps the bytes of a path that is not UTF-8. */
enum { FIRST_ESCAPED_BYTE = 0xdc80, LAST_ESCAPED_BYTE = 0xdcff };

static void encode(struct jitscope_cpython_string *string, const uint8_t *characters, size_t count,
                   size_t width) {
    size_t size = 0;
    for (size_t i = 0; i < count && size + WIDEST < sizeof string->text; i++) {
        uint32_t point = 0;
        memcpy(&point, characters + i * width, width);
        if ((point > 0 && point < 0x80) || (point >= FIRST_ESCAPED_BYTE && point <= LAST_ESCAPED_BYTE))
            string->text[size++] = (char)point;
        else if (jitscope_text_encode(point, string->text + size))
            size += strlen(string->text + size);
        else
            string->text[size++] = '?';
    }
    string->text[size] = '\0';
    string->size = size + 1;
}

static void copy_ascii(struct jitscope_cpython_string *string, const uint8_t *characters, size_t count) {
    _Static_assert(sizeof string->head < sizeof string->text, "what lies in the head fits");
    size_t size = strnlen((const char *)characters, count);
    memcpy(string->text, characters, size);
    string->text[size] = '\0';
    string->size = size + 1;
}

void jitscope_cpython_string_decode(struct jitscope_cpython_string *string,
                                    const struct jitscope_cpython_layout *layout,
                                    const struct jitscope_vm_memory *memory) {
    string->size = 0;
    if (string->head_size < JITSCOPE_MAX(layout->string.length, layout->string.state) + sizeof(uint64_t))
        return;
    uint64_t length = jitscope_cpython_u64_at(string->head, layout->string.length);
    uint32_t state = jitscope_cpython_u32_at(string->head, layout->string.state) >> layout->string.kind_shift;
    size_t width = state & KIND_MASK;
    if (length > LONGEST_STRING || (width != 1 && width != 2 && width != WIDEST))
        return;

    /* An instance of a subclass is not compact: where the others have their characters, it points to them. */
    uint64_t start =
        (state & IS_COMPACT) && (state & IS_ASCII) ? layout->string.ascii_data : layout->string.wide_data;
    size_t count = JITSCOPE_MIN(length, sizeof string->text);
    if ((state & IS_COMPACT) && start + count * width <= string->head_size) {
        if (state & IS_ASCII)
            copy_ascii(string, string->head + start, count);
        else
            encode(string, string->head + start, count, width);
        return;
    }
    uint8_t characters[sizeof string->text * WIDEST];
    uint64_t address =
        state & IS_COMPACT ? string->address + start : jitscope_vm_read_u64(memory, string->address + start);
    if (jitscope_vm_read(memory, address, characters, count * width))
        encode(string, characters, count, width);
}
