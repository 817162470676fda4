/* What `jitscope run` shows when the program has ended. */
#ifndef JITSCOPE_PROFILER_REPORT_SUMMARY_H
#define JITSCOPE_PROFILER_REPORT_SUMMARY_H

#include <stdio.h>

#include "profiler/store/recording.h"

/* Prints the hottest functions and the recording's notes. */
void jitscope_report_summary(struct jitscope_recording *recording, FILE *stream);

/* Redacts the recording, writes its page to RECORDING_PATH.html or, if that is some other file, to
   RECORDING_PATH.2.html and so on, and starts $BROWSER or xdg-open on it without waiting. */
int jitscope_report_open_page(struct jitscope_recording *recording, const char *recording_path,
                              struct jitscope_error *error);

#endif
