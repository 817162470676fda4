#include "profiler/vm/rules.h"

#include <fnmatch.h>

#include "base/must.h"
#include "base/text.h"

void jitscope_vm_matcher_free(struct jitscope_vm_matcher *matcher) {
    free(matcher->rules.items);
    jitscope_strings_free(&matcher->places);
    free(matcher->starts.items);
    free(matcher->candidates.items);
}

void jitscope_vm_matcher_add(struct jitscope_vm_matcher *matcher, const struct jitscope_vm_rule *table) {
    for (const struct jitscope_vm_rule *rule = table; rule && rule->verdict; rule++)
        JITSCOPE_MUST_APPEND(&matcher->rules, rule);
}

static bool matches(const char *pattern, const char *text) {
    return !pattern || fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static void add_candidates(struct jitscope_vm_matcher *matcher, const char *module, const char *file) {
    JITSCOPE_MUST_APPEND(&matcher->starts, matcher->candidates.count);
    for (size_t i = 0; i < matcher->rules.count; i++) {
        const struct jitscope_vm_rule *rule = matcher->rules.items[i];
        bool wants_path = rule->module && strchr(rule->module, '/');
        if (matches(rule->module, wants_path ? module : jitscope_text_base_name(module)) &&
            matches(rule->file, file))
            JITSCOPE_MUST_APPEND(&matcher->candidates, rule);
    }
    JITSCOPE_MUST_APPEND(&matcher->candidates, NULL);
}

const struct jitscope_vm_rule *jitscope_vm_matcher_find(struct jitscope_vm_matcher *matcher,
                                                        const struct jitscope_function *function) {
    const char *place[] = {function->module, function->file};
    uint32_t number = jitscope_must_have_number(jitscope_strings_add(&matcher->places, place, sizeof place));
    if (number > matcher->starts.count)
        add_candidates(matcher, function->module, function->file);
    const struct jitscope_vm_rule *const *rule =
        &matcher->candidates.items[matcher->starts.items[number - 1]];
    while (*rule && !matches((*rule)->name, function->name))
        rule++;
    return *rule;
}
