/* The runtime's static initialisers. The compiler's driver asks the linker for __llvm_profile_runtime, so a
 * program that defines that symbol itself is linked without this file. */
#include "pgo/runtime/module/interface.h"
#include "pgo/runtime/module/lifetime.h"

/* Weak, for a link that takes this file all the same: with the archive first, or whole. */
static int own_hook;
extern int __llvm_profile_runtime __attribute__((weak, alias("own_hook")));

static bool is_wanted(void) {
    int *volatile hook = &__llvm_profile_runtime;
    return hook == &own_hook;
}

/* Early, so that a death in another constructor loses nothing. */
__attribute__((constructor(101))) static void start_continuous_mode(void) {
    if (is_wanted() && jitscope_module_is_to_be_continuous())
        __llvm_profile_initialize_file();
}

/* Where compiler-rt starts: the program's constructors may choose the name, and the same destructors are
 * counted. */
__attribute__((constructor)) static void start(void) {
    if (is_wanted())
        __llvm_profile_initialize();
}

/* One call of each file that nothing else brings into the link. The program's own references come too late if
 * the archive is first on the line, and OpenMP's offloading library has only a weak one. */
typedef void any_call(void);
__attribute__((used)) static any_call *const other_files[] = {
    (any_call *)__llvm_profile_get_magic, (any_call *)__llvm_profile_write_buffer,
    (any_call *)__llvm_profile_get_path_prefix, (any_call *)__llvm_write_custom_profile};
