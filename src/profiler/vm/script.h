/* A script that names a source map, as a reader found it in a VM.
 *
 * Its text is copied, since that may be in no file, or the file may have changed. The reader and the
 * inspector fill it in, and do not look at it again. From then on it is the resolver's, which applies the map
 * to each body that came from it.
 */
#ifndef JITSCOPE_PROFILER_VM_SCRIPT_H
#define JITSCOPE_PROFILER_VM_SCRIPT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define JITSCOPE_MAP_MARKER "sourceMappingURL="

enum { JITSCOPE_MAX_MAP_SIZE = 128 << 20, JITSCOPE_MAX_MAPPED_UNITS = 64 << 20 };

/* Where a script's names of files lead. All texts are to be freed. */
struct jitscope_script_site {
    char *home;           /* the script's own name or, if it has none, that of the one that evaluated it */
    char *working_folder; /* or NULL */
    pid_t pid;            /* 0 if the process sees the same files as we do */
};

struct jitscope_vm_script {
    _Atomic size_t references;
    char *file;                         /* "" if it has no name */
    int32_t line_offset, column_offset; /* which its VM adds to every line, and to the first line's columns */
    struct jitscope_script_site site;

    char *map_url; /* NULL if it or the text is over its limit */
    int map_fd;    /* the map's file if that is open, or else -1 */
    int map_error; /* a negative errno if that could not be opened */

    uint16_t *units; /* the text up to the marker, in UTF-16; NULL if there is no map to be had */
    uint32_t length;

    struct jitscope_mapped_script *mapped; /* for the resolver */
};

/* Gives the first reference. */
struct jitscope_vm_script *jitscope_vm_script_create(const char *file, const char *home);

/* Any thread may call these. Both accept NULL. */
struct jitscope_vm_script *jitscope_vm_script_retain(struct jitscope_vm_script *script);
void jitscope_vm_script_release(struct jitscope_vm_script *script);

/* Takes over the descriptor, and closes it at once if too many scripts have one. */
void jitscope_vm_script_hold_map(struct jitscope_vm_script *script, int fd);

/* Frees the text and the URL, and closes the map. */
void jitscope_vm_script_drop_contents(struct jitscope_vm_script *script);

/* Where in a script a function is written, in UTF-16 units. */
struct jitscope_vm_origin {
    struct jitscope_vm_script *script; /* NULL if it names no map */
    uint32_t start, end;               /* from its parameters to the end of its body */
};

#endif
