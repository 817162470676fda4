#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"

int jitscope_destination_open(const char *path, struct jitscope_error *error,
                              struct jitscope_destination *destination_out) {
    struct stat status;
    if (!*path || strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return jitscope_error_set(error, -EINVAL,
                                  "cannot record to `%s`: give -o the name of an ordinary file", path);
    char *temporary_path = jitscope_must_format("%s.XXXXXX", path);
    int fd = mkostemp(temporary_path, O_CLOEXEC); /* readable by its owner alone */
    if (fd < 0) {
        int result = jitscope_error_set(error, -errno, "cannot write %s: %s; choose another place with -o",
                                        path, strerror(errno));
        free(temporary_path);
        return result;
    }
    *destination_out =
        (struct jitscope_destination){.fd = fd, .path = path, .temporary_path = temporary_path};
    return 0;
}

void jitscope_destination_close(struct jitscope_destination *destination) {
    if (destination->temporary_path)
        unlink(destination->temporary_path);
    free(destination->temporary_path);
    close(destination->fd);
}

int jitscope_destination_publish(struct jitscope_destination *destination, struct jitscope_error *error) {
    char *old_path = jitscope_must_format("%s" JITSCOPE_OLD_SUFFIX, destination->path);
    bool had_older = access(old_path, F_OK) == 0;
    destination->kept_old = rename(destination->path, old_path) == 0;
    destination->replaced_older = destination->kept_old && had_older;
    int result = 0;
    if ((!destination->kept_old && errno != ENOENT) ||
        rename(destination->temporary_path, destination->path) < 0)
        result = jitscope_error_set(error, -errno, "cannot replace %s (%s), so the recording is in %s",
                                    destination->path, strerror(errno), destination->temporary_path);
    free(old_path);
    free(destination->temporary_path);
    destination->temporary_path = NULL;
    return result;
}
