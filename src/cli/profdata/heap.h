#ifndef JITSCOPE_CLI_PROFDATA_HEAP_H
#define JITSCOPE_CLI_PROFDATA_HEAP_H

/* Asks for the process's heap to be made of huge pages. To be called before any thread starts. */
void jitscope_heap_prefer_huge_pages(void);

#endif
