/* The two steps of counting a value that x86-64 does faster in assembly: finding this thread's table, and, in
 * increment.h, adding to a count. generic/ has the same two headers in C.
 */
#ifndef JITSCOPE_PGO_RUNTIME_X86_64_THREAD_TABLE_H
#define JITSCOPE_PGO_RUNTIME_X86_64_THREAD_TABLE_H

#include <stdint.h>

/* Where jitscope_thread_table is, from the thread pointer; or 0 if only __tls_get_addr can tell.
 *
 * The initial-exec model would make dlopen fail once libc's spare static TLS is used up. A TLS descriptor
 * gets static TLS while there is some, and works without. Reading it, rather than calling it, is as quick as
 * initial-exec. Offsets are negative and addresses are not: a linker puts the offset in the place of an
 * executable's descriptor, and the loader puts it in the second word of a library's. */
static inline intptr_t jitscope_thread_table_offset(void) {
    static intptr_t known;
    intptr_t found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (__builtin_expect(found != 0, 1))
        return found;
    __asm__("leaq jitscope_thread_table@tlsdesc(%%rip), %0" : "=a"(found));
    if (found >= 0)
        found = ((const intptr_t *)found)[1];
    if (found >= 0)
        return 0;
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    return found;
}

#endif
