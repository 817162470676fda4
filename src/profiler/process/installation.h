/* Finds the files that come with this program, in its build folder or in an installed tree that may have been
 * moved. */
#ifndef JITSCOPE_PROFILER_PROCESS_INSTALLATION_H
#define JITSCOPE_PROFILER_PROCESS_INSTALLATION_H

/* The absolute path of a file or folder in lib/jitscope, to be freed; or NULL if there is none to be read. */
char *jitscope_installation_find(const char *name);

#endif
