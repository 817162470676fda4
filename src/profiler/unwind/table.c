#include "profiler/unwind/table.h"

#include "base/clock.h"
#include "base/must.h"
#include "base/strings.h"

/* Generated code may be replaced without notice, so what was read from it is trusted only this long. */
#define SHELF_LIFE (500 * JITSCOPE_MILLISECOND)

enum {
    CACHE_SIZE = 1 << 15,
    SMALL_CACHE_SIZE = 1 << 12,
    MAX_DISTINCT_RULES = 1 << 15,
    /* Decoding takes about half a microsecond an instruction, so this holds it to about 1% of a core. */
    INSTRUCTIONS_PER_SAMPLE = 16,
    MAX_SAVED_INSTRUCTIONS = 64 * 1024,
    USEFUL_ALLOWANCE = 256,
};

enum fact { KNOWS_RULE = 1 << 0, KNOWS_CALL = 1 << 1, KNOWS_GUESS = 1 << 2 };

/* All about one address, so that a frame costs one miss of the processor's cache. */
struct entry {
    uint64_t source;
    uint64_t position;
    uint64_t expires; /* for what was read from the code */
    const struct jitscope_frame_rule *rule;
    const struct jitscope_frame_rule *guessed_rule;
    uint8_t origin;
    uint8_t facts;
    uint8_t call; /* the one whose last byte this is */
    uint8_t exit;
    bool guessed_when_interrupted;
};

/* What only a sample with no frame pointer needs lies apart, so that the entries above stay small. */
struct finding {
    uint64_t key;
    uint64_t expires;
    union {
        struct jitscope_frame_depth depth;
        enum jitscope_call_fit fit;
    };
};

struct jitscope_unwind_table {
    const struct jitscope_arch *arch;
    const struct jitscope_code_view *view;
    uint64_t time;
    size_t allowance;
    struct jitscope_strings rules;
    unsigned rules_era;
    uint64_t last_address; /* several questions in a row are about one frame */
    struct entry *last_entry;
    struct entry not_code;
    struct entry cache[CACHE_SIZE];
    struct finding depths[SMALL_CACHE_SIZE], fits[SMALL_CACHE_SIZE];
};

struct jitscope_unwind_table *jitscope_unwind_table_create(void) {
    struct jitscope_unwind_table *table = jitscope_must_allocate(1, sizeof *table);
    table->allowance = MAX_SAVED_INSTRUCTIONS;
    table->not_code = (struct entry){
        .origin = JITSCOPE_NOT_CODE, .facts = KNOWS_RULE | KNOWS_CALL, .call = JITSCOPE_CALL_NONE};
    return table;
}

void jitscope_unwind_table_destroy(struct jitscope_unwind_table *table) {
    jitscope_strings_free(&table->rules);
    free(table);
}

unsigned jitscope_unwind_table_begin(struct jitscope_unwind_table *table, const struct jitscope_arch *arch,
                                     const struct jitscope_code_view *view, uint64_t time) {
    table->arch = arch;
    table->view = view;
    table->time = time;
    table->last_entry = NULL;
    table->allowance = JITSCOPE_MIN(table->allowance + INSTRUCTIONS_PER_SAMPLE, MAX_SAVED_INSTRUCTIONS);
    if (table->rules.list.count > MAX_DISTINCT_RULES) {
        jitscope_strings_free(&table->rules);
        memset(table->cache, 0, sizeof table->cache);
        table->rules_era++;
    }
    return table->rules_era;
}

static struct entry *entry_for(struct jitscope_unwind_table *table, uint64_t address) {
    if (table->last_entry && table->last_address == address)
        return table->last_entry;
    struct jitscope_code_place place = table->view->locate(table->view->context, address);
    if (place.origin == JITSCOPE_NOT_CODE)
        return &table->not_code;
    struct entry *entry =
        &table->cache[jitscope_hash_u64(jitscope_hash_u64(place.source) ^ place.position) % CACHE_SIZE];
    if (entry->position != place.position || entry->source != place.source || entry->origin != place.origin)
        *entry = (struct entry){.source = place.source, .position = place.position, .origin = place.origin};
    if (entry->expires <= table->time) {
        entry->facts &= KNOWS_RULE;
        entry->expires = place.origin == JITSCOPE_CODE_IN_FILE ? UINT64_MAX : table->time + SHELF_LIFE;
    }
    table->last_address = address;
    table->last_entry = entry;
    return entry;
}

enum jitscope_code_origin jitscope_unwind_table_origin(struct jitscope_unwind_table *table,
                                                       uint64_t address) {
    return entry_for(table, address)->origin;
}

