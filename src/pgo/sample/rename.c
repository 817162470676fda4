#include "pgo/sample/rename.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/must.h"
#include "format/pgo/name_hashes.h"
#include "pgo/sample/merge.h"

static void rename_within(struct jitscope_sample_function *function, const uint32_t *new_names) {
    for (size_t i = 0; i < function->count_count; i++)
        if (function->counts[i].name)
            function->counts[i].name = new_names[function->counts[i].name];
    for (size_t i = 0; i < function->inlinee_count; i++) {
        function->inlinees[i].name = new_names[function->inlinees[i].name];
        rename_within(&function->inlinees[i], new_names);
    }
    jitscope_sample_function_settle(function);
}

void jitscope_sample_rename(struct jitscope_sample_profile *profile, const uint32_t *new_names) {
    for (size_t i = 0; i < profile->root.inlinee_count; i++) {
        struct jitscope_sample_function *function = &profile->root.inlinees[i];
        struct jitscope_sample_callers callers = jitscope_sample_callers_of(profile->names, function);
        struct jitscope_sample_frame *frames =
            jitscope_must_copy(callers.frames, callers.count, sizeof *frames);
        for (size_t frame = 0; frame < callers.count; frame++)
            frames[frame].name = new_names[frames[frame].name];
        function->callers = jitscope_sample_callers_add(
            profile->names, (struct jitscope_sample_callers){frames, callers.count});
        free(frames);
    }
    rename_within(&profile->root, new_names);
}

uint64_t *jitscope_sample_name_hashes(const struct jitscope_sample_profile *profile, const uint32_t *names,
                                      size_t count) {
    struct jitscope_hashed_name *hashed = jitscope_must_allocate(count, sizeof *hashed);
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_string *name = jitscope_sample_name(profile->names, names[i]);
        hashed[i] = (struct jitscope_hashed_name){
            name->text, name->size, profile->traits.hashed_names ? strtoull(name->text, NULL, 10) : 0};
    }
    if (!profile->traits.hashed_names)
        jitscope_names_hash(hashed, count);
    uint64_t *hashes = jitscope_must_allocate(count, sizeof *hashes);
    for (size_t i = 0; i < count; i++)
        hashes[i] = hashed[i].hash;
    free(hashed);
    return hashes;
}

static void hash_names(struct jitscope_sample_profile *profile) {
    size_t known = profile->names->texts.list.count, count = 0;
    uint32_t *new_names = jitscope_sample_names_in_use(profile, true);
    uint32_t *used = jitscope_must_allocate(known, sizeof *used);
    for (uint32_t name = 1; name <= known; name++)
        if (new_names[name])
            used[count++] = name;
    uint64_t *hashes = jitscope_sample_name_hashes(profile, used, count);
    for (size_t i = 0; i < count; i++) {
        profile->traits.unique_names |= strstr(jitscope_sample_name(profile->names, used[i])->text,
                                               JITSCOPE_SAMPLE_UNIQUE_SUFFIX) != NULL;
        new_names[used[i]] = jitscope_sample_name_add_hash(profile->names, hashes[i]);
    }
    jitscope_sample_rename(profile, new_names);
    profile->traits.hashed_names = true;
    free(hashes);
    free(used);
    free(new_names);
}

void jitscope_sample_agree_on_names(struct jitscope_sample_profile *a, struct jitscope_sample_profile *b) {
    if (a->traits.hashed_names != b->traits.hashed_names && a->root.inlinee_count && b->root.inlinee_count)
        hash_names(a->traits.hashed_names ? b : a);
}

static uint64_t hash_of(const char *text, size_t size) {
    struct jitscope_hashed_name name = {text, size, 0};
    jitscope_names_hash(&name, 1);
    return name.hash;
}

uint32_t jitscope_sample_name_find(const struct jitscope_sample_profile *profile, const char *text,
                                   size_t size) {
    if (!profile->traits.hashed_names)
        return jitscope_strings_find(&profile->names->texts, text, size);
    char digits[sizeof "18446744073709551615"];
    return jitscope_strings_find(&profile->names->texts, digits,
                                 sprintf(digits, "%" PRIu64, hash_of(text, size)));
}

uint32_t jitscope_sample_name_take_in(const struct jitscope_sample_profile *profile, const char *text,
                                      size_t size) {
    return profile->traits.hashed_names ? jitscope_sample_name_add_hash(profile->names, hash_of(text, size))
                                        : jitscope_sample_name_add(profile->names, text, size);
}
