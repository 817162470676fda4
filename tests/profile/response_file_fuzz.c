/* Words that are quoted again split into the same words. */
#include <stdlib.h>

#include "base/buffer.h"
#include "cli/command/response_file.h"

static void quote(struct jitscope_buffer *text, const char *word) {
    jitscope_buffer_u8(text, '"');
    for (; *word; word++) {
        if (*word == '"' || *word == '\\')
            jitscope_buffer_u8(text, '\\');
        jitscope_buffer_u8(text, *word);
    }
    jitscope_buffer_printf(text, "\"\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_error error;
    struct jitscope_arena arena = {0};
    struct jitscope_buffer text = {0};
    jitscope_words words = {0}, again = {0};
    jitscope_response_split(data, size, &arena, &error, &words);
    for (size_t i = 0; i < words.count; i++)
        quote(&text, words.items[i]);
    if (jitscope_response_split(text.data, text.size, &arena, &error, &again) < 0 ||
        again.count != words.count)
        abort();
    for (size_t i = 0; i < words.count; i++)
        if (strcmp(words.items[i], again.items[i]) != 0)
            abort();
    free(words.items);
    free(again.items);
    jitscope_buffer_free(&text);
    jitscope_arena_free(&arena);
    return 0;
}
