/* Following a list that changes between looks and during them, in a simulated process. */
#include <elf.h>
#include <string.h>

#include "base/clock.h"
#include "profiler/sources/gdb_list.h"
#include "support/unit.h"

enum { SLOTS = 4000, REGISTER = 1, UNREGISTER = 2 };
#define INTERVAL (10 * JITSCOPE_MILLISECOND)

struct image {
    char magic[8];
    uint64_t serial;
};

struct process {
    struct memory {
        uint64_t null_page;
        struct jitscope_gdb_descriptor descriptor;
        struct slot {
            struct jitscope_gdb_node node;
            struct image image;
        } slots[SLOTS];
    } memory;
    bool appends;
    uint64_t last_serial;
    uint64_t seed;
    size_t restless_slots; /* if not 0, so many change at random between reads */

    struct jitscope_gdb_list list;
    struct jitscope_table loaded; /* by serial, which is also the id */
    uint64_t now, since;
    size_t reads, loads, refusals;
};

static uint64_t address_of(const struct process *process, const void *place) {
    return (uint64_t)((const char *)place - (const char *)&process->memory);
}

static struct jitscope_gdb_node *node_at(struct process *process, uint64_t address) {
    return (void *)((char *)&process->memory + address);
}

static void add(struct process *process, size_t index) {
    struct slot *slot = &process->memory.slots[index];
    uint64_t address = address_of(process, slot), previous = 0, *link = &process->memory.descriptor.first;
    for (; process->appends && *link; link = &node_at(process, previous)->next)
        previous = *link;
    *slot = (struct slot){{*link, previous, address_of(process, &slot->image), sizeof slot->image},
                          {ELFMAG, ++process->last_serial}};
    if (*link)
        node_at(process, *link)->previous = address;
    *link = process->memory.descriptor.relevant = address;
    process->memory.descriptor.action = REGISTER;
}

static void take_out(struct process *process, size_t index) {
    struct slot *slot = &process->memory.slots[index];
    struct jitscope_gdb_descriptor *descriptor = &process->memory.descriptor;
    *(slot->node.previous ? &node_at(process, slot->node.previous)->next : &descriptor->first) =
        slot->node.next;
    if (slot->node.next)
        node_at(process, slot->node.next)->previous = slot->node.previous;
    descriptor->relevant = address_of(process, slot);
    descriptor->action = UNREGISTER;
    *slot = (struct slot){0};
}

static void toggle_at_random(struct process *process, size_t slots) {
    size_t index = test_random(&process->seed) % slots;
    (process->memory.slots[index].image.serial ? take_out : add)(process, index);
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    struct process *process = context;
    process->reads++;
    if (process->restless_slots && test_random(&process->seed) % 16 == 0)
        toggle_at_random(process, process->restless_slots);
    if (!address || address > sizeof process->memory || size > sizeof process->memory - address)
        return false;
    memcpy(bytes, (const char *)&process->memory + address, size);
    return true;
}

static uint64_t load(void *context, const void *image, size_t size, uint64_t since) {
    struct process *process = context;
    uint64_t serial = ((const struct image *)image)->serial;
    assert_int_equal(size, sizeof(struct image));
    assert_false(jitscope_table_get(&process->loaded, serial));
    jitscope_table_put(&process->loaded, serial, true);
    process->loads++;
    process->since = since;
    return serial;
}

static void unload(void *context, uint64_t id) {
    assert_true(jitscope_table_remove(&((struct process *)context)->loaded, id));
}

static void refuse(void *context, const char *cause) {
    (void)cause;
    ((struct process *)context)->refusals++;
}

static bool look(struct process *process) {
    static const struct jitscope_gdb_host host = {read_memory, load, unload, refuse};
    process->reads = 0;
    return jitscope_gdb_list_look(&process->list, &host, process, process->now += INTERVAL);
}

