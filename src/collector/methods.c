#include "collector/methods.h"

#include <errno.h>

#include "format/profiler/code_check.h"

struct jitscope_method {
    JITSCOPE_ARRAY(struct jitscope_part *) parts;
    size_t parts_reported;
    size_t run_count;
    uint64_t size;
};

struct kept_part {
    struct jitscope_range_node node; /* of a run; its position is the part's in the method */
    struct jitscope_method *method;
    struct kept_part *next_orphan;
    struct jitscope_part part;
};

static struct kept_part *keeper_of(const struct jitscope_part *part) {
    return (void *)((char *)part - offsetof(struct kept_part, part));
}

static struct kept_part *keep(const struct jitscope_part *part) {
    return jitscope_part_copy(part, offsetof(struct kept_part, part));
}

static int report(struct jitscope_methods *methods, struct jitscope_method *method, bool is_restated) {
    if (methods->unflushed == method)
        methods->unflushed = NULL;
    int result = jitscope_assembly_fill(&methods->assembly, method->parts.items, method->parts.count);
    if (result < 0)
        return result;
    method->parts_reported = method->parts.count;
    methods->assembly.code.flags |= is_restated ? JITSCOPE_CODE_REPORTED_LATE : 0;
    return jitscope_code_load(methods->agent, &methods->assembly.code);
}

void jitscope_methods_flush(struct jitscope_methods *methods) {
    if (methods->unflushed)
        report(methods, methods->unflushed, true);
}

static int report_growth(struct jitscope_methods *methods, struct jitscope_method *method) {
    if (methods->unflushed != method)
        jitscope_methods_flush(methods);
    size_t count = method->parts.count;
    if (count <= JITSCOPE_METHODS_PROMPT_PARTS || count >= 2 * method->parts_reported)
        return report(methods, method, method->parts_reported > 0);
    methods->unflushed = method;
    return 0;
}

static void unload(struct jitscope_methods *methods, struct jitscope_method *method) {
    jitscope_methods_flush(methods);
    jitscope_code_unload(methods->agent, (const void *)(uintptr_t)method->parts.items[0]->address);
    for (size_t i = 0; i < method->parts.count; i++) {
        struct kept_part *kept = keeper_of(method->parts.items[i]);
        if (jitscope_table_get_pointer(&methods->by_id, kept->part.id) == kept)
            jitscope_table_remove(&methods->by_id, kept->part.id);
        if (!kept->part.parent)
            jitscope_range_tree_remove(&methods->runs, &kept->node);
        free(kept);
    }
    free(method->parts.items);
    free(method);
}

void jitscope_methods_free(struct jitscope_methods *methods) {
    while (methods->runs.root)
        unload(methods, ((struct kept_part *)methods->runs.root)->method);
    for (size_t i = 0; i < methods->orphans.capacity; i++) {
        struct kept_part *orphan = (void *)(uintptr_t)methods->orphans.entries[i].value;
        for (struct kept_part *next; orphan; orphan = next) {
            next = orphan->next_orphan;
            free(orphan);
        }
    }
    jitscope_table_free(&methods->orphans);
    jitscope_table_free(&methods->by_id);
    jitscope_assembly_free(&methods->assembly);
}

/* Takes over `kept`, also on failure. */
static int join(struct jitscope_methods *methods, struct jitscope_method *method, struct kept_part *kept) {
    /* Some programs give every inlined copy of a function that function's id, which stays the method's. */
    const struct kept_part *holder = jitscope_table_get_pointer(&methods->by_id, kept->part.id);
    bool takes_id = !holder || holder->part.parent;
    int result = kept->part.depth > JITSCOPE_CODE_DEPTH_LIMIT ? -E2BIG : 0;
    if (result == 0)
        result = JITSCOPE_ARRAY_RESERVE(&method->parts, method->parts.count + 1);
    if (result == 0 && takes_id)
        result = jitscope_table_put(&methods->by_id, kept->part.id, (uintptr_t)kept);
    if (result < 0) {
        free(kept);
        return result;
    }
    kept->method = method;
    kept->node = (struct jitscope_range_node){
        .address = kept->part.address, .size = kept->part.size, .position = (uint32_t)method->parts.count};
    method->parts.items[method->parts.count++] = &kept->part;
    return 0;
}

/* Adds the calls that waited for the method's last part, and those that waited for them. */
static void adopt_orphans(struct jitscope_methods *methods, struct jitscope_method *method) {
    for (size_t i = method->parts.count - 1; i < method->parts.count; i++) {
        const struct jitscope_part *parent = method->parts.items[i];
        struct kept_part *orphan = (void *)(uintptr_t)jitscope_table_remove(&methods->orphans, parent->id);
        for (struct kept_part *next; orphan; orphan = next) {
            next = orphan->next_orphan;
            orphan->part.depth = parent->depth + 1;
            methods->orphan_count--;
            join(methods, method, orphan);
        }
    }
}

