/* The files that a script names, as its process sees them. Nothing here reaches the network. */
#ifndef JITSCOPE_PROFILER_INSPECT_SCRIPT_FILES_H
#define JITSCOPE_PROFILER_INSPECT_SCRIPT_FILES_H

#include "base/buffer.h"
#include "profiler/vm/script.h"

/* Completes the script's site, and opens its map. By the time that the resolver wants those, the process may
 * have gone and taken its files with it. */
void jitscope_script_files_secure(struct jitscope_vm_script *script, pid_t pid);

/* The absolute path that a path or a file: URL leads to from the file `base`, to be freed; or NULL if it
 * leads to no local file. Escapes are undone in a file: URL, and in any other name if it `is_escaped`. */
char *jitscope_script_files_resolve(const struct jitscope_script_site *site, const char *base,
                                    const char *name, bool is_escaped);

/* The same for the URL in a script's comment. */
char *jitscope_script_files_resolve_map(const struct jitscope_vm_script *script);

/* `pid` is that of a site. Returns a descriptor or a negative errno, which is -EINVAL for what is no ordinary
 * file. */
int jitscope_script_files_open(pid_t pid, const char *path);

/* Appends as many bytes as the file says it has. Returns 0 or a negative errno, which is -EFBIG past the
 * limit. */
int jitscope_script_files_read_open(int fd, size_t limit, struct jitscope_buffer *contents);
int jitscope_script_files_read(pid_t pid, const char *path, size_t limit, struct jitscope_buffer *contents);

/* Reads no more than `count` bytes of a file of any size. */
int jitscope_script_files_read_start(pid_t pid, const char *path, size_t count,
                                     struct jitscope_buffer *contents);

#endif
