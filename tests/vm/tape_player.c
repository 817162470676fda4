#include "vm/tape_player.h"

#include "base/must.h"
#include "profiler/model/terms.h"
#include "profiler/vm/vm.h"

enum { PAGE_SIZE = 4096 };

struct player {
    struct jitscope_table pages;   /* by number */
    struct jitscope_table answers; /* entries, by key */
    struct jitscope_vm_subject subject;
    const struct jitscope_vm_reader *reader; /* once it is open */
    void *state;
    struct jitscope_vm_plan plan;
    struct jitscope_vm_moment moment;
    const struct tape_entry *words;
    struct jitscope_vm_heap_stack heap;
    size_t named_count;
};

static void require(bool condition) {
    if (!condition)
        abort();
}

/* So that ASan sees a read past its end. */
static void *copy_of(const struct tape_entry *entry) {
    return memcpy(jitscope_must_have(malloc(entry->size)), entry + 1, entry->size);
}

/* ---- The process ---- */

static void store(struct player *player, uint64_t address, const uint8_t *bytes, size_t size) {
    for (size_t part; size > 0; address += part, bytes += part, size -= part) {
        uint8_t *page = jitscope_table_get_pointer(&player->pages, address / PAGE_SIZE);
        if (!page) {
            page = jitscope_must_allocate(1, PAGE_SIZE);
            jitscope_must_succeed(jitscope_table_put(&player->pages, address / PAGE_SIZE, (uintptr_t)page));
        }
        part = JITSCOPE_MIN(size, PAGE_SIZE - address % PAGE_SIZE);
        memcpy(page + address % PAGE_SIZE, bytes, part);
    }
}

static size_t gather(void *context, const struct jitscope_vm_piece *pieces, size_t count) {
    const struct player *player = context;
    size_t total = 0;
    for (const struct jitscope_vm_piece *piece = pieces; piece < pieces + count; piece++) {
        for (size_t done = 0, part; done < piece->size; done += part, total += part) {
            uint64_t address = piece->address + done;
            const uint8_t *page = jitscope_table_get_pointer(&player->pages, address / PAGE_SIZE);
            if (!page)
                return total;
            part = JITSCOPE_MIN(piece->size - done, PAGE_SIZE - address % PAGE_SIZE);
            memcpy((uint8_t *)piece->bytes + done, page + address % PAGE_SIZE, part);
        }
    }
    return total;
}

static bool answer(const struct player *player, uint64_t key, void *bytes, size_t size) {
    const struct tape_entry *entry = jitscope_table_get_pointer(&player->answers, key);
    return entry && entry->size == size && memcpy(bytes, entry + 1, size);
}

static struct jitscope_vm_span find_name(void *context, const char *name) {
    struct jitscope_vm_span span = {0};
    answer(context, tape_key_of_name(name), &span, sizeof span);
    return span;
}

static uint64_t find_home(void *context, uint64_t address) {
    struct jitscope_vm_span span = {0};
    answer(context, address, &span, sizeof span);
    return span.address;
}

static void note(void *context, const char *sentence) {
    (void)context;
    require(strlen(sentence) > 0);
}

static bool step_natively(void *context, const struct jitscope_frame_state *frame,
                          struct jitscope_frame_state *caller_out) {
    return answer(context, tape_key_of_frame(frame), caller_out, sizeof *caller_out);
}

static bool step_by_instructions(void *context, const struct jitscope_frame_state *frame,
                                 struct jitscope_frame_state *caller_out) {
    return answer(context, tape_second_key(tape_key_of_frame(frame)), caller_out, sizeof *caller_out);
}

static enum jitscope_code_origin find_origin(void *context, uint64_t address) {
    enum jitscope_code_origin origin = JITSCOPE_NOT_CODE;
    answer(context, tape_second_key(address), &origin, sizeof origin);
    return origin;
}

/* ---- Calls ---- */

static bool is_telltale(void *entry, const char *symbol) {
    return strcmp((const char *)((struct tape_entry *)entry + 1), symbol) == 0;
}

static void open_reader(struct player *player, struct tape_entry *entry) {
    const struct jitscope_vm_reader *reader = jitscope_vm_find_reader("vm", true, is_telltale, entry);
    player->subject = (struct jitscope_vm_subject){.memory = {player, gather},
                                                   .path = "vm",
                                                   .context = player,
                                                   .find_symbol = find_name,
                                                   .find_section = find_name,
                                                   .find_home = find_home,
                                                   .note = note};
    if (reader->open(&player->subject, &player->state) < 0)
        return;
    player->reader = reader;
    if (reader->plan)
        reader->plan(player->state, &player->plan);
}

