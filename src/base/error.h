/* The base layer, and the message that goes with a negative errno.
 *
 * base/ holds what every other layer needs, and knows nothing of code or profiles. It needs only libc.
 *
 *   bytes       reader.h reads untrusted input, buffer.h builds output, text.h makes names safe to show
 *   containers  array.h, table.h, strings.h, range_tree.h
 *   memory      arena.h frees all at once, pool.h one record at a time
 *   the system  file.h, clock.h, pages.h, probe.h
 *   interfaces  sized.h takes in public structs that may grow, json.h writes JSON
 *
 * A container starts as zeros and has no lock: its owner has one. Most of this layer also runs inside a
 * user's process, so a function that can fail returns a negative errno and neither prints nor exits. The
 * exception is must.h.
 */
#ifndef JITSCOPE_BASE_ERROR_H
#define JITSCOPE_BASE_ERROR_H

struct jitscope_error {
    char message[1024];
};

/* Fills in `error`, which may be NULL, and returns `code`, so that a failure is one statement. */
__attribute__((format(printf, 3, 4))) int jitscope_error_set(struct jitscope_error *error, int code,
                                                             const char *format, ...);

/* Puts "CONTEXT: " before the message, for the caller that knows the file's name. Returns `code`. */
int jitscope_error_prefix(struct jitscope_error *error, int code, const char *context);

#endif
