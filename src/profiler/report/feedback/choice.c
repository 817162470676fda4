#include "profiler/report/feedback/choice.h"

#include <errno.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/store/notes.h"

#define FLAGS "-gline-tables-only -fdebug-info-for-profiling -funique-internal-linkage-names"
#define HOW_TO_BUILD                                                                                         \
    "compile it with `clang -O2 " FLAGS "` or `rustc -O -Cdebuginfo=1 -Zdebug-info-for-profiling`, do not "  \
    "strip it, and record again"

/* A binary with less of the samples gets no note. */
#define NOTABLE_SHARE 0.02

/* With fewer samples, much of the code that matters has none. */
enum { FEW_SAMPLES = 2000 };

/* Code with this many line rows has some line with two blocks. */
enum { ROWS_WITH_A_DISCRIMINATOR = 20 };

enum defect {
    NO_DEFECT,
    NO_LINES,
    NO_FIRST_LINE,
    NO_OBJECT,
    NO_SYMBOL,
    NO_BYTES,
    OTHER_DISCRIMINATORS,
    DEFECT_COUNT
};

static const char *const complaints[DEFECT_COUNT] = {
    [NO_LINES] = "has no line tables; " HOW_TO_BUILD,
    [NO_FIRST_LINE] = "has line tables that do not say where functions start; " HOW_TO_BUILD,
    [NO_OBJECT] =
        "was not reported as ELF objects, which alone have what a compiler needs; have the JIT give "
        "its objects to libjitscope or to GDB's interface",
    [NO_SYMBOL] = "has functions with no linkage names; " HOW_TO_BUILD,
    [OTHER_DISCRIMINATORS] =
        "numbers its blocks as gcc, pseudo-probes or flow-sensitive discriminators do; " HOW_TO_BUILD,
    [NO_BYTES] = "has no machine code in the recording; record again",
};

/* A file, or all the code that JITs gave one module's name. */
struct binary {
    const char *path;
    bool is_generated, is_wanted;
    double samples, samples_by_defect[DEFECT_COUNT];
    size_t line_count, discriminator_count;
};

struct chooser {
    struct jitscope_recording *recording;
    struct jitscope_feedback_symbols *symbols;
    const struct jitscope_runs *runs;
    JITSCOPE_ARRAY(struct binary) binaries;
    struct jitscope_table numbers; /* of binaries, from 1, by path */
    double samples;
};

/* ---- Binaries ---- */

static const struct jitscope_function *function_of(const struct chooser *chooser, size_t compilation) {
    return &chooser->recording->functions.items[chooser->recording->compilations.items[compilation].function];
}

static struct binary *binary_of(struct chooser *chooser, size_t compilation) {
    const char *path = function_of(chooser, compilation)->module;
    if (!jitscope_table_get(&chooser->numbers, (uintptr_t)path)) {
        JITSCOPE_MUST_APPEND(&chooser->binaries, (struct binary){.path = path});
        jitscope_must_succeed(
            jitscope_table_put(&chooser->numbers, (uintptr_t)path, chooser->binaries.count));
    }
    return &chooser->binaries.items[jitscope_table_get(&chooser->numbers, (uintptr_t)path) - 1];
}

/* LLVM's usual packing never gives 1, from which the others count. Three low bits mark a probe. */
static bool has_other_discriminators(const struct jitscope_compiler_info *info) {
    enum { PROBE = 7 };
    for (size_t i = 0; i < info->row_count; i++)
        if (info->rows[i].discriminator == 1 || (info->rows[i].discriminator & PROBE) == PROBE)
            return true;
    return false;
}

static enum defect defect_of(const struct chooser *chooser, size_t index) {
    const struct jitscope_compilation *compilation = &chooser->recording->compilations.items[index];
    if (compilation->route != JITSCOPE_ROUTE_BINARY && !compilation->is_in_object)
        return NO_OBJECT;
    if (!compilation->details || !compilation->details->code.line_count)
        return NO_LINES;
    if (!compilation->details->code.line)
        return NO_FIRST_LINE;
    if (!jitscope_feedback_symbol_of(chooser->symbols, compilation, 0))
        return NO_SYMBOL;
    if (has_other_discriminators(&compilation->details->info))
        return OTHER_DISCRIMINATORS;
    return chooser->runs->codes[index].graph.instructions.count ? NO_DEFECT : NO_BYTES;
}

