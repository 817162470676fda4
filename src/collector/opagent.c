#include "collector/opagent.h"

#include <errno.h>

#include "collector/host.h"
#include "format/profiler/code_check.h"

static int answer(int result) {
    if (result < 0)
        errno = -result;
    return result < 0 ? -1 : 0;
}

int op_major_version(void) {
    return 1;
}

int op_minor_version(void) {
    return 0;
}

void *op_open_agent(void) {
    struct jitscope_agent *agent = jitscope_host_agent();
    answer(agent ? 0 : -ENOMEM);
    return agent;
}

/* The code may go on running, so it keeps its names. */
int op_close_agent(void *handle) {
    return answer(handle ? 0 : -EINVAL);
}

int op_write_native_code(void *handle, const char *name, uint64_t address, const void *code, unsigned size) {
    if (!handle || !name)
        return answer(-EINVAL);
    /* OProfile accepts these, and a program may give up on a failure. */
    if (!jitscope_agent_wants(handle) || !size || !address || !*name)
        return 0;
    struct jitscope_part run = {.id = address, .name = name, .address = address, .size = size, .bytes = code};
    int result = jitscope_methods_add(jitscope_host_enter(), &run);
    jitscope_host_leave();
    return answer(result);
}

static int compare_rows(const void *left, const void *right) {
    const struct jitscope_line *a = left, *b = right;
    return a->offset != b->offset ? JITSCOPE_COMPARE(a->offset, b->offset)
                                  : JITSCOPE_COMPARE(a->column, b->column);
}

static int set_lines(struct jitscope_methods *methods, const struct jitscope_part *run,
                     const struct jitscope_opagent_line *lines, size_t count) {
    struct jitscope_line *rows = calloc(count, sizeof *rows);
    if (!rows)
        return -ENOMEM;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = lines[i].address - run->address;
        /* Until they are sorted, the column keeps rows of one address in their order. */
        if (offset < run->size)
            rows[kept++] = (struct jitscope_line){.offset = (uint32_t)offset,
                                                  .line = lines[i].line,
                                                  .column = (uint32_t)i,
                                                  .file = lines[i].file};
    }
    qsort(rows, kept, sizeof *rows, compare_rows);
    for (size_t i = 0; i < kept; i++)
        rows[i].column = 0;
    int result = kept ? jitscope_methods_set_lines(methods, run, rows, kept) : 0;
    free(rows);
    return result;
}

int op_write_debug_line_info(void *handle, const void *code, size_t count,
                             const struct jitscope_opagent_line *lines) {
    if (!handle || (count && !lines))
        return answer(-EINVAL);
    if (count > JITSCOPE_CODE_ROW_LIMIT)
        return answer(-E2BIG);
    if (!count)
        return 0;
    struct jitscope_methods *methods = jitscope_host_enter();
    /* `code` may be a copy of what runs, but the rows have true addresses. */
    const struct jitscope_part *run = jitscope_methods_run_at(methods, (uintptr_t)code);
    if (!run)
        run = jitscope_methods_run_at(methods, lines[0].address);
    int result = run ? set_lines(methods, run, lines, count) : 0;
    jitscope_host_leave();
    return answer(result);
}

int op_unload_native_code(void *handle, uint64_t address) {
    if (!handle)
        return answer(-EINVAL);
    jitscope_methods_unload(jitscope_host_enter(), address);
    jitscope_host_leave();
    return 0;
}
