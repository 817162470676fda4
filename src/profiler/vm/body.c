#include "profiler/vm/body.h"

#include "base/must.h"
#include "base/table.h"
#include "format/profiler/code_check.h"

/* A body and all that it points to are one allocation. This goes over it twice: to measure, and to fill. */
struct packer {
    uint8_t *start; /* NULL while measuring */
    size_t size;
    struct jitscope_table texts; /* their places plus one, by the caller's pointer */
};

static void *pack(struct packer *packer, const void *bytes, size_t size) {
    void *place = packer->start && bytes ? memcpy(packer->start + packer->size, bytes, size) : NULL;
    packer->size += bytes ? size + -size % sizeof(uint64_t) : 0;
    return place;
}

static const char *pack_text(struct packer *packer, const char *text) {
    if (!text)
        return NULL;
    uint64_t known = jitscope_table_get(&packer->texts, (uintptr_t)text);
    if (known)
        return packer->start ? (const char *)packer->start + known - 1 : NULL;
    jitscope_must_succeed(jitscope_table_put(&packer->texts, (uintptr_t)text, packer->size + 1));
    return pack(packer, text, strlen(text) + 1);
}

static const struct jitscope_range *pack_ranges(struct packer *packer, const struct jitscope_code *code) {
    struct jitscope_range *ranges = pack(packer, code->ranges, code->range_count * sizeof *ranges);
    for (size_t i = 0; i < code->range_count; i++) {
        const void *bytes = pack(packer, code->ranges[i].bytes, code->ranges[i].size);
        if (ranges)
            ranges[i].bytes = bytes;
    }
    return ranges;
}

static const struct jitscope_line *pack_lines(struct packer *packer, const struct jitscope_code *code) {
    struct jitscope_line *lines = pack(packer, code->lines, code->line_count * sizeof *lines);
    for (size_t i = 0; i < code->line_count; i++) {
        const char *file = pack_text(packer, code->lines[i].file);
        if (lines)
            lines[i].file = file;
    }
    return lines;
}

static const struct jitscope_inline_call *pack_calls(struct packer *packer,
                                                     const struct jitscope_code *code) {
    struct jitscope_inline_call *calls =
        pack(packer, code->inline_calls, code->inline_call_count * sizeof *calls);
    for (size_t i = 0; i < code->inline_call_count; i++) {
        struct jitscope_inline_call call = code->inline_calls[i];
        call.name = pack_text(packer, call.name);
        call.file = pack_text(packer, call.file);
        call.call_file = pack_text(packer, call.call_file);
        if (calls)
            calls[i] = call;
    }
    return calls;
}

static size_t count_origins(const struct jitscope_vm_description *description) {
    return description->origins ? description->code.inline_call_count + 1 : 0;
}

static struct jitscope_vm_description pack_all(struct packer *packer,
                                               const struct jitscope_vm_description *given) {
    struct jitscope_vm_description copy = *given;
    copy.code.name = pack_text(packer, given->code.name);
    copy.code.module = pack_text(packer, given->code.module);
    copy.code.tier = pack_text(packer, given->code.tier);
    copy.code.file = pack_text(packer, given->code.file);
    copy.code.ranges = pack_ranges(packer, &given->code);
    copy.code.lines = pack_lines(packer, &given->code);
    copy.code.inline_calls = pack_calls(packer, &given->code);
    copy.call_columns = pack(packer, given->call_columns, given->code.inline_call_count * sizeof(uint32_t));
    copy.origins = pack(packer, given->origins, count_origins(given) * sizeof *given->origins);
    jitscope_table_free(&packer->texts);
    return copy;
}

struct jitscope_vm_body *jitscope_vm_body_create(const struct jitscope_vm_description *description) {
    struct jitscope_error error;
    if (jitscope_code_check(&description->code, &error) < 0)
        return NULL;
    struct packer measure = {.size = sizeof(struct jitscope_vm_body)};
    pack_all(&measure, description);
    struct jitscope_vm_body *body = jitscope_must_allocate(1, measure.size);
    body->references = 1;
    body->footprint = measure.size;
    body->description =
        pack_all(&(struct packer){.start = (uint8_t *)body, .size = sizeof *body}, description);
    for (size_t i = 0; i < count_origins(description); i++)
        jitscope_vm_script_retain(description->origins[i].script);
    return body;
}

struct jitscope_vm_body *jitscope_vm_body_retain(struct jitscope_vm_body *body) {
    if (body)
        body->references++;
    return body;
}

void jitscope_vm_body_release(struct jitscope_vm_body *body) {
    if (!body || --body->references > 0)
        return;
    for (size_t i = 0; i < count_origins(&body->description); i++)
        jitscope_vm_script_release(body->description.origins[i].script);
    free(body);
}
