#include "profiler/report/roles.h"

#include "base/must.h"

struct jitscope_roles jitscope_roles_make(const struct jitscope_recording *recording) {
    return (struct jitscope_roles){recording,
                                   jitscope_must_allocate(recording->functions.count, sizeof(uint8_t))};
}

void jitscope_roles_free(struct jitscope_roles *roles) {
    free(roles->known);
}

enum jitscope_vm_role jitscope_roles_of(const struct jitscope_roles *roles,
                                        const struct jitscope_frame *frame) {
    uint8_t *known = &roles->known[frame->function];
    if (!*known) {
        const struct jitscope_function *function = &roles->recording->functions.items[frame->function];
        *known = 1 + jitscope_vm_role_of(function->name, function->module, function->file);
    }
    enum jitscope_vm_role role = *known - 1;
    return !role && frame->owner == JITSCOPE_OWNER_RUNTIME ? JITSCOPE_ROLE_LIBRARY : role;
}
