/* Whole files in, and whole files out. Errors name the path. */
#ifndef JITSCOPE_BASE_FILE_H
#define JITSCOPE_BASE_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

/* Appends all that is left of `fd`. Returns 0 or a negative errno. */
int jitscope_file_read_all(int fd, struct jitscope_buffer *buffer);

/* Writes all the bytes, going on after a short write. Returns 0 or a negative errno. */
int jitscope_file_write_all(int fd, const void *bytes, size_t size);

struct jitscope_input {
    const uint8_t *data;
    size_t size;
    bool mapped; /* false for what cannot be mapped, such as a pipe */
};

int jitscope_input_open(const char *path, struct jitscope_error *error, struct jitscope_input *input_out);
void jitscope_input_close(struct jitscope_input *input);

/* A file that takes the place of the old one only once it is whole. "-", pipes and devices are written
 * directly. */
struct jitscope_output {
    FILE *stream;
    char *path;
    char *temporary_path;
};

int jitscope_output_open(const char *path, struct jitscope_error *error, struct jitscope_output *output_out);

/* Closes the output and puts it in place. After any failed write, fails and leaves the old file. */
int jitscope_output_commit(struct jitscope_output *output, struct jitscope_error *error);
void jitscope_output_abandon(struct jitscope_output *output);

#endif