static int add_orphan(struct jitscope_methods *methods, struct kept_part *kept) {
    kept->next_orphan = jitscope_table_get_pointer(&methods->orphans, kept->part.parent);
    int result = methods->orphan_count == JITSCOPE_METHODS_MAX_ORPHANS
                     ? -E2BIG
                     : jitscope_table_put(&methods->orphans, kept->part.parent, (uintptr_t)kept);
    if (result < 0)
        free(kept);
    else
        methods->orphan_count++;
    return result;
}

static int add_inlined(struct jitscope_methods *methods, struct kept_part *kept) {
    const struct kept_part *parent = jitscope_table_get_pointer(&methods->by_id, kept->part.parent);
    if (!parent)
        return add_orphan(methods, kept);
    kept->part.depth = parent->part.depth + 1;
    int result = join(methods, parent->method, kept);
    if (result < 0)
        return result;
    adopt_orphans(methods, parent->method);
    return report_growth(methods, parent->method);
}

static struct jitscope_method *find_method(const struct jitscope_methods *methods, uint64_t id) {
    const struct kept_part *kept = jitscope_table_get_pointer(&methods->by_id, id);
    return kept && !kept->part.parent ? kept->method : NULL;
}

static int check_room(const struct jitscope_method *method, const struct jitscope_part *run) {
    if (!method)
        return run->name && *run->name ? 0 : -EINVAL;
    bool fits =
        method->run_count < JITSCOPE_CODE_RANGE_LIMIT && method->size + run->size <= JITSCOPE_CODE_SIZE_LIMIT;
    return fits ? 0 : -E2BIG;
}

/* Takes over `kept`, also on failure. */
static int start_method(struct jitscope_methods *methods, struct kept_part *kept) {
    struct jitscope_method *method = calloc(1, sizeof *method);
    if (!method) {
        free(kept);
        return -ENOMEM;
    }
    int result = join(methods, method, kept);
    if (result < 0) {
        free(method->parts.items);
        free(method);
    }
    return result;
}

static int add_run(struct jitscope_methods *methods, struct kept_part *kept) {
    const struct jitscope_part *run = &kept->part;
    for (struct jitscope_range_node *node;
         (node = jitscope_range_tree_find(&methods->runs, run->address, run->size));)
        unload(methods, ((struct kept_part *)node)->method);

    struct jitscope_method *known = find_method(methods, run->id);
    int result = check_room(known, run);
    if (result < 0) {
        free(kept);
        return result;
    }
    result = known ? join(methods, known, kept) : start_method(methods, kept);
    if (result < 0)
        return result;
    struct jitscope_method *method = kept->method;
    jitscope_range_tree_add(&methods->runs, &kept->node);
    method->run_count++;
    method->size += run->size;
    adopt_orphans(methods, method);
    return report_growth(methods, method);
}

int jitscope_methods_add(struct jitscope_methods *methods, const struct jitscope_part *part) {
    if (!part->id || !part->address || !part->size || part->size > UINT64_MAX - part->address ||
        (part->parent && (!part->name || !*part->name)))
        return -EINVAL;
    if (part->size > JITSCOPE_CODE_SIZE_LIMIT)
        return -E2BIG;
    struct kept_part *kept = keep(part);
    if (!kept)
        return -ENOMEM;
    return part->parent ? add_inlined(methods, kept) : add_run(methods, kept);
}

const struct jitscope_part *jitscope_methods_run_at(struct jitscope_methods *methods, uint64_t address) {
    const struct jitscope_range_node *node = jitscope_range_tree_next(&methods->runs, address);
    return node && node->address <= address ? &((const struct kept_part *)node)->part : NULL;
}

int jitscope_methods_set_lines(struct jitscope_methods *methods, const struct jitscope_part *run,
                               const struct jitscope_line *lines, size_t count) {
    struct jitscope_part changed = *run;
    changed.lines = lines;
    changed.line_count = count;
    struct kept_part *old = keeper_of(run), *kept = keep(&changed);
    if (!kept)
        return -ENOMEM;
    /* Replacing a value cannot fail. */
    if (jitscope_table_get_pointer(&methods->by_id, run->id) == old)
        jitscope_table_put(&methods->by_id, run->id, (uintptr_t)kept);
    jitscope_range_tree_remove(&methods->runs, &old->node);
    kept->method = old->method;
    kept->node = (struct jitscope_range_node){
        .address = run->address, .size = run->size, .position = old->node.position};
    jitscope_range_tree_add(&methods->runs, &kept->node);
    kept->method->parts.items[kept->node.position] = &kept->part;
    free(old);
    return report_growth(methods, kept->method);
}

int jitscope_methods_update(struct jitscope_methods *methods, uint64_t id) {
    jitscope_methods_flush(methods);
    struct jitscope_method *method = find_method(methods, id);
    return method ? report(methods, method, false) : -ENOENT;
}

int jitscope_methods_unload(struct jitscope_methods *methods, uint64_t id) {
    struct jitscope_method *method = find_method(methods, id);
    if (!method)
        return -ENOENT;
    unload(methods, method);
    return 0;
}
