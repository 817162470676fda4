/* The folders that a module's profile goes in. */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_FOLDERS_H
#define JITSCOPE_PGO_RUNTIME_MODULE_FOLDERS_H

/* Makes the folders that lead to `path`. A failure shows when the file is opened. */
void jitscope_file_make_parents(char *path);

#endif
