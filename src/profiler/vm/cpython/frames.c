#include "profiler/vm/cpython/frames.h"

#include "base/array.h"
#include "profiler/model/terms.h"

enum {
    PAGE = 4096,
    KEPT_PAGES = 8,
    FARTHEST_ANCHOR = 1 << 30,
    FARTHEST_NEW_CALL = 1 << 20,
    /* From 3.12, the eval loop starts with a frame on the machine's stack, which has this owner or a later.
     */
    FIRST_OWNER_OF_ENTRY = 3,
    STACK_REFERENCE_TAGS = 7,
};

/* Frames mostly lie side by side, and a page costs little more to read than one of them. */
struct pages {
    const struct jitscope_cpython_walk *walk;
    uint64_t addresses[KEPT_PAGES];
    size_t loads;
    uint8_t bytes[KEPT_PAGES][PAGE];
};

static const uint8_t *load_page(struct pages *pages, uint64_t address) {
    for (size_t i = 0; i < JITSCOPE_MIN(pages->loads, KEPT_PAGES); i++)
        if (pages->addresses[i] == address)
            return pages->bytes[i];
    size_t slot = pages->loads % KEPT_PAGES;
    if (!jitscope_vm_read(pages->walk->memory, address, pages->bytes[slot], PAGE))
        return NULL;
    pages->addresses[slot] = address;
    pages->loads++;
    return pages->bytes[slot];
}

static bool read_bytes(struct pages *pages, uint64_t address, uint8_t *bytes, size_t size) {
    const struct jitscope_stack_copy *stack = &pages->walk->stack;
    if (address % sizeof(uint64_t) != 0)
        return false;
    if (stack->size >= size && address - stack->start <= stack->size - size) {
        memcpy(bytes, stack->bytes + (address - stack->start), size);
        return true;
    }
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % PAGE;
        const uint8_t *page = load_page(pages, address + done - offset);
        if (!page)
            return jitscope_vm_read(pages->walk->memory, address, bytes, size);
        part = JITSCOPE_MIN(size - done, PAGE - offset);
        memcpy(bytes + done, page + offset, part);
    }
    return true;
}

/* How much of a frame holds its fields. One may end where its mapping does. */
static size_t measure_frame(const struct jitscope_cpython_layout *layout) {
    size_t last =
        JITSCOPE_MAX(JITSCOPE_MAX(layout->frame.previous, layout->frame.code), layout->frame.instruction);
    size_t last_flag = JITSCOPE_MAX(layout->frame.is_entry, layout->frame.owner);
    return JITSCOPE_MAX(JITSCOPE_MAX(last + sizeof(uint64_t), last_flag + 1),
                        layout->frame.copy_index + sizeof(uint32_t));
}

static uint64_t read_instruction(const struct jitscope_cpython_layout *layout, const uint8_t *frame) {
    if (layout->minor >= 11)
        return jitscope_cpython_u64_at(frame, layout->frame.instruction);
    int32_t index = (int32_t)jitscope_cpython_u32_at(frame, layout->frame.instruction);
    return index < 0 ? 0 : (uint64_t)index / (layout->minor == 9 ? 2 : 1);
}

static void add_frame(struct jitscope_cpython_walk *walk, const uint8_t *frame) {
    const struct jitscope_cpython_layout *layout = walk->layout;
    walk->frames[walk->count++] = (struct jitscope_cpython_frame){
        .code = jitscope_cpython_u64_at(frame, layout->frame.code) & ~(uint64_t)STACK_REFERENCE_TAGS,
        .anchor = layout->minor == 9 ? JITSCOPE_CPYTHON_ANCHOR_NONE : JITSCOPE_CPYTHON_ANCHOR_ELSEWHERE,
        .copy_index = layout->frame.copy_index ? jitscope_cpython_u32_at(frame, layout->frame.copy_index) : 0,
        .instruction = read_instruction(layout, frame)};
}

