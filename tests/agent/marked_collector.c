/* Claims to be one of jitscope's own collectors, which no sink may call. */
#include <stdlib.h>

const char jitscope_is_collector = 1;

unsigned Initialize(void) {
    abort();
}

void *op_open_agent(void) {
    abort();
}
