/* The message that goes with a negative errno. */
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
