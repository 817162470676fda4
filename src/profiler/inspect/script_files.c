#include "profiler/inspect/script_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"

/* ---- Names ---- */

static bool has_scheme(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("+-.", name[length])))
        length++;
    return length > 0 && name[length] == ':';
}

/* The path in a file: URL of this machine, or NULL. */
static const char *path_in_url(const char *url) {
    static const char *const openings[] = {"file://localhost/", "file:///", "file:/"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(openings); i++) {
        size_t length = strlen(openings[i]);
        if (strncasecmp(url, openings[i], length) == 0)
            return url[length] == '/' ? NULL : url + length - 1;
    }
    return NULL;
}

/* By the text alone, as for a URL: the file need not exist. */
static void remove_dots(char *path) {
    char *end = path;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length == 2 && part[0] == '.' && part[1] == '.') {
            char *slash = memrchr(path, '/', (size_t)(end - path));
            end = slash ? slash : path;
        } else if (length > 1 || part[0] != '.') {
            *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
        part += length;
    }
    end += end == path;
    *end = '\0';
}

static char *join(const struct jitscope_script_site *site, const char *base, const char *name) {
    if (*name == '/')
        return jitscope_must_have(strdup(name));
    if (*base != '/' && (has_scheme(base) || !site->working_folder))
        return NULL;
    return jitscope_must_format("%s/%.*s%s", *base == '/' ? "" : site->working_folder,
                                jitscope_text_folder_length(base), base, name);
}

char *jitscope_script_files_resolve(const struct jitscope_script_site *site, const char *base,
                                    const char *name, bool is_escaped) {
    if (has_scheme(name)) {
        name = path_in_url(name);
        is_escaped = true;
    }
    if (!name || jitscope_text_starts_with(name, "//") || strnlen(name, PATH_MAX) == PATH_MAX)
        return NULL;
    char *plain = jitscope_must_have(strndup(name, strcspn(name, is_escaped ? "?#" : "")));
    if (is_escaped)
        jitscope_text_unescape_url(plain);
    char *path = join(site, base, plain);
    free(plain);
    if (path)
        remove_dots(path);
    return path;
}

char *jitscope_script_files_resolve_map(const struct jitscope_vm_script *script) {
    return script->map_url
               ? jitscope_script_files_resolve(&script->site, script->site.home, script->map_url, true)
               : NULL;
}

/* ---- Files ---- */

/* Merely opening a device can have effects, so it is looked at first. */
static int open_ordinary(const char *path) {
    struct stat status;
    if (stat(path, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int jitscope_script_files_open(pid_t pid, const char *path) {
    if (!pid)
        return open_ordinary(path);
    char *inside = jitscope_must_format("/proc/%d/root%s", pid, path);
    int fd = open_ordinary(inside);
    free(inside);
    return fd;
}

/* Not to the end, which some files of /proc never reach; and not mapped, since a build may cut it short. */
static int read_open(int fd, size_t limit, bool may_cut, struct jitscope_buffer *contents) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    if ((size_t)status.st_size > limit && !may_cut)
        return -EFBIG;
    size_t size = JITSCOPE_MIN((size_t)status.st_size, limit);
    if (!jitscope_buffer_reserve(contents, size))
        return -ENOMEM;
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pread(fd, contents->data + contents->size, size - done, (off_t)done));
        if (count <= 0)
            return count < 0 ? -errno : 0;
        done += (size_t)count;
        contents->size += (size_t)count;
    }
    return 0;
}

static int read_path(pid_t pid, const char *path, size_t limit, bool may_cut,
                     struct jitscope_buffer *contents) {
    int fd = jitscope_script_files_open(pid, path);
    if (fd < 0)
        return fd;
    int result = read_open(fd, limit, may_cut, contents);
    close(fd);
    return result;
}

int jitscope_script_files_read_open(int fd, size_t limit, struct jitscope_buffer *contents) {
    return read_open(fd, limit, false, contents);
}

int jitscope_script_files_read(pid_t pid, const char *path, size_t limit, struct jitscope_buffer *contents) {
    return read_path(pid, path, limit, false, contents);
}

int jitscope_script_files_read_start(pid_t pid, const char *path, size_t count,
                                     struct jitscope_buffer *contents) {
    return read_path(pid, path, count, true, contents);
}

/* ---- The process ---- */

static bool differs_from_ours(pid_t pid, const char *name) {
    char *their_path = jitscope_must_format("/proc/%d/%s", pid, name),
         *our_path = jitscope_must_format("/proc/self/%s", name);
    struct stat theirs, ours;
    bool differs = stat(their_path, &theirs) == 0 && stat(our_path, &ours) == 0 &&
                   (theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino);
    free(their_path);
    free(our_path);
    return differs;
}

static char *read_working_folder(pid_t pid) {
    char *link = jitscope_must_format("/proc/%d/cwd", pid), folder[PATH_MAX];
    ssize_t length = readlink(link, folder, sizeof folder);
    free(link);
    return length > 0 && *folder == '/' ? jitscope_must_have(strndup(folder, (size_t)length)) : NULL;
}

void jitscope_script_files_secure(struct jitscope_vm_script *script, pid_t pid) {
    script->site.pid = differs_from_ours(pid, "ns/mnt") || differs_from_ours(pid, "root") ? pid : 0;
    script->site.working_folder = read_working_folder(pid);
    char *path = jitscope_script_files_resolve_map(script);
    int fd = path ? jitscope_script_files_open(script->site.pid, path) : -1;
    if (fd >= 0)
        jitscope_vm_script_hold_map(script, fd);
    else if (path)
        script->map_error = fd;
    free(path);
}
