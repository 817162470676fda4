#include "base/probe.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

bool jitscope_probe_can_read(struct jitscope_buffer *scratch, const void *bytes, size_t size) {
    jitscope_buffer_clear(scratch);
    struct iovec copy = {jitscope_buffer_extend(scratch, size), size}, original = {(void *)bytes, size};
    if (!copy.iov_base)
        return false;
    ssize_t copied = process_vm_readv(getpid(), &copy, 1, &original, 1, 0);
    return copied < 0 ? errno != EFAULT : (size_t)copied == size;
}
