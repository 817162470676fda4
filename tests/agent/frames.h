/* An x86-64 .eh_frame, with absolute addresses, for code that lowers rsp by 24 from its 4th byte to its 16th.
 */
#ifndef JITSCOPE_TESTS_AGENT_FRAMES_H
#define JITSCOPE_TESTS_AGENT_FRAMES_H

#include <stdint.h>
#include <string.h>

struct test_frames {
    uint8_t bytes[512];
    size_t size;
};

static inline struct test_frames test_frames_start(void) {
    /* Length 16, a CIE of version 1, no augmentation, factors 1 and -8; CFA = rsp + 8, and rip is below it.
     */
    return (struct test_frames){{16, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1}, 20};
}

static inline void test_frames_add(struct test_frames *frames, uint64_t address, uint64_t size) {
    struct {
        uint32_t length, distance;
        uint64_t address, size;
        uint8_t instructions[8];
    } entry = {sizeof entry - sizeof entry.length,
               (uint32_t)(frames->size + sizeof entry.length),
               address,
               size,
               {0x44, 0x0e, 32, 0x4c, 0x0e, 8}};
    memcpy(frames->bytes + frames->size, &entry, sizeof entry);
    frames->size += sizeof entry;
}

#endif
