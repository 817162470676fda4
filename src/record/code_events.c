/* What the sources hand to the recorder. */
#include <stdarg.h>
#include <stdio.h>

#include "base/must.h"
#include "record/recorder_state.h"

enum { MAX_NOTES = 20 };

void jitscope_recorder_note(struct jitscope_recorder *recorder, const char *format, ...) {
    size_t count = recorder->notes.list.count;
    if (count > MAX_NOTES)
        return;
    char *sentence;
    va_list arguments;
    va_start(arguments, format);
    jitscope_must_succeed(vasprintf(&sentence, format, arguments));
    va_end(arguments);
    if (jitscope_strings_add(&recorder->notes, sentence, strlen(sentence)) > count)
        jitscope_writer_note(recorder->writer, count < MAX_NOTES ? sentence : "Further notes were left out.");
    free(sentence);
}

uint64_t jitscope_recorder_load_code(struct jitscope_recorder *recorder,
                                     const struct jitscope_occasion *occasion,
                                     const struct jitscope_code *code) {
    return jitscope_writer_code(recorder->writer, occasion, code, 0);
}

void jitscope_recorder_move_code(struct jitscope_recorder *recorder, const struct jitscope_occasion *occasion,
                                 uint64_t id, const uint64_t *addresses, size_t count) {
    jitscope_writer_move(recorder->writer, occasion, id, addresses, count);
}

uint64_t jitscope_recorder_load_object(struct jitscope_recorder *recorder,
                                       const struct jitscope_occasion *occasion, const char *name,
                                       const void *image, size_t size,
                                       const struct jitscope_recorded_section *sections,
                                       size_t section_count) {
    (void)image;
    return jitscope_writer_object(recorder->writer, occasion, name, size, sections, section_count);
}

void jitscope_recorder_unload(struct jitscope_recorder *recorder, const struct jitscope_occasion *occasion,
                              uint64_t id) {
    jitscope_writer_unload(recorder->writer, occasion, id);
}
