#include "cli/profdata/unknown_targets.h"

#include "cli/command/messages.h"

/* Sound profiles have some: calls into libraries that are not instrumented. Two runs into one `%m` file lose
 * half.
 */
enum { LEAST_PERCENT = 40, FEWEST_CALLS = 10 };

struct calls {
    double all, unknown; /* counts may add up past 64 bits */
};

static void add_site(const struct jitscope_profile_site *site, struct calls *calls) {
    /* The unknown value of a full site stands for its rarest targets. */
    bool was_cut = site->value_count == JITSCOPE_PROFRAW_MAX_SITE_VALUES;
    for (size_t i = 0; i < site->value_count; i++) {
        calls->all += (double)site->values[i].count;
        if (!site->values[i].value && !was_cut)
            calls->unknown += (double)site->values[i].count;
    }
}

void jitscope_unknown_targets_warn(const struct jitscope_profile *profile) {
    struct calls calls = {0};
    for (size_t i = 0; i < profile->snapshot.valued.count; i++) {
        const struct jitscope_profile_sites *sites =
            &profile->snapshot.valued.items[i]->kinds[JITSCOPE_PROFILE_CALL_TARGETS];
        for (size_t site = 0; site < sites->site_count; site++)
            add_site(&sites->sites[site], &calls);
    }
    if (calls.unknown >= FEWEST_CALLS && 100 * calls.unknown >= LEAST_PERCENT * calls.all)
        jitscope_cli_say(
            "warning: %.0f%% of the indirect calls (%.0f of %.0f) have no known target, and cannot be "
            "promoted. If LLVM_PROFILE_FILE had %%m, address randomisation lost the targets of all runs "
            "but the last: add %%p, or link libjitscope-rt. Otherwise they are in code that is not "
            "instrumented",
            100 * calls.unknown / calls.all, calls.unknown, calls.all);
}
