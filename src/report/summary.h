/* What `jitscope run` shows when the program has ended. */
#ifndef JITSCOPE_REPORT_SUMMARY_H
#define JITSCOPE_REPORT_SUMMARY_H

#include <stdio.h>

#include "recording/recording.h"

/* Prints the hottest functions and the recording's notes. */
void jitscope_report_summary(const struct jitscope_recording *recording, FILE *stream);

/* Writes the page to RECORDING_PATH.html, and starts $BROWSER or xdg-open on it without waiting. */
int jitscope_report_open_page(const struct jitscope_recording *recording, const char *recording_path,
                              struct jitscope_error *error);

#endif
