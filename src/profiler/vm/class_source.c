#include "profiler/vm/class_source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"

#define COMPILED ".class"
#define SPACES " \t\r\n\f"

enum { HEAD_SIZE = 32 * 1024 /* room for a licence */ };

const struct jitscope_language jitscope_class_languages[] = {
    {"java", ".java"}, {"kotlin", ".kt"}, {"scala", ".scala"}, {"groovy", ".groovy"}, {0}};

bool jitscope_class_source_is_one(const char *file) {
    if (*file == '/' || *file == '.' || strstr(file, "/.") || strchr(file, ':'))
        return false;
    for (const struct jitscope_language *it = jitscope_class_languages; it->folder; it++)
        if (jitscope_text_ends_with(file, it->extension))
            return true;
    return jitscope_text_ends_with(file, COMPILED);
}

/* HotSpot's perf map has "long shop.Till.add(int)". */
char *jitscope_class_source_of_function(const char *name) {
    const char *start = strchr(name, ' '), *end = strchr(name, '(');
    const char *dot = start && end && start < end ? memrchr(start, '.', (size_t)(end - start)) : NULL;
    if (!dot || strpbrk(name, ":/"))
        return NULL;
    char *file = jitscope_must_format("%.*s" COMPILED, (int)(dot - start - 1), start + 1);
    for (char *at = file; at < file + (dot - start - 1); at++)
        if (*at == '.')
            *at = '/';
    return file;
}

char *jitscope_class_source_stem(const char *file) {
    const char *name = jitscope_text_base_name(file), *end = strrchr(name, '.');
    if (strstr(name, "$$"))
        return NULL;
    if (strcmp(end, COMPILED) == 0)
        end = name + strcspn(name, "$.");
    return jitscope_must_format("%.*s", (int)(end - file), file);
}

/* Skips all that may precede a package's declaration. */
static const char *skip_preamble(const char *at) {
    for (;;) {
        at += strspn(at, SPACES ";\xef\xbb\xbf");
        if (jitscope_text_starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : "";
        } else if (jitscope_text_starts_with(at, "//") || *at == '#' ||
                   jitscope_text_starts_with(at, "@file")) {
            at += strcspn(at, "\r\n");
        } else {
            return at;
        }
    }
}

/* Scala may declare it in several parts. */
static bool declares(const char *text, const char *folder, const char *folder_end) {
    while (jitscope_text_starts_with(text = skip_preamble(text), "package") &&
           isspace((unsigned char)text[strlen("package")])) {
        text += strlen("package");
        for (text += strspn(text, SPACES); *text && !strchr(SPACES ";/{", *text); text++)
            if (*text != '`' && (folder == folder_end || *folder++ != (*text == '.' ? '/' : *text)))
                return false;
        if (folder == folder_end || *folder++ != '/')
            return false;
    }
    return folder == folder_end;
}

bool jitscope_class_source_has_package(const char *path, const char *file) {
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    if (fd < 0)
        return false;
    char head[HEAD_SIZE + 1];
    ssize_t size = TEMP_FAILURE_RETRY(pread(fd, head, HEAD_SIZE, 0));
    close(fd);
    head[JITSCOPE_MAX(size, 0)] = 0;
    return size > 0 && declares(head, file, jitscope_text_base_name(file));
}
