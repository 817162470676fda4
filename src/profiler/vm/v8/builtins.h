/* V8's builtins and bytecode handlers. They lie in one blob in its binary, which it may map or copy a second
 * time, close to the code that it generates. */
#ifndef JITSCOPE_PROFILER_VM_V8_BUILTINS_H
#define JITSCOPE_PROFILER_VM_V8_BUILTINS_H

#include "profiler/vm/body.h"
#include "profiler/vm/v8/image.h"

/* The last three run in the frame of a JavaScript function, which no other machine frame stands for. */
enum jitscope_v8_role {
    JITSCOPE_V8_ROLE_UNREAD,
    JITSCOPE_V8_ROLE_PLAIN,
    JITSCOPE_V8_ROLE_HANDLER,
    JITSCOPE_V8_ROLE_INTERPRETER,
    JITSCOPE_V8_ROLE_BASELINE_PROLOGUE,
    JITSCOPE_V8_ROLE_BASELINE_EPILOGUE,
};

struct jitscope_v8_builtin {
    uint32_t offset, size; /* in the blob */
    uint32_t id;
    enum jitscope_v8_role role;
    struct jitscope_vm_body *body; /* NULL if it cannot be read */
};

enum { JITSCOPE_V8_BLOB_COPIES = 64 };

struct jitscope_v8_builtins {
    const struct jitscope_vm_subject *subject;
    struct jitscope_v8_blob blob;
    uint64_t names, size;
    bool have_symbols;                               /* so that they are named as the rest of the binary is */
    JITSCOPE_ARRAY(struct jitscope_v8_builtin) list; /* by offset */

    uint64_t *page_hashes;
    uint64_t copies[JITSCOPE_V8_BLOB_COPIES];
    size_t copy_count; /* ever found */
};

/* Fails if their table cannot be found. */
bool jitscope_v8_builtins_init(struct jitscope_v8_builtins *builtins,
                               const struct jitscope_vm_subject *subject,
                               const struct jitscope_v8_blob *blob);
void jitscope_v8_builtins_free(struct jitscope_v8_builtins *builtins);

/* By an address in the binary's own blob. A builtin is read when it is first found. */
const struct jitscope_v8_builtin *jitscope_v8_builtins_find(struct jitscope_v8_builtins *builtins,
                                                            uint64_t address);

/* For an address in a copy of the blob, these return the same place in the binary's; otherwise 0. The first
   knows only the copies that the second has found, and reads nothing. */
uint64_t jitscope_v8_builtins_recall_copy(const struct jitscope_v8_builtins *builtins, uint64_t address);
uint64_t jitscope_v8_builtins_detect_copy(struct jitscope_v8_builtins *builtins, uint64_t address);

/* Spelled as in the binary's symbols, and to be freed; or NULL. */
char *jitscope_v8_builtins_name(const struct jitscope_v8_builtins *builtins, uint32_t id);

#endif
