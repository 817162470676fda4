/* Chromium and its kin. Their names and their jitdumps are V8's, which v8/ takes apart. */
#include "profiler/vm/module.h"

static const struct jitscope_vm_setting settings[] = {
    /* A renderer in the sandbox can open no file. */
    {.name = "Chromium",
     .files = "@(chrom@(e|ium)?(-browser|-headless-shell)|headless_shell|msedge|brave)",
     .advice = "Chromium names its code if it is given `--no-sandbox --js-flags=\"--perf-prof "
               "--perf-prof-path=/tmp --perf-basic-prof --interpreted-frames-native-stack\"`."},
    {0},
};

const struct jitscope_vm jitscope_vm_chromium = {.settings = settings};
