#include "profiler/process/memory.h"

#include <stdbool.h>
#include <string.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/process/process.h"

/* For an older sample, such as an imported one, the pid may no longer be that of its process. */
#define MAX_SAMPLE_AGE (10 * JITSCOPE_SECOND)

enum { PAGE_BYTES = 4096, PAGE_COUNT = 32 };

struct jitscope_memory_page {
    uint64_t address;
    uint64_t read_at; /* 0 if the page holds nothing */
    uint8_t bytes[PAGE_BYTES];
};

void jitscope_memory_free(struct jitscope_memory *memory) {
    free(memory->pages);
}

static const struct jitscope_memory_page *page_at(struct jitscope_memory *memory, uint64_t address) {
    if (!memory->pages)
        memory->pages = jitscope_must_allocate(PAGE_COUNT, sizeof *memory->pages);
    struct jitscope_memory_page *page = &memory->pages[address / PAGE_BYTES % PAGE_COUNT];
    /* Reading it again would only take it further from the sample. */
    if (page->address == address && memory->time < page->read_at)
        return page;

    uint64_t now = jitscope_clock_now();
    if (now - memory->time < MAX_SAMPLE_AGE &&
        jitscope_process_read_memory(memory->pid, address, page->bytes, PAGE_BYTES) == PAGE_BYTES) {
        page->address = address;
        page->read_at = now;
    }
    return page->address == address && page->read_at ? page : NULL;
}

size_t jitscope_memory_read(struct jitscope_memory *memory, uint64_t address, uint8_t *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        size_t offset = (address + done) % PAGE_BYTES,
               length = JITSCOPE_MIN(size - done, PAGE_BYTES - offset);
        const struct jitscope_memory_page *page = page_at(memory, address + done - offset);
        if (!page)
            break;
        memcpy(bytes + done, page->bytes + offset, length);
        done += length;
    }
    return done;
}