static void settle_and_compare(struct process *process) {
    uint64_t sweep = process->list.sweep.number;
    while (process->list.sweep.number == sweep || process->list.sweep.link || process->list.sweep.owed)
        look(process);
    size_t live = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        uint64_t serial = process->memory.slots[i].image.serial;
        live += serial != 0;
        assert_true(!serial || jitscope_table_get(&process->loaded, serial));
    }
    assert_int_equal(process->loaded.count, live);
}

static int set_up(void **state) {
    struct process *process = *state = calloc(1, sizeof *process);
    process->memory.descriptor.version = 1;
    process->list = jitscope_gdb_list_at(address_of(process, &process->memory.descriptor), 0);
    return 0;
}

static int tear_down(void **state) {
    struct process *process = *state;
    jitscope_gdb_list_free(&process->list);
    jitscope_table_free(&process->loaded);
    free(process);
    return 0;
}

static void an_entry_in_the_very_place_of_another_is_seen(void **state) {
    struct process *process = *state;
    add(process, 0);
    assert_false(look(process));
    take_out(process, 0);
    add(process, 0);
    assert_true(look(process));
    assert_int_equal(process->since, process->now - INTERVAL);
    assert_int_equal(process->loads, 2);
    settle_and_compare(process);
}

static void turnover_is_noticed_in_a_long_list(void **state) {
    enum { LENGTH = 100 };
    struct process *process = *state;
    for (size_t i = 0; i < LENGTH; i++)
        add(process, i);
    assert_false(look(process));
    take_out(process, 0);
    settle_and_compare(process);
    add(process, LENGTH);
    assert_true(look(process));
}

static void code_outlives_an_image_that_was_freed(void **state) {
    struct process *process = *state;
    struct slot *slots = process->memory.slots;
    add(process, 0);
    look(process);
    add(process, 1);
    slots[0].image = slots[1].image;
    slots[1].node.image = slots[0].node.image;
    look(process);
    memset(&slots[0].image, 0, sizeof slots[0].image);
    look(process);
    look(process);
    assert_int_equal(process->loads, 2);
    assert_int_equal(process->loaded.count, 2);
    assert_int_equal(process->refusals, 0);
}

static void a_long_list_is_cheap_and_its_new_entries_are_prompt(void **state) {
    struct process *process = *state;
    for (size_t i = 2; i < SLOTS; i++)
        add(process, i);
    settle_and_compare(process);
    assert_int_equal(process->since, 0);
    look(process);
    assert_in_range(process->reads, 1, 8);
    for (size_t i = 0; i < 2; i++, process->appends = true) {
        add(process, i);
        look(process);
        assert_true(jitscope_table_get(&process->loaded, process->last_serial));
        assert_in_range(process->reads, 1, 50);
    }
}

static void a_child_takes_only_its_own(void **state) {
    struct process *process = *state;
    add(process, 0);
    look(process);
    struct jitscope_gdb_list parent = process->list;
    process->list = jitscope_gdb_list_inherit(&parent, process->now);
    jitscope_gdb_list_free(&parent);
    add(process, 1);
    take_out(process, 0);
    look(process);
    look(process);
    assert_int_equal(process->loads, 2);
    assert_int_equal(process->loaded.count, 2);
}

static void a_restless_list_is_caught_up_with(void **state) {
    struct process *process = *state;
    for (int round = 0; round < 300; round++) {
        size_t slots = 1 + test_random(&process->seed) % 300;
        process->appends = round >= 150;
        process->restless_slots = round % 2 ? slots : 0;
        for (int looks = 0; looks < 5; looks++) {
            for (uint64_t changes = test_random(&process->seed) % 20; changes > 0; changes--)
                toggle_at_random(process, slots);
            look(process);
        }
        process->restless_slots = 0;
        settle_and_compare(process);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_entry_in_the_very_place_of_another_is_seen),
        TEST(turnover_is_noticed_in_a_long_list),
        TEST(code_outlives_an_image_that_was_freed),
        TEST(a_long_list_is_cheap_and_its_new_entries_are_prompt),
        TEST(a_child_takes_only_its_own),
        TEST(a_restless_list_is_caught_up_with),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
