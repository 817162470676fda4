#include "profiler/resolve/source_maps/source_maps.h"

#include "base/must.h"
#include "format/profiler/code.h"

/* The maps of processes that have gone are kept for a while, for the next that runs the same script. */
enum { MAX_FOOTPRINT = 1 << 30, MAX_UNUSED_FOOTPRINT = 128 << 20, SWEEPS_KEPT_FOR = 40 };

static uint64_t add_to_hash(uint64_t hash, const void *bytes, size_t size) {
    return jitscope_hash_u64(hash) ^ (bytes ? jitscope_hash_bytes(bytes, size) : 0);
}

static uint64_t add_text_to_hash(uint64_t hash, const char *text) {
    return add_to_hash(hash, text, text ? strlen(text) : 0);
}

static uint64_t key_of(const struct jitscope_vm_script *script) {
    uint64_t key = add_to_hash(0, script->units, script->length * sizeof *script->units);
    key = add_text_to_hash(add_text_to_hash(key, script->file), script->site.home);
    key = add_text_to_hash(key, *script->site.home == '/' ? NULL : script->site.working_folder);
    return add_text_to_hash(key, script->map_url);
}

static void take_script(struct jitscope_source_maps *maps, struct jitscope_vm_script *script) {
    uint64_t key = key_of(script);
    struct jitscope_mapped_script *mapped = jitscope_table_get_pointer(&maps->by_text, key);
    if (!mapped) {
        mapped =
            jitscope_mapped_script_load(script, MAX_FOOTPRINT - JITSCOPE_MIN(maps->footprint, MAX_FOOTPRINT));
        mapped->key = key;
        maps->footprint += mapped->footprint;
        jitscope_must_succeed(jitscope_table_put(&maps->by_text, key, (uintptr_t)mapped));
    }
    jitscope_vm_script_drop_contents(script);
    script->mapped = mapped;
    mapped->user_count++;
    JITSCOPE_MUST_APPEND(&maps->scripts, jitscope_vm_script_retain(script));
}

struct jitscope_translation
jitscope_source_maps_translate(struct jitscope_source_maps *maps,
                               const struct jitscope_vm_description *description) {
    if (!description->origins)
        return (struct jitscope_translation){.description = *description};
    for (size_t i = 0; i <= description->code.inline_call_count; i++)
        if (description->origins[i].script && !description->origins[i].script->mapped)
            take_script(maps, description->origins[i].script);
    return jitscope_translation_make(description);
}

void jitscope_source_maps_count(struct jitscope_source_maps *maps, struct jitscope_vm_frame frame,
                                uint64_t weight) {
    maps->total_weight += weight;
    const struct jitscope_vm_description *description = frame.body ? &frame.body->description : NULL;
    if (!description || !description->origins)
        return;
    const struct jitscope_line *row = jitscope_code_line_at(&description->code, frame.offset);
    const struct jitscope_vm_script *script = description->origins[row ? row->inline_call : 0].script;
    if (!script || !script->mapped)
        return;
    const struct jitscope_original *original =
        row ? jitscope_translation_find_original(description, row) : NULL;
    if (script->mapped->fault)
        jitscope_map_troubles_add(&maps->troubles,
                                  (struct jitscope_map_trouble){script->mapped->fault, script->file,
                                                                script->mapped->cause, weight});
    else if (original && original->has_changed)
        jitscope_map_troubles_add(
            &maps->troubles, (struct jitscope_map_trouble){JITSCOPE_MAP_USABLE, original->file, "", weight});
}

/* Only a holder of a reference can make another, so a script that only we hold is not coming back. */
static void release_finished_scripts(struct jitscope_source_maps *maps) {
    size_t kept = 0;
    for (size_t i = 0; i < maps->scripts.count; i++) {
        struct jitscope_vm_script *script = maps->scripts.items[i];
        if (script->references > (script->mapped->script == script ? 2U : 1U)) {
            maps->scripts.items[kept++] = script;
            continue;
        }
        script->mapped->user_count--;
        script->mapped->last_used = maps->sweep_count;
        jitscope_vm_script_release(script);
    }
    maps->scripts.count = kept;
}

void jitscope_source_maps_sweep(struct jitscope_source_maps *maps) {
    maps->sweep_count++;
    release_finished_scripts(maps);
    JITSCOPE_ARRAY(struct jitscope_mapped_script *) doomed = {0};
    size_t unused = 0;
    maps->footprint = 0;
    for (size_t i = 0; i < maps->by_text.capacity; i++) {
        struct jitscope_mapped_script *mapped = (void *)(uintptr_t)maps->by_text.entries[i].value;
        if (!mapped)
            continue;
        unused += mapped->user_count ? 0 : mapped->footprint;
        if (!mapped->user_count &&
            (unused > MAX_UNUSED_FOOTPRINT || maps->sweep_count - mapped->last_used > SWEEPS_KEPT_FOR))
            JITSCOPE_MUST_APPEND(&doomed, mapped);
        else
            maps->footprint += mapped->footprint;
    }
    for (size_t i = 0; i < doomed.count; i++) {
        jitscope_table_remove(&maps->by_text, doomed.items[i]->key);
        jitscope_mapped_script_destroy(doomed.items[i]);
    }
    free(doomed.items);
}

void jitscope_source_maps_finish(struct jitscope_source_maps *maps, struct jitscope_writer *writer) {
    jitscope_map_troubles_tell(&maps->troubles, maps->total_weight, writer);
    jitscope_map_troubles_free(&maps->troubles);
    for (size_t i = 0; i < maps->scripts.count; i++)
        jitscope_vm_script_release(maps->scripts.items[i]);
    free(maps->scripts.items);
    for (size_t i = 0; i < maps->by_text.capacity; i++)
        jitscope_mapped_script_destroy((void *)(uintptr_t)maps->by_text.entries[i].value);
    jitscope_table_free(&maps->by_text);
}