static void survey(struct chooser *chooser) {
    for (size_t i = 0; i < chooser->runs->count; i++) {
        const struct jitscope_compilation *compilation = &chooser->recording->compilations.items[i];
        double samples = chooser->runs->codes[i].samples;
        if (samples == 0 || compilation->frame_kind == JITSCOPE_FRAME_KERNEL)
            continue;
        struct binary *binary = binary_of(chooser, i);
        binary->is_generated = compilation->route != JITSCOPE_ROUTE_BINARY;
        binary->samples += samples;
        binary->samples_by_defect[defect_of(chooser, i)] += samples;
        binary->line_count += compilation->details ? compilation->details->code.line_count : 0;
        binary->discriminator_count += compilation->details ? compilation->details->info.row_count : 0;
        chooser->samples += samples;
    }
}

/* That which most of its samples have. */
static enum defect main_defect(const struct binary *binary, enum defect first) {
    enum defect main = first;
    for (enum defect defect = first; defect < DEFECT_COUNT; defect++)
        if (binary->samples_by_defect[defect] > binary->samples_by_defect[main])
            main = defect;
    return main;
}

static bool is_system_library(const char *path) {
    bool is_installed =
        jitscope_text_starts_with(path, "/usr/lib") || jitscope_text_starts_with(path, "/lib");
    return (is_installed && strstr(jitscope_text_base_name(path), ".so")) || strcmp(path, "[vdso]") == 0;
}

/* Where a JIT made objects, those are the program, and the binaries only run them. */
static void want_the_program(struct chooser *chooser) {
    bool has_objects = false;
    for (size_t i = 0; i < chooser->binaries.count; i++)
        has_objects |= chooser->binaries.items[i].is_generated &&
                       main_defect(&chooser->binaries.items[i], NO_DEFECT) != NO_OBJECT;
    for (size_t i = 0; i < chooser->binaries.count; i++) {
        struct binary *binary = &chooser->binaries.items[i];
        binary->is_wanted = binary->is_generated || (!has_objects && !is_system_library(binary->path));
    }
}

static bool want_named(struct chooser *chooser, const char *name) {
    bool is_found = false;
    char *real = realpath(name, NULL);
    for (size_t i = 0; i < chooser->binaries.count; i++) {
        struct binary *binary = &chooser->binaries.items[i];
        if (strcmp(binary->path, name) == 0 || strcmp(jitscope_text_base_name(binary->path), name) == 0 ||
            (real && strcmp(binary->path, real) == 0))
            is_found = binary->is_wanted = true;
    }
    free(real);
    return is_found;
}

static const struct binary *busiest(const struct chooser *chooser, bool among_wanted) {
    const struct binary *found = NULL;
    for (size_t i = 0; i < chooser->binaries.count; i++) {
        const struct binary *binary = &chooser->binaries.items[i];
        if ((binary->is_wanted || !among_wanted) && (!found || binary->samples > found->samples))
            found = binary;
    }
    return found;
}

static int want_binaries(struct chooser *chooser, jitscope_filter_words names, struct jitscope_error *error) {
    const struct binary *top = busiest(chooser, false);
    if (!top)
        return jitscope_error_set(
            error, -ENODATA, "no sample fell in a program's own code; record a longer run, with -F 10000");
    for (size_t i = 0; i < names.count; i++)
        if (!want_named(chooser, names.items[i]))
            return jitscope_error_set(
                error, -ENOENT,
                "no binary called `%.200s` has samples; `jitscope report --view machine "
                "--by module` lists those that do",
                names.items[i]);
    if (!names.count)
        want_the_program(chooser);
    const struct binary *main = busiest(chooser, true);
    if (!main)
        return jitscope_error_set(error, -ENODATA,
                                  "all samples are in the system's libraries, and most in %.200s; record a "
                                  "longer run, or choose one with --binary",
                                  top->path);
    enum defect defect = main_defect(main, NO_DEFECT);
    if (defect)
        return jitscope_error_set(
            error, -ENODATA, "%s%.200s %s. If you meant another binary, name it with --binary",
            main->is_generated ? "the JIT code of " : "", main->path, complaints[defect]);
    return 0;
}

