#include "cli/jit/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/must.h"
#include "cli/command/messages.h"

static void print_problem(void *context, enum jitscope_llvm_severity severity, const char *text) {
    (void)context;
    if (severity == JITSCOPE_LLVM_REMARK)
        return;
    /* LLVM quotes the IR that it objects to on lines of their own. */
    const char *label = severity == JITSCOPE_LLVM_WARNING ? "warning: " : "";
    while (*text) {
        int length = (int)strcspn(text, "\n");
        jitscope_cli_say("%s%.*s", label, length, text);
        text += length + (text[length] == '\n');
        label = "";
    }
}

static void print_all(void *context, enum jitscope_llvm_severity severity, const char *text) {
    if (severity == JITSCOPE_LLVM_REMARK)
        jitscope_cli_say("%s", text);
    else
        print_problem(context, severity, text);
}

struct jitscope_llvm_log jitscope_jit_log(bool with_remarks) {
    return (struct jitscope_llvm_log){.message = with_remarks ? print_all : print_problem};
}

void jitscope_jit_say(enum jitscope_llvm_severity severity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = jitscope_must_vformat(format, arguments);
    va_end(arguments);
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '\n')
        text[--length] = 0;
    print_problem(NULL, severity, text);
    free(text);
}
