/* The replacement for compiler-rt's profile runtime. Each executable and shared library, a module, links a
 * copy of its own.
 *
 * interface.h lists the calls that LLVM defines. start.c runs the constructors, and lifetime.c then decides
 * where the profile goes (file_name.h) and writes it at exit or dlclose. counts/ has the counters and
 * values, and all that works without libc. sum.h and pool.h add a run to those that a file has already. In
 * continuous mode the counts are in the mapped file all along (continuous.h).
 *
 * Work on the file is done as a job (job.h), which keeps errno and at worst prints a message: a profile that
 * cannot be written never ends the program.
 */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_LIFETIME_H
#define JITSCOPE_PGO_RUNTIME_MODULE_LIFETIME_H

#include <stdbool.h>

/* Whether the name from the environment or the compiler asks for continuous mode. */
bool jitscope_module_is_to_be_continuous(void);

#endif