static void add_notes(const struct chooser *chooser, const struct binary *binary, bool is_by_default) {
    double usable = binary->samples_by_defect[NO_DEFECT], least = NOTABLE_SHARE * chooser->samples;
    if (binary->is_wanted && binary->samples - usable >= least)
        jitscope_notes_add(chooser->recording, "%.0f%% of the samples are left out, since code in %s %s.",
                           100 * (binary->samples - usable) / chooser->samples, binary->path,
                           complaints[main_defect(binary, NO_DEFECT + 1)]);
    if (!binary->is_wanted && is_by_default && binary->samples >= chooser->samples / 2)
        jitscope_notes_add(chooser->recording,
                           "%s has %.0f%% of the samples, and is not in the profile. --binary chooses it.",
                           binary->path, 100 * binary->samples / chooser->samples);
    if (binary->is_wanted && usable >= least && binary->line_count >= ROWS_WITH_A_DISCRIMINATOR &&
        !binary->discriminator_count)
        jitscope_notes_add(
            chooser->recording,
            "%s has no discriminators, so the branches within a line get one count. Compile it "
            "with `clang " FLAGS "`.",
            binary->path);
}

/* ---- Namesakes ---- */

/* Copies of one function may have different paths, in builds from different folders. */
static bool have_one_source(const struct jitscope_function *a, const struct jitscope_function *b) {
    return a->line == b->line &&
           strcmp(jitscope_text_base_name(a->file), jitscope_text_base_name(b->file)) == 0;
}

/* The lines of two functions must not be added up, so the busier keeps the name. */
static void drop_namesakes(const struct chooser *chooser, bool *chosen) {
    const struct jitscope_compilation *compilations = chooser->recording->compilations.items;
    const struct jitscope_code_runs *codes = chooser->runs->codes;
    struct jitscope_table owners = {0}; /* compilations plus one, by name */
    for (size_t i = 0; i < chooser->runs->count; i++) {
        uint32_t name = chosen[i] ? jitscope_feedback_symbol_of(chooser->symbols, &compilations[i], 0) : 0;
        uint64_t owner = jitscope_table_get(&owners, name);
        if (name && (!owner || codes[i].samples > codes[owner - 1].samples))
            jitscope_must_succeed(jitscope_table_put(&owners, name, i + 1));
    }
    size_t count = 0, busiest_dropped = 0, its_owner = 0;
    for (size_t i = 0; i < chooser->runs->count; i++) {
        if (!chosen[i])
            continue;
        size_t owner =
            jitscope_table_get(&owners, jitscope_feedback_symbol_of(chooser->symbols, &compilations[i], 0)) -
            1;
        chosen[i] = have_one_source(function_of(chooser, i), function_of(chooser, owner));
        if (!chosen[i] && (count++ == 0 || codes[i].samples > codes[busiest_dropped].samples)) {
            busiest_dropped = i;
            its_owner = owner;
        }
    }
    jitscope_table_free(&owners);
    if (count)
        jitscope_notes_add(
            chooser->recording,
            "Left out for a busier function of the same name: `%s` of %s, for that of %s%s. Compile "
            "with -funique-internal-linkage-names, or choose one program with --binary.",
            function_of(chooser, busiest_dropped)->name, function_of(chooser, busiest_dropped)->file,
            function_of(chooser, its_owner)->file, count > 1 ? "; and others" : "");
}

static void choose_wanted(struct chooser *chooser, bool is_by_default, bool *chosen) {
    double samples = 0;
    for (size_t i = 0; i < chooser->binaries.count; i++)
        add_notes(chooser, &chooser->binaries.items[i], is_by_default);
    for (size_t i = 0; i < chooser->runs->count; i++) {
        chosen[i] = chooser->runs->codes[i].samples > 0 && binary_of(chooser, i)->is_wanted &&
                    defect_of(chooser, i) == NO_DEFECT;
        samples += chosen[i] ? chooser->runs->codes[i].samples : 0;
    }
    drop_namesakes(chooser, chosen);
    if (samples < FEW_SAMPLES)
        jitscope_notes_add(
            chooser->recording,
            "The profile rests on only %.0f %s, so a compiler may take busy code for cold. Record "
            "a longer run, with -F 10000.",
            samples, chooser->recording->gives_branches ? "ranges between branches" : "samples");
}

int jitscope_feedback_choose(struct jitscope_recording *recording, struct jitscope_feedback_symbols *symbols,
                             const struct jitscope_runs *runs, jitscope_filter_words binaries,
                             struct jitscope_error *error, bool *chosen) {
    struct chooser chooser = {.recording = recording, .symbols = symbols, .runs = runs};
    survey(&chooser);
    int result = want_binaries(&chooser, binaries, error);
    if (result == 0)
        choose_wanted(&chooser, binaries.count == 0, chosen);
    free(chooser.binaries.items);
    jitscope_table_free(&chooser.numbers);
    return result;
}
