#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum { READ_SIZE = 16 * 1024 };

int jitscope_file_read_all(int fd, struct jitscope_buffer *buffer) {
    while (jitscope_buffer_reserve(buffer, READ_SIZE)) {
        size_t room = buffer->capacity - buffer->size - 1;
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer->data + buffer->size, room));
        if (count <= 0) {
            buffer->data[buffer->size] = 0;
            return count < 0 ? -errno : 0;
        }
        buffer->size += (size_t)count;
    }
    return -ENOMEM;
}

int jitscope_file_read(const char *path, struct jitscope_buffer *buffer) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int result = jitscope_file_read_all(fd, buffer);
    close(fd);
    return result;
}

int jitscope_file_write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (count < 0)
            return -errno;
        done += (size_t)count;
    }
    return 0;
}

static int load(int fd, struct jitscope_input *input) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (S_ISREG(status.st_mode) && status.st_size > 0) {
        void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (data == MAP_FAILED)
            return -errno;
        *input = (struct jitscope_input){data, (size_t)status.st_size, true};
        return 0;
    }
    struct jitscope_buffer buffer = {0};
    int result = jitscope_file_read_all(fd, &buffer);
    if (result < 0)
        jitscope_buffer_free(&buffer);
    else
        *input = (struct jitscope_input){buffer.data, buffer.size, false};
    return result;
}

int jitscope_input_open(const char *path, struct jitscope_error *error, struct jitscope_input *input_out) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int result = fd < 0 ? -errno : load(fd, input_out);
    if (fd >= 0)
        close(fd);
    return result < 0 ? jitscope_error_set(error, result, "cannot read %s: %s", path, strerror(-result)) : 0;
}

void jitscope_input_close(struct jitscope_input *input) {
    if (input->mapped)
        munmap((void *)input->data, input->size);
    else
        free((void *)input->data);
    *input = (struct jitscope_input){0};
}

static int write_error(struct jitscope_error *error, int number, const char *path) {
    return jitscope_error_set(error, -number, "cannot write %s: %s", path, strerror(number));
}

void jitscope_readers_narrow(struct jitscope_readers *readers, const struct stat *source) {
    if (source->st_mode & S_IROTH && source->st_mode & S_IRGRP)
        return;
    readers->withheld |= S_IRWXO;
    if (!(source->st_mode & S_IRGRP) || (readers->has_group && readers->group != source->st_gid))
        readers->withheld |= S_IRWXG;
    readers->has_group = true;
    readers->group = source->st_gid;
}

void jitscope_readers_apply(const struct jitscope_readers *readers, int fd) {
    struct stat status;
    if (!readers->withheld || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    bool is_other_group = readers->has_group && readers->group != status.st_gid;
    fchmod(fd, status.st_mode & ACCESSPERMS & ~(readers->withheld | (is_other_group ? S_IRWXG : 0)));
}

static FILE *open_beside(struct jitscope_output *output, const struct stat *old,
                         const struct jitscope_readers *readers) {
    char *name;
    if (asprintf(&name, "%s.%x%llx.tmp", output->path, getpid(), (unsigned long long)jitscope_clock_now()) <
        0)
        return NULL;
    mode_t mode = (old ? old->st_mode & ACCESSPERMS : DEFFILEMODE) & ~readers->withheld;
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0) {
        free(name);
        return NULL;
    }
    output->temporary_path = name;
    if (old)
        fchmod(fd, mode); /* whatever the umask */
    jitscope_readers_apply(readers, fd);
    FILE *stream = fdopen(fd, "w");
    if (!stream)
        close(fd);
    return stream;
}

/* The file behind such a name was opened by someone else, perhaps as a log to append to. */
static bool names_a_descriptor(const char *path) {
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
           jitscope_text_starts_with(path, "/dev/fd/") || jitscope_text_starts_with(path, "/proc/self/fd/");
}

int jitscope_output_open(const char *path, struct jitscope_error *error, struct jitscope_output *output_out) {
    return jitscope_output_open_for(path, &(struct jitscope_readers){0}, error, output_out);
}

int jitscope_output_open_for(const char *path, const struct jitscope_readers *readers,
                             struct jitscope_error *error, struct jitscope_output *output_out) {
    struct stat old;
    bool is_stdout = strcmp(path, "-") == 0;
    bool exists = !is_stdout && stat(path, &old) == 0;
    bool replaces = exists && S_ISREG(old.st_mode) && !names_a_descriptor(path);
    /* A link keeps pointing at the file it named. */
    struct jitscope_output output = {.path = replaces ? realpath(path, NULL) : strdup(path)};
    if (output.path && is_stdout)
        output.stream = stdout;
    else if (output.path && exists && !replaces)
        output.stream = fopen(path, S_ISREG(old.st_mode) ? "ae" : "we");
    else if (output.path)
        output.stream = open_beside(&output, replaces ? &old : NULL, readers);
    if (!output.stream) {
        int result = write_error(error, errno, path);
        jitscope_output_abandon(&output);
        return result;
    }
    *output_out = output;
    return 0;
}

int jitscope_output_commit(struct jitscope_output *output, struct jitscope_error *error) {
    bool failed = fflush(output->stream) != 0 || ferror(output->stream);
    if (!failed && output->temporary_path) {
        failed = fclose(output->stream) != 0 || rename(output->temporary_path, output->path) != 0;
        output->stream = NULL;
    }
    int result = 0;
    if (failed) {
        result = write_error(error, errno ? errno : EIO, output->path);
    } else {
        free(output->temporary_path);
        output->temporary_path = NULL;
    }
    jitscope_output_abandon(output);
    return result;
}

void jitscope_output_abandon(struct jitscope_output *output) {
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary_path)
        unlink(output->temporary_path);
    free(output->temporary_path);
    free(output->path);
    *output = (struct jitscope_output){0};
}

void jitscope_file_make_parents(char *path, mode_t mode) {
    for (char *slash = strchr(path + strspn(path, "/"), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, mode);
        *slash = '/';
    }
}
