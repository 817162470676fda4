#include "agent/live.h"

#include <errno.h>

#include "agent/process.h"
#include "agent/sinks/sink.h"
#include "agent/subscriber.h"
#include "base/clock.h"
#include "base/probe.h"

void jitscope_ranges_point_at_code(struct jitscope_range *ranges, size_t count, uint32_t flags) {
    for (size_t i = 0; i < count && !(flags & JITSCOPE_CODE_UNREADABLE); i++)
        if (!ranges[i].bytes)
            ranges[i].bytes = (const void *)(uintptr_t)ranges[i].address;
}

static size_t record_size(size_t range_count, size_t packed_size) {
    return sizeof(struct jitscope_live_code) + range_count * sizeof(struct jitscope_range_node) + packed_size;
}

int jitscope_live_create(struct jitscope_agent *agent, const struct jitscope_code *code,
                         struct jitscope_error *error, struct jitscope_live_code **live_out) {
    struct jitscope_buffer *packed = &agent->scratch.packed;
    jitscope_buffer_clear(packed);
    int result = jitscope_code_pack(packed, code);
    if (result < 0) {
        jitscope_buffer_free(packed); /* it may hold all the memory that the host has left */
        return result == -E2BIG
                   ? jitscope_error_set(error, result,
                                        "%s: its description is larger than the limit of 1 GiB", code->name)
                   : result;
    }
    size_t description_size = packed->size;
    jitscope_code_pack_bytes(packed, code, JITSCOPE_PACK_BYTES_KEPT_ELSEWHERE);
    if (packed->failed || JITSCOPE_ARRAY_RESERVE(&agent->scratch.old_ranges, code->range_count) < 0)
        return -ENOMEM;
    struct jitscope_live_code *live =
        jitscope_pool_take(&agent->records, record_size(code->range_count, packed->size));
    if (!live)
        return -ENOMEM;
    live->id = jitscope_process_new_id();
    live->time = jitscope_clock_now();
    live->range_count = (uint32_t)code->range_count;
    live->packed_size = (uint32_t)packed->size;
    live->description_size = (uint32_t)description_size;
    for (uint32_t i = 0; i < live->range_count; i++)
        live->ranges[i] = (struct jitscope_range_node){
            .address = code->ranges[i].address, .size = (uint32_t)code->ranges[i].size, .position = i};
    memcpy(live->ranges + live->range_count, packed->data, packed->size);
    *live_out = live;
    return 0;
}

void jitscope_live_free(struct jitscope_agent *agent, struct jitscope_live_code *live) {
    jitscope_pool_give_back(&agent->records, live, record_size(live->range_count, live->packed_size));
}

/* Fills the agent's scratch with the description, as it would be with its entry point at `entry`. */
static int unpack(struct jitscope_agent *agent, const struct jitscope_live_code *live, uint64_t entry) {
    struct jitscope_unpacked_code *unpacked = &agent->scratch.unpacked;
    struct jitscope_reader reader = jitscope_reader_over(live->ranges + live->range_count, live->packed_size);
    int result = jitscope_code_unpack(&reader, entry, NULL, unpacked);
    if (result == 0)
        jitscope_ranges_point_at_code(unpacked->ranges.items, live->range_count, unpacked->code.flags);
    return result;
}

static struct jitscope_live_code *owner_of(struct jitscope_range_node *node) {
    return (void *)((char *)(node - node->position) - offsetof(struct jitscope_live_code, ranges));
}

struct jitscope_live_code *jitscope_live_find(struct jitscope_agent *agent, uint64_t entry) {
    struct jitscope_range_node *node = jitscope_range_tree_next(&agent->functions, entry);
    return node && node->address == entry && node->position == 0 ? owner_of(node) : NULL;
}

/* An event that says where the function lies until now. */
static struct jitscope_event leaving(struct jitscope_agent *agent, const struct jitscope_live_code *live,
                                     uint64_t time) {
    struct jitscope_range *ranges = agent->scratch.old_ranges.items;
    for (size_t i = 0; i < live->range_count; i++)
        ranges[i] = (struct jitscope_range){live->ranges[i].address, live->ranges[i].size, NULL};
    return (struct jitscope_event){.struct_size = sizeof(struct jitscope_event),
                                   .id = live->id,
                                   .time = time,
                                   .old_ranges = ranges,
                                   .old_range_count = live->range_count};
}

void jitscope_live_tell_unload(struct jitscope_agent *agent, const struct jitscope_live_code *live,
                               struct jitscope_subscriber *subscriber, uint64_t time) {
    struct jitscope_event event = leaving(agent, live, time);
    jitscope_subscriber_tell(agent, subscriber, subscriber->listener.code_unload, &event);
}

