/* Whole files in, and whole files out. Errors name the path. */
#ifndef JITSCOPE_BASE_FILE_H
#define JITSCOPE_BASE_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"

/* Appends all that is left of `fd`. Returns 0 or a negative errno. */
int jitscope_file_read_all(int fd, struct jitscope_buffer *buffer);

/* The same for the file at a path. */
int jitscope_file_read(const char *path, struct jitscope_buffer *buffer);

/* Writes all the bytes, going on after a short write. Returns 0 or a negative errno. */
int jitscope_file_write_all(int fd, const void *bytes, size_t size);

/* Makes the folders that lead to `path`, which is changed meanwhile. A failure shows when the file is opened.
 */
void jitscope_file_make_parents(char *path, mode_t mode);

struct jitscope_input {
    const uint8_t *data;
    size_t size;
    bool mapped; /* false for what cannot be mapped, such as a pipe */
};

int jitscope_input_open(const char *path, struct jitscope_error *error, struct jitscope_input *input_out);
void jitscope_input_close(struct jitscope_input *input);

/* A file that takes the place of the old one only once it is whole. "-", pipes, devices and the
 * names of open descriptors are written directly. format/file_guard.h tells whether the old one may go. */
struct jitscope_output {
    FILE *stream;
    char *path;
    char *temporary_path;
};

int jitscope_output_open(const char *path, struct jitscope_error *error, struct jitscope_output *output_out);

/* Who besides its owner may read an output. Zeroed, it shuts nobody out. */
struct jitscope_readers {
    mode_t withheld;
    bool has_group; /* the group's permissions are for `group` alone */
    gid_t group;
};

/* Shuts out all who cannot read a file that the output is made from. */
void jitscope_readers_narrow(struct jitscope_readers *readers, const struct stat *source);

/* Takes from an open ordinary file the permissions of all others. */
void jitscope_readers_apply(const struct jitscope_readers *readers, int fd);

/* The same as jitscope_output_open, but a file that it makes, new or in another's place, is for `readers`. */
int jitscope_output_open_for(const char *path, const struct jitscope_readers *readers,
                             struct jitscope_error *error, struct jitscope_output *output_out);

/* Closes the output and puts it in place. After any failed write, fails and leaves the old file. */
int jitscope_output_commit(struct jitscope_output *output, struct jitscope_error *error);
void jitscope_output_abandon(struct jitscope_output *output);

#endif
