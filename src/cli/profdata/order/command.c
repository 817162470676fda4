/* The layout of the output is that of llvm-profdata, which linkers take as it is. */
#include "base/heap.h"
#include "base/must.h"
#include "base/text.h"
#include "cli/command/messages.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/order/layout.h"
#include "cli/profdata/profdata.h"
#include "cli/profdata/replacing.h"
#include "pgo/profile/output.h"

/* A profile does not have the sizes of functions. This is llvm-profdata's guess, so the areas compare. */
enum { FUNCTIONS_PER_PAGE = 32 };

struct order {
    jitscope_words inputs;
    const char *output;
    uint64_t test_count;
    struct jitscope_profdata_loader loader;
    struct jitscope_profile *profile;
    jitscope_name_hashes functions;
};

static struct order settings = {.output = "-"};

static const struct jitscope_option options[] = {
    {"output", JITSCOPE_FILE, "write here instead of standard output", .letter = 'o',
     .text = &settings.output},
    {"num-test-traces", "N", "keep the last N traces aside, and judge the order by them",
     .whole = &settings.test_count},
    JITSCOPE_COMMON_OPTIONS,
};

/* At each step of each test trace, how many pages it has touched so far. */
static uint64_t fault_area(const struct order *order) {
    const struct jitscope_traces *traces = &order->profile->traces;
    struct jitscope_table places = {0};
    for (size_t i = 0; i < order->functions.count; i++)
        jitscope_must_succeed(jitscope_table_put(&places, order->functions.items[i], i + 1));
    size_t *last_user =
        jitscope_must_allocate(order->functions.count / FUNCTIONS_PER_PAGE + 1, sizeof(size_t));
    uint64_t area = 0;
    for (size_t i = traces->kept.count - order->test_count; i < traces->kept.count; i++) {
        const uint64_t *name_hashes = traces->kept.items[i].name_hashes;
        for (size_t step = 0, faults = 0; step < traces->kept.items[i].length; step++) {
            uint64_t place = jitscope_table_get(&places, name_hashes[step]);
            if (!place)
                continue;
            size_t *user = &last_user[(place - 1) / FUNCTIONS_PER_PAGE];
            faults += *user != i + 1;
            *user = i + 1;
            area += faults;
        }
    }
    free(last_user);
    jitscope_table_free(&places);
    return area;
}

/* A local function is FILE;NAME, or FILE:NAME from the frontend and before LLVM 18. Objective-C's methods
 * have colons of their own, after a bracket. */
static const char *symbol_of(const char *name) {
    const char *separator = strrchr(name, ';');
    if (!separator)
        separator = memrchr(name, ':', strcspn(name, "["));
    bool is_scope = separator && separator > name && *separator == ':' && separator[-1] == ':';
    return separator && separator[1] && !is_scope ? separator + 1 : name;
}

static void print_function(const char *name, FILE *out) {
    const char *symbol = symbol_of(name);
    if (symbol > name + 1) {
        char *file = jitscope_must_format("# %.*s", (int)(symbol - 1 - name), name);
        jitscope_text_print(out, file);
        fputc('\n', out);
        free(file);
    }
    jitscope_text_print(out, symbol);
    fputc('\n', out);
}

/* A trace holds only hashes, and a name is gone if `merge` left its function out. */
static void drop_nameless(struct order *order) {
    size_t named = 0, count = order->functions.count;
    for (size_t i = 0; i < count; i++)
        if (jitscope_profile_name_of(order->profile, order->functions.items[i]))
            order->functions.items[named++] = order->functions.items[i];
    order->functions.count = named;
    if (named < count)
        jitscope_cli_say(
            "warning: %zu of the %zu functions in the traces have no name in the profile, and are "
            "left out",
            count - named, count);
}

static void print_order(const void *context, FILE *out) {
    const struct order *order = context;
    fprintf(out, "# Ordered %zu functions\n", order->functions.count);
    if (order->test_count)
        fprintf(out, "# Total area under the page fault curve: %e\n", (double)fault_area(order));
    fputs("# Warning: Mach-O may prefix symbols with \"_\", and these names have no such prefix.\n", out);
    for (size_t i = 0; i < order->functions.count; i++)
        print_function(jitscope_profile_name_of(order->profile, order->functions.items[i]), out);
}

static int run(struct order *order) {
    const char *path = order->inputs.items[0];
    if (jitscope_replacing_check(order->output, JITSCOPE_FILE_OTHER, &order->inputs, &order->loader) ||
        !(order->profile = jitscope_loader_read(&order->loader, path)))
        return EXIT_FAILURE;
    const struct jitscope_traces *traces = &order->profile->traces;
    if (order->test_count && order->test_count >= traces->kept.count)
        return jitscope_cli_fail(EXIT_FAILURE,
                                 "error: --num-test-traces must be smaller than the total number of traces: "
                                 "expected: < %zu, actual: %" PRIu64,
                                 traces->kept.count, order->test_count);
    if (!traces->kept.count)
        jitscope_cli_say("warning: %s has no temporal traces; build with -fprofile-generate -mllvm "
                         "-pgo-temporal-instrumentation",
                         path);
    order->functions = jitscope_order_lay_out(traces->kept.items, traces->kept.count - order->test_count);
    drop_nameless(order);
    return jitscope_loader_print(order->output, print_order, order);
}

static int order_main(int count, char **operands) {
    jitscope_heap_prefer_huge_pages();
    settings.inputs = (jitscope_words){.items = (const char **)operands, .count = count};
    int status = run(&settings);
    free(settings.functions.items);
    jitscope_profile_destroy(settings.profile);
    return status;
}

const struct jitscope_command jitscope_order_command = {
    .name = "jitscope profdata order",
    .usage = "[OPTIONS] FILE",
    .summary = "order functions so that a program starts with fewer page faults",
    .description =
        "Lists the functions in a profile's temporal traces, in an order that lets those runs touch "
        "few pages of code, and touch them late. Give the list to lld's --symbol-ordering-file.",
    .dialect = JITSCOPE_DIALECT_LLVM,
    JITSCOPE_OPTIONS(options),
    .operands = {JITSCOPE_OPERANDS_FILES, 1, 1,
                 "order takes one profile; see `jitscope profdata order --help`"},
    .run = order_main,
};
