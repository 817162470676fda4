#ifndef JITSCOPE_PGO_RUNTIME_MODULE_LIFETIME_H
#define JITSCOPE_PGO_RUNTIME_MODULE_LIFETIME_H

#include <stdbool.h>

/* Whether the name from the environment or the compiler asks for continuous mode. */
bool jitscope_module_is_to_be_continuous(void);

#endif
