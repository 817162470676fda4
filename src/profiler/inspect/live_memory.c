#include "profiler/inspect/live_memory.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/array.h"

enum { PIECES_AT_ONCE = 256 };

static size_t gather(void *context, const struct jitscope_vm_piece *pieces, size_t count) {
    const struct jitscope_live_memory *live = context;
    struct iovec ours[PIECES_AT_ONCE], theirs[PIECES_AT_ONCE];
    size_t total = 0;
    for (size_t done = 0, wanted = 0; done < count && total == wanted; done += PIECES_AT_ONCE) {
        size_t batch = JITSCOPE_MIN(count - done, PIECES_AT_ONCE);
        for (size_t i = 0; i < batch; i++) {
            const struct jitscope_vm_piece *piece = &pieces[done + i];
            ours[i] = (struct iovec){piece->bytes, piece->size};
            theirs[i] = (struct iovec){(void *)(uintptr_t)piece->address, piece->size};
            wanted += piece->size;
        }
        ssize_t size = process_vm_readv(live->pid, ours, batch, theirs, batch, 0);
        if (size < 0 && errno == ESRCH && live->tid && live->tid != live->pid)
            size = process_vm_readv(live->tid, ours, batch, theirs, batch, 0);
        total += size < 0 ? 0 : (size_t)size;
    }
    return total;
}

struct jitscope_vm_memory jitscope_live_memory_lend(struct jitscope_live_memory *live) {
    return (struct jitscope_vm_memory){live, gather};
}
