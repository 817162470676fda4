#ifndef JITSCOPE_BASE_HEAP_H
#define JITSCOPE_BASE_HEAP_H

/* Asks for the process's heap to be made of huge pages. Only for our own programs, and before any thread
 * starts. */
void jitscope_heap_prefer_huge_pages(void);

#endif