/* Anchors the frames from `first` on, and returns the next one's index. */
static size_t anchor_frames(struct jitscope_cpython_walk *walk, size_t first, uint64_t address) {
    uint32_t anchor = JITSCOPE_CPYTHON_ANCHOR_ELSEWHERE;
    if (address - walk->stack.start < FARTHEST_ANCHOR)
        anchor = (uint32_t)(address - walk->stack.start);
    else if (walk->stack.start - address < FARTHEST_NEW_CALL)
        anchor = JITSCOPE_CPYTHON_ANCHOR_TOO_NEW;
    for (size_t i = first; i < walk->count; i++)
        walk->frames[i].anchor = anchor;
    return walk->count;
}

/* 0 if it cannot be read. */
static uint64_t read_cframe(struct pages *pages, uint64_t cframe, uint32_t offset) {
    uint8_t word[sizeof(uint64_t)];
    return cframe && read_bytes(pages, cframe + offset, word, sizeof word) ? jitscope_cpython_u64_at(word, 0)
                                                                           : 0;
}

static bool is_entry_marker(const struct jitscope_cpython_layout *layout, const uint8_t *frame) {
    return layout->frame.owner && frame[layout->frame.owner] >= FIRST_OWNER_OF_ENTRY;
}

/* Whether it is the first frame that its call of the eval loop ran. */
static bool is_entry(const struct jitscope_cpython_layout *layout, const uint8_t *frame) {
    return layout->minor == 10 || (layout->frame.is_entry && frame[layout->frame.is_entry]);
}

/* In 3.11 and 3.12, the eval loop publishes its cframe just before it fills it in. Until then, that holds
   what an earlier call left on the stack, which does not lead back to the caller's frame. */
static struct jitscope_cpython_chain skip_starting_call(struct pages *pages,
                                                        struct jitscope_cpython_chain chain) {
    enum { PROLOGUE_SIZE = 1024, MOST_STALE_FRAMES = 64 };
    const struct jitscope_cpython_layout *layout = pages->walk->layout;
    if (layout->thread.frame || pages->walk->count > 0 ||
        pages->walk->sampled_address - layout->eval_loop.address >= PROLOGUE_SIZE)
        return chain;
    struct jitscope_cpython_chain caller = {.cframe =
                                                read_cframe(pages, chain.cframe, layout->cframe.previous)};
    caller.frame = read_cframe(pages, caller.cframe, layout->cframe.frame);
    uint8_t frame[JITSCOPE_CPYTHON_FRAME_SIZE];
    uint64_t address = chain.frame;
    for (size_t i = 0; i < MOST_STALE_FRAMES; i++) {
        if (!address || !read_bytes(pages, address, frame, measure_frame(layout)))
            return caller;
        address = jitscope_cpython_u64_at(frame, layout->frame.previous);
        if (is_entry_marker(layout, frame) || is_entry(layout, frame))
            return address == caller.frame ? chain : caller;
    }
    return chain;
}

bool jitscope_cpython_frames_walk(struct jitscope_cpython_walk *walk, struct jitscope_cpython_chain chain) {
    const struct jitscope_cpython_layout *layout = walk->layout;
    struct pages pages;
    pages.walk = walk;
    pages.loads = 0;
    chain = skip_starting_call(&pages, chain);
    uint8_t frame[JITSCOPE_CPYTHON_FRAME_SIZE];
    size_t frame_size = measure_frame(layout), unanchored = walk->count;
    /* A torn chain may run in a circle. This is Brent's way to notice. */
    uint64_t milestone = 0;
    for (size_t steps = 1; chain.frame; steps++) {
        if (chain.frame == milestone || walk->count == JITSCOPE_MAX_STACK_DEPTH ||
            steps > 2 * (size_t)JITSCOPE_MAX_STACK_DEPTH ||
            !read_bytes(&pages, chain.frame, frame, frame_size))
            return false;
        if ((steps & (steps - 1)) == 0)
            milestone = chain.frame;

        if (is_entry_marker(layout, frame))
            unanchored = anchor_frames(walk, unanchored, chain.frame);
        else
            add_frame(walk, frame);
        if (is_entry(layout, frame)) {
            unanchored = anchor_frames(walk, unanchored, chain.cframe);
            chain.cframe = read_cframe(&pages, chain.cframe, layout->cframe.previous);
        }
        chain.frame = jitscope_cpython_u64_at(frame, layout->frame.previous);
    }
    return true;
}
