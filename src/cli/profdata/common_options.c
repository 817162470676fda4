#include "cli/profdata/common_options.h"

/* Build systems look for "LLVM version" to learn which options they may give. */
int jitscope_profdata_print_version(void) {
    puts("jitscope profdata " JITSCOPE_VERSION_TEXT
         "\n  Takes the options of llvm-profdata, LLVM version 22.1.0");
    return EXIT_SUCCESS;
}
