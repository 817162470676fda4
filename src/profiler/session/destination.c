#include "profiler/session/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/must.h"
#include "base/text.h"
#include "format/file_guard.h"

enum { MOST_IN_MEMORY = 64 << 20, COPY_SIZE = 64 << 10 };

#define SHELTER_SUFFIX ".rec"

/* The program may remove the current folder and make another of the same name. */
static char *absolute_path_if_writable(const char *path) {
    char *given = jitscope_must_format("%.*s.", jitscope_text_folder_length(path), path);
    char *folder = realpath(given, NULL);
    char *absolute =
        folder && access(folder, W_OK | X_OK) == 0
            ? jitscope_must_format("%s/%s", folder[1] ? folder : "", jitscope_text_base_name(path))
            : NULL;
    free(given);
    free(folder);
    return absolute;
}

int jitscope_destination_open(const char *path, struct jitscope_error *error,
                              struct jitscope_destination *destination_out) {
    struct stat status;
    if (!*path || strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return jitscope_error_set(error, -EINVAL,
                                  "cannot record to `%s`: give -o the name of an ordinary file", path);
    if (jitscope_output_check_input(path, "/dev/stdout", NULL) < 0 ||
        jitscope_output_check_input(path, "/dev/stderr", NULL) < 0)
        return jitscope_error_set(error, -EINVAL,
                                  "%s already takes the command's output; give -o another name", path);
    /* One that cannot be read is likely a recording made under sudo. It is kept in any case. */
    int result = jitscope_output_check_kind(path, JITSCOPE_FILE_RECORDING | JITSCOPE_FILE_UNREADABLE, error);
    if (result < 0)
        return result;
    char *wanted_path = absolute_path_if_writable(path);
    int fd = wanted_path ? memfd_create("jitscope-recording", MFD_CLOEXEC) : -1;
    if (fd < 0) {
        result = jitscope_error_set(error, -errno, "cannot write %s: %s; choose another place with -o", path,
                                    strerror(errno));
        free(wanted_path);
        return result;
    }
    *destination_out = (struct jitscope_destination){.fd = fd, .wanted_path = wanted_path};
    return 0;
}

static void close_file(struct jitscope_recording_file *file) {
    if (file->path)
        close(file->fd);
    free(file->path);
    *file = (struct jitscope_recording_file){0};
}

void jitscope_destination_close(struct jitscope_destination *destination) {
    jitscope_predecessor_dismiss(&destination->predecessor);
    close_file(&destination->file);
    free(destination->wanted_path);
    close(destination->fd);
}

static off_t size_of(int fd) {
    struct stat status;
    return fstat(fd, &status) < 0 ? -1 : status.st_size;
}

static int extend(struct jitscope_recording_file *file, int source_fd, off_t end) {
    while (file->size < end) {
        char bytes[COPY_SIZE];
        ssize_t count =
            pread(source_fd, bytes, (size_t)JITSCOPE_MIN(end - file->size, COPY_SIZE), file->size);
        if (count <= 0)
            return count < 0 ? -errno : -ENODATA;
        int result = jitscope_file_write_all(file->fd, bytes, (size_t)count);
        if (result < 0) {
            file->size = size_of(file->fd);
            return result;
        }
        file->size += count;
    }
    return 0;
}

static bool is_untouched(const struct jitscope_recording_file *file) {
    return size_of(file->fd) == file->size;
}

static bool is_in_place(const struct jitscope_recording_file *file) {
    struct stat opened, named;
    return fstat(file->fd, &opened) == 0 && stat(file->path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino && opened.st_size == file->size;
}

static void discard_file(struct jitscope_recording_file *file) {
    if (file->path && is_in_place(file))
        unlink(file->path);
    close_file(file);
}

/* Writes all there is to PREFIX.XXXXXX and SUFFIX, which its owner alone can read. */
static int make_copy(const struct jitscope_destination *destination, const char *prefix, const char *suffix,
                     struct jitscope_recording_file *file_out) {
    if (destination->forgotten && !is_untouched(&destination->file))
        return -ENODATA;
    struct jitscope_recording_file file = {.path = jitscope_must_format("%s.XXXXXX%s", prefix, suffix)};
    /* With O_APPEND, the size shows a truncation even after our next write. */
    file.fd = mkostemps(file.path, (int)strlen(suffix), O_APPEND | O_CLOEXEC);
    if (file.fd < 0) {
        int result = -errno;
        free(file.path);
        return result;
    }
    flock(file.fd, LOCK_EX | LOCK_NB);
    int result = extend(&file, destination->file.fd, destination->forgotten);
    if (result == 0)
        result = extend(&file, destination->fd,
                        destination->failure ? destination->file.size : size_of(destination->fd));
    if (result < 0)
        discard_file(&file);
    else
        *file_out = file;
    return result;
}

static int adopt_under_wanted_name(struct jitscope_destination *destination,
                                   struct jitscope_recording_file *copy) {
    char *path = jitscope_destination_name_take(copy->path, destination->wanted_path);
    if (!path) {
        int result = -errno;
        discard_file(copy);
        return result;
    }
    discard_file(&destination->file);
    free(copy->path);
    destination->file = (struct jitscope_recording_file){copy->fd, path, copy->size};
    destination->is_sheltered = false;
    return 0;
}

int jitscope_destination_publish(struct jitscope_destination *destination, uint64_t since) {
    struct jitscope_recording_file copy;
    int result = make_copy(destination, destination->wanted_path, "", &copy);
    if (result < 0)
        return result;
    destination->predecessor = jitscope_predecessor_move_aside(destination->wanted_path, since);
    result = adopt_under_wanted_name(destination, &copy);
    if (result < 0)
        jitscope_predecessor_restore(&destination->predecessor, destination->wanted_path);
    return result;
}

void jitscope_destination_withdraw(struct jitscope_destination *destination) {
    discard_file(&destination->file);
    jitscope_predecessor_restore(&destination->predecessor, destination->wanted_path);
}

/* A file that came straight back could make the program's `rmdir` or `git status` come out differently. */
static int shelter(struct jitscope_destination *destination) {
    const char *folder = getenv("TMPDIR");
    char *prefix = jitscope_must_format("%s/jitscope", folder && *folder == '/' ? folder : "/tmp");
    struct jitscope_recording_file copy;
    int result = make_copy(destination, prefix, SHELTER_SUFFIX, &copy);
    free(prefix);
    if (result < 0)
        return result;
    close_file(&destination->file);
    destination->file = copy;
    destination->is_sheltered = true;
    return 0;
}

static void forget(const struct jitscope_destination *destination, off_t start, off_t end) {
    fallocate(destination->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, end - start);
}

/* Also writes to a file that has lost its name, since it may hold the only copy of the start. */
static void catch_up(struct jitscope_destination *destination) {
    struct jitscope_recording_file *file = &destination->file;
    off_t size = size_of(destination->fd);
    if (!destination->failure && is_untouched(file))
        destination->failure = extend(file, destination->fd, size);
    if (destination->failure) {
        forget(destination, file->size, size);
    } else if (file->size - destination->forgotten > MOST_IN_MEMORY && is_untouched(file)) {
        forget(destination, 0, file->size);
        destination->forgotten = file->size;
    }
}

bool jitscope_destination_update(struct jitscope_destination *destination) {
    bool has_moved = !is_in_place(&destination->file) && shelter(destination) == 0;
    catch_up(destination);
    return has_moved;
}

static int bring_back(struct jitscope_destination *destination) {
    jitscope_file_make_parents(destination->wanted_path, ACCESSPERMS);
    struct jitscope_recording_file copy;
    int result = make_copy(destination, destination->wanted_path, "", &copy);
    return result < 0 ? result : adopt_under_wanted_name(destination, &copy);
}

int jitscope_destination_finish(struct jitscope_destination *destination) {
    catch_up(destination);
    bool is_safe = is_in_place(&destination->file);
    if ((destination->is_sheltered || !is_safe) && bring_back(destination) < 0 && !is_safe) {
        int result = shelter(destination);
        if (result < 0) {
            close_file(&destination->file);
            return result;
        }
    }
    return destination->failure;
}
