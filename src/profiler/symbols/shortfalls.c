#include "profiler/symbols/shortfalls.h"

#include "base/must.h"
#include "object/image.h"

static const struct {
    enum jitscope_elf_shortfall shortfall;
    const char *sentence; /* after the binary's name */
} explanations[] = {
    {JITSCOPE_ELF_OVERWRITTEN, "was overwritten while it was in use, so some of its functions are unnamed."},
    {JITSCOPE_ELF_EXPORTS_ONLY,
     "could not be opened, so it was read from the process, which has only its exported names. Keep the "
     "file, or record as root, to get the rest."},
    {JITSCOPE_ELF_BAD_MINI_DEBUG_INFO,
     "has MiniDebugInfo (.gnu_debugdata) that cannot be unpacked, so only its exported functions are named."},
    {JITSCOPE_ELF_BAD_COMPRESSION,
     "has no lines or inlined calls, because its compressed debug sections are damaged, or use neither zlib "
     "nor zstd."},
    {JITSCOPE_ELF_BAD_DWARF, "has no lines or inlined calls, because elfutils cannot read its DWARF."},
    {JITSCOPE_ELF_NO_SUPPLEMENT,
     "has no lines or inlined calls, because the supplementary debug file that dwz made for it is missing, "
     "or is of another build."},
    {JITSCOPE_ELF_NO_SPLIT_UNIT,
     "lacks inlined calls, because some of its split DWARF is missing or is of another build. Keep the .dwo "
     "files where they were made, or put a .dwp package beside it."},
};

void jitscope_shortfalls_note(struct jitscope_writer *writer, const char *module, unsigned shortfalls) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(explanations); i++) {
        if (!(shortfalls & explanations[i].shortfall))
            continue;
        char *note = jitscope_must_format("%s %s", module, explanations[i].sentence);
        jitscope_writer_note(writer, note);
        free(note);
    }
}