static void check_frame(struct player *player, struct jitscope_vm_frame frame) {
    player->named_count += frame.body && strlen(frame.body->description.code.name) > 0;
}

static void step(struct player *player, size_t depth) {
    struct jitscope_vm_walk walk = {.depth = depth,
                                    .stack = player->moment.stack,
                                    .arch = jitscope_arch_native(),
                                    .context = player,
                                    .find_origin = find_origin,
                                    .step_natively = step_natively,
                                    .step_by_instructions = step_by_instructions};
    struct jitscope_vm_level level = {0};
    player->reader->step(player->state, &walk, &player->moment.frame, &level);
    require(level.frame_count <= JITSCOPE_VM_FRAMES_IN_LEVEL);
    for (size_t i = 0; i < level.frame_count; i++)
        check_frame(player, level.frames[i]);
}

static void name(struct player *player, const uint64_t *words, size_t word_count) {
    static struct jitscope_vm_heap_frame frames[JITSCOPE_MAX_STACK_DEPTH];
    player->heap = (struct jitscope_vm_heap_stack){.frames = frames};
    player->reader->name(player->state, &player->moment, words, word_count, &player->heap);
    require(player->heap.count <= JITSCOPE_MAX_STACK_DEPTH);
    for (size_t i = 0; i < player->heap.count; i++)
        check_frame(player, frames[i].frame);
}

static void capture(struct player *player) {
    static uint64_t words[JITSCOPE_VM_CAPTURE_WORDS];
    if (player->reader->needs_capture &&
        !player->reader->needs_capture(&player->plan, &player->subject.memory, &player->moment))
        return;
    size_t count = player->reader->capture(&player->plan, &player->subject.memory, &player->moment, words);
    require(count <= JITSCOPE_VM_CAPTURE_WORDS);
    name(player, words, count);
}

static void place(struct player *player, struct jitscope_vm_native_frame *natives, size_t count) {
    /* A change may have made these neither true nor false. */
    for (size_t i = 0; i < count; i++) {
        natives[i].is_generated = *(const uint8_t *)&natives[i].is_generated;
        natives[i].is_left_out = false;
    }
    player->reader->place(&player->heap, &player->moment, natives, count);
}

static void call(struct player *player, const struct tape_entry *entry) {
    void *bytes = entry->kind == TAPE_NAME ? copy_of(player->words) : copy_of(entry);
    if (entry->kind != TAPE_PLACE) {
        memcpy(&player->moment.frame, entry + 1, sizeof player->moment.frame);
        player->moment.frame.interrupted = entry->kind != TAPE_STEP || entry->key == 0;
        player->moment.tid = (pid_t)entry->key;
    }
    if (entry->kind == TAPE_STEP)
        step(player, entry->key);
    else if (entry->kind == TAPE_CAPTURE)
        capture(player);
    else if (entry->kind == TAPE_NAME)
        name(player, bytes, player->words->size / sizeof(uint64_t));
    else if (player->heap.count > 0)
        place(player, bytes, entry->size / sizeof(struct jitscope_vm_native_frame));
    free(bytes);
}

size_t tape_play(const tape_entries *entries) {
    struct player player = {0};
    for (size_t i = 0; i < entries->count; i++) {
        struct tape_entry *entry = entries->items[i];
        if (entry->kind == TAPE_MEMORY) {
            store(&player, entry->key, (const uint8_t *)(entry + 1), entry->size);
        } else if (entry->kind == TAPE_STACK) {
            free((void *)player.moment.stack.bytes);
            player.moment.stack = (struct jitscope_stack_copy){entry->key, copy_of(entry), entry->size,
                                                               jitscope_elf_arch_native()->callee_saved};
        } else if (entry->kind == TAPE_ANSWER) {
            jitscope_must_succeed(jitscope_table_put(&player.answers, entry->key, (uintptr_t)entry));
        } else if (entry->kind == TAPE_OPEN) {
            open_reader(&player, entry);
        } else if (entry->kind == TAPE_WORDS) {
            player.words = entry;
        } else if (player.reader) {
            call(&player, entry);
        }
    }
    if (player.reader)
        player.reader->close(player.state);
    for (size_t i = 0; i < player.pages.capacity; i++)
        free((void *)(uintptr_t)player.pages.entries[i].value);
    free((void *)player.moment.stack.bytes);
    jitscope_table_free(&player.pages);
    jitscope_table_free(&player.answers);
    return player.named_count;
}
