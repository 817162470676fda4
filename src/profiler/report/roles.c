#include "profiler/report/roles.h"

#include "base/must.h"

struct jitscope_roles jitscope_roles_make(const struct jitscope_recording *recording) {
    struct jitscope_vm_matcher *matcher = jitscope_must_allocate(1, sizeof *matcher);
    *matcher = jitscope_vm_roles();
    return (struct jitscope_roles){recording, matcher,
                                   jitscope_must_allocate(recording->functions.count, sizeof(uint8_t))};
}

void jitscope_roles_free(struct jitscope_roles *roles) {
    jitscope_vm_matcher_free(roles->matcher);
    free(roles->matcher);
    free(roles->known);
}

enum jitscope_vm_role jitscope_roles_of(const struct jitscope_roles *roles,
                                        const struct jitscope_frame *frame) {
    uint8_t *known = &roles->known[frame->function];
    if (!*known) {
        const struct jitscope_vm_rule *rule =
            jitscope_vm_matcher_find(roles->matcher, &roles->recording->functions.items[frame->function]);
        *known = 1 + (rule ? rule->verdict : JITSCOPE_ROLE_NONE);
    }
    enum jitscope_vm_role role = *known - 1;
    return !role && frame->owner == JITSCOPE_OWNER_RUNTIME ? JITSCOPE_ROLE_LIBRARY : role;
}
