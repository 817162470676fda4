#include "profiler/vm/unnamed.h"

#include <ctype.h>

#include "base/must.h"
#include "base/text.h"

#define DIGITS "0123456789"

/* What stands before a compiler's number. */
static const char *const counters[] = {
    "$",     "$lambda-", "$_closure",    "$_", /* the JVM's languages, and clang */
    "#",     "'lambda",  "'unnamed",           /* C++, Rust and Julia */
    ".func",                                   /* Go */
    ">b__",  ">d__",     "DisplayClass",       /* C# */
    "-fun-", "$^",                             /* Erlang */
};

static const char *const anonymous_marks[] = {"(anonymous)", "<anonymous>", "<lambda>",    "<genexpr>",
                                              "<listcomp>",  "<setcomp>",   "<dictcomp>",  "{closure}",
                                              "{lambda}",    "block in ",   " levels) in "};

static bool follows(const char *name, const char *at, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(at - name) >= length && memcmp(at - length, prefix, length) == 0;
}

static bool follows_counter(const char *name, const char *at) {
    /* A bundler makes "parse$1" of a second `parse`, but that is then its name in the source. */
    if (follows(name, at, "$") && !memchr(name, '.', (size_t)(at - name)) && !strchr(at, '.'))
        return false;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(counters); i++)
        if (follows(name, at, counters[i]))
            return true;
    return false;
}

/* The length of the changing part that starts here, which may be empty; or -1. */
static ptrdiff_t changing_length(const char *name, const char *at) {
    /* Releases of javac differ on which method a nested lambda is named after. */
    if (follows(name, at, ".lambda$"))
        return (ptrdiff_t)strcspn(at, "( ");
    /* A hidden class has a number up to JDK 20, and an address. */
    if (follows(name, at, "$$Lambda") && *at && strchr("$/+.", *at)) {
        const char *end = at + (*at == '$' ? 1 + strspn(at + 1, DIGITS) : 0);
        if (*end && strchr("/+.", *end) && isdigit((unsigned char)end[1]))
            end += 1 + strspn(end + 1, DIGITS "abcdefx");
        return end > at ? end - at : -1;
    }
    if (*at == '\'' && follows(name, at, "'lambda"))
        return 0; /* the first has no number */
    return isdigit((unsigned char)*at) && follows_counter(name, at) ? (ptrdiff_t)strspn(at, DIGITS "_") : -1;
}

enum jitscope_name_kind jitscope_unnamed_stem(const char *name, struct jitscope_buffer *stem) {
    enum jitscope_name_kind naming = JITSCOPE_NAMED;
    const char *copied = name;
    bool may_be_numbered = strpbrk(name, "$#'.>-");
    for (const char *at = name; may_be_numbered && *at; at++) {
        ptrdiff_t length = changing_length(name, at);
        if (length < 0)
            continue;
        jitscope_buffer_bytes(stem, copied, (size_t)(at - copied));
        jitscope_buffer_u8(stem, '*');
        naming = JITSCOPE_NUMBERED;
        copied = at + length;
        at += length ? length - 1 : 0;
    }
    jitscope_buffer_string(stem, copied);
    for (size_t i = 0; !naming && i < JITSCOPE_COUNT_OF(anonymous_marks); i++)
        if (strstr(name, anonymous_marks[i]))
            naming = JITSCOPE_ANONYMOUS;
    return naming;
}

char *jitscope_unnamed_stem_of(const char *name) {
    struct jitscope_buffer stem = {0};
    jitscope_unnamed_stem(name, &stem);
    return jitscope_must_have(stem.failed ? NULL : stem.data);
}
