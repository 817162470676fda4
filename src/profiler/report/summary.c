#include "profiler/report/summary.h"

#include "profiler/report/ranking.h"

enum { SUMMARY_ROWS = 12 };

void jitscope_report_summary(struct jitscope_recording *recording, FILE *stream) {
    struct jitscope_selection selection;
    jitscope_selection_make(recording, NULL, NULL, &selection);
    struct jitscope_terminal terminal = jitscope_terminal_of(stream);
    jitscope_describe_selection(&selection, &terminal);
    jitscope_ranking_print(
        &(struct jitscope_view){.selection = &selection, .limit = SUMMARY_ROWS, .is_brief = true}, &terminal);
    jitscope_describe_notes(recording, &terminal);
    jitscope_selection_free(&selection);
}