static const struct jitscope_frame_rule *keep(struct jitscope_unwind_table *table,
                                              const struct jitscope_frame_rule *rule) {
    return jitscope_must_have(jitscope_strings_intern_bytes(&table->rules, rule, sizeof *rule));
}

const struct jitscope_frame_rule *jitscope_unwind_table_rule(struct jitscope_unwind_table *table,
                                                             uint64_t address) {
    struct entry *entry = entry_for(table, address);
    struct jitscope_frame_rule rule;
    if (!(entry->facts & KNOWS_RULE) &&
        table->view->read_rule(table->view->context, table->arch->elf->machine, address, &rule))
        entry->rule = keep(table, &rule);
    entry->facts |= KNOWS_RULE;
    return entry->rule;
}

static void set_guess(struct entry *entry, const struct jitscope_frame_state *frame,
                      struct jitscope_guess guess) {
    if (entry->origin == JITSCOPE_NOT_CODE)
        return;
    entry->facts |= KNOWS_GUESS;
    entry->guessed_when_interrupted = frame->interrupted;
    entry->exit = guess.exit;
    entry->guessed_rule = guess.rule;
}

struct jitscope_guess jitscope_unwind_table_guess(struct jitscope_unwind_table *table,
                                                  const struct jitscope_frame_state *frame) {
    struct entry *entry = entry_for(table, jitscope_frame_address(frame));
    struct jitscope_guess last = {entry->exit, entry->guessed_rule};
    bool same_position = entry->guessed_when_interrupted == frame->interrupted;
    if ((entry->facts & KNOWS_GUESS) && same_position)
        return last;
    struct jitscope_guess guess = {JITSCOPE_FRAME_EXIT_UNKNOWN, NULL};
    /* With nothing to spend, what was last read is better than no answer. */
    if (table->allowance < USEFUL_ALLOWANCE)
        return same_position ? last : guess;
    struct jitscope_frame_rule rule;
    guess.exit = table->arch->look_ahead(table->view, frame->registers[JITSCOPE_REGISTER_IP],
                                         &table->allowance, &rule);
    if (guess.exit != JITSCOPE_FRAME_EXIT_UNKNOWN)
        guess.rule = keep(table, &rule);
    set_guess(entry, frame, guess);
    return guess;
}

void jitscope_unwind_table_note_frame_pointer(struct jitscope_unwind_table *table,
                                              const struct jitscope_frame_state *frame) {
    struct jitscope_guess guess = {JITSCOPE_FRAME_EXIT_RETURN, &table->arch->frame_pointer_rule};
    set_guess(entry_for(table, jitscope_frame_address(frame)), frame, guess);
}

enum jitscope_call_kind jitscope_unwind_table_call_before(struct jitscope_unwind_table *table,
                                                          uint64_t return_address) {
    struct entry *entry = entry_for(table, return_address - 1);
    if (!(entry->facts & KNOWS_CALL))
        entry->call = table->arch->read_call(table->view, return_address);
    entry->facts |= KNOWS_CALL;
    return entry->call;
}

/* Adds an address to what a finding is about. */
static void add_subject(struct jitscope_unwind_table *table, uint64_t address, struct finding *finding) {
    const struct entry *entry = entry_for(table, address);
    finding->key = jitscope_hash_u64(jitscope_hash_u64(finding->key ^ entry->source) ^ entry->position);
    if (entry->origin != JITSCOPE_CODE_IN_FILE)
        finding->expires = table->time + SHELF_LIFE;
}

struct jitscope_frame_depth jitscope_unwind_table_depth(struct jitscope_unwind_table *table,
                                                        uint64_t address) {
    struct finding fresh = {.expires = UINT64_MAX};
    add_subject(table, address, &fresh);
    struct finding *kept = &table->depths[fresh.key % SMALL_CACHE_SIZE];
    if (kept->key != fresh.key || kept->expires <= table->time) {
        fresh.depth = table->arch->measure_frame(table->view, address);
        *kept = fresh;
    }
    return kept->depth;
}

enum jitscope_call_fit jitscope_unwind_table_fit(struct jitscope_unwind_table *table, uint64_t return_address,
                                                 uint64_t callee) {
    struct finding fresh = {.expires = UINT64_MAX};
    add_subject(table, return_address - 1, &fresh);
    add_subject(table, callee, &fresh);
    struct finding *kept = &table->fits[fresh.key % SMALL_CACHE_SIZE];
    if (kept->key != fresh.key || kept->expires <= table->time) {
        fresh.fit = table->arch->fit_call(table->view, return_address, callee);
        *kept = fresh;
    }
    return kept->fit;
}