static void take_out(struct jitscope_agent *agent, struct jitscope_live_code *live) {
    for (size_t i = 0; i < live->range_count; i++)
        jitscope_range_tree_remove(&agent->functions, &live->ranges[i]);
}

static void unload_at(struct jitscope_agent *agent, struct jitscope_live_code *live, uint64_t time) {
    take_out(agent, live);
    for (size_t i = 0; i < agent->subscribers.count; i++)
        jitscope_live_tell_unload(agent, live, agent->subscribers.items[i], time);
    jitscope_live_free(agent, live);
}

void jitscope_live_unload(struct jitscope_agent *agent, struct jitscope_live_code *live) {
    unload_at(agent, live, jitscope_clock_now());
}

void jitscope_live_unload_all(struct jitscope_agent *agent) {
    while (agent->functions.root)
        jitscope_live_unload(agent, owner_of(agent->functions.root));
}

static void make_room(struct jitscope_agent *agent, const struct jitscope_code *code, uint64_t time) {
    for (const struct jitscope_range *range = code->ranges; range < code->ranges + code->range_count;
         range++) {
        struct jitscope_range_node *node;
        while ((node = jitscope_range_tree_find(&agent->functions, range->address, range->size)))
            unload_at(agent, owner_of(node), time);
    }
}

static void put_in(struct jitscope_agent *agent, struct jitscope_live_code *live,
                   const struct jitscope_code *code) {
    for (size_t i = 0; i < live->range_count; i++) {
        live->ranges[i].address = code->ranges[i].address;
        jitscope_range_tree_add(&agent->functions, &live->ranges[i]);
    }
}

static void tell_load(struct jitscope_agent *agent, const struct jitscope_live_code *live,
                      const struct jitscope_code *code, struct jitscope_subscriber *subscriber,
                      uint64_t time) {
    struct jitscope_load_event load = {
        .event = {.struct_size = sizeof load.event, .id = live->id, .time = time, .code = code},
        .packed = {live->ranges + live->range_count, live->description_size}};
    jitscope_subscriber_tell(agent, subscriber, subscriber->listener.code_load, &load.event);
}

void jitscope_live_load(struct jitscope_agent *agent, struct jitscope_live_code *live,
                        const struct jitscope_code *code) {
    make_room(agent, code, live->time);
    put_in(agent, live, code);
    for (size_t i = 0; i < agent->subscribers.count; i++)
        tell_load(agent, live, code, agent->subscribers.items[i], live->time);
}

int jitscope_live_move(struct jitscope_agent *agent, struct jitscope_live_code *live, uint64_t entry) {
    int result = unpack(agent, live, entry);
    if (result < 0)
        return result;
    const struct jitscope_code *code = &agent->scratch.unpacked.code;
    live->time = jitscope_clock_now();
    take_out(agent, live);
    make_room(agent, code, live->time);
    struct jitscope_event event = leaving(agent, live, live->time);
    event.code = code;
    put_in(agent, live, code);
    for (size_t i = 0; i < agent->subscribers.count; i++) {
        struct jitscope_subscriber *subscriber = agent->subscribers.items[i];
        jitscope_subscriber_tell(agent, subscriber, subscriber->listener.code_move, &event);
    }
    return 0;
}

void jitscope_live_replay(struct jitscope_agent *agent, const struct jitscope_live_code *live,
                          struct jitscope_subscriber *subscriber, uint64_t time) {
    int result = unpack(agent, live, live->ranges[0].address);
    if (result < 0) {
        jitscope_subscriber_fail(agent, subscriber, result);
        return;
    }
    struct jitscope_unpacked_code *unpacked = &agent->scratch.unpacked;
    for (size_t i = 0; i < live->range_count; i++) {
        struct jitscope_range *range = &unpacked->ranges.items[i];
        if ((uintptr_t)range->bytes == range->address &&
            !jitscope_probe_can_read(&agent->scratch.probe, range->bytes, range->size))
            range->bytes = NULL;
    }
    tell_load(agent, live, &unpacked->code, subscriber, time ? time : live->time);
}

void jitscope_live_replay_all(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              uint64_t time) {
    struct jitscope_range_node *node = jitscope_range_tree_next(&agent->functions, 0);
    for (; node; node = jitscope_range_tree_next(&agent->functions, node->address + node->size))
        if (node->position == 0)
            jitscope_live_replay(agent, owner_of(node), subscriber, time);
}
