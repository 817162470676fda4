/* Many JITs unmap code without saying so, or name code that cannot be read. Copying it must not crash them.
 */
#ifndef JITSCOPE_BASE_PROBE_H
#define JITSCOPE_BASE_PROBE_H

#include "base/buffer.h"

/* Tries a copy into `scratch`. Where the system call for that is refused, the memory is taken to be there. */
bool jitscope_probe_can_read(struct jitscope_buffer *scratch, const void *bytes, size_t size);

#endif
