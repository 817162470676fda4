/* Which frames are the program's own, and what the others are doing there. */
#ifndef JITSCOPE_PROFILER_REPORT_ROLES_H
#define JITSCOPE_PROFILER_REPORT_ROLES_H

#include "profiler/store/recording.h"
#include "profiler/vm/role.h"

/* Matching names is slow, so it is done for just the functions that are asked about, and once. */
struct jitscope_roles {
    const struct jitscope_recording *recording;
    struct jitscope_vm_matcher *matcher;
    uint8_t *known; /* each function's role plus one, or 0 */
};

struct jitscope_roles jitscope_roles_make(const struct jitscope_recording *recording);
void jitscope_roles_free(struct jitscope_roles *roles);

/* JITSCOPE_ROLE_NONE means the program's own. The frames of the kernel and of a runtime are never that. */
enum jitscope_vm_role jitscope_roles_of(const struct jitscope_roles *roles,
                                        const struct jitscope_frame *frame);

#endif
