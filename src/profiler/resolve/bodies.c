#include "profiler/resolve/bodies.h"

#include "base/must.h"
#include "format/profiler/code.h"

static void write_body(struct jitscope_writer *writer, struct jitscope_source_maps *maps,
                       const struct jitscope_stamp *stamp, pid_t tid, struct jitscope_vm_body *body) {
    struct jitscope_translation translation = jitscope_source_maps_translate(maps, &body->description);
    const struct jitscope_vm_description *description = &translation.description;
    struct jitscope_code code = description->code;
    struct jitscope_range *ranges = jitscope_must_allocate(code.range_count, sizeof *ranges);
    for (size_t i = 0; i < code.range_count; i++)
        ranges[i] = (struct jitscope_range){code.ranges[i].address, code.ranges[i].size, NULL};
    code.ranges = ranges;
    struct jitscope_call_info *calls = jitscope_must_allocate(code.inline_call_count, sizeof *calls);
    for (size_t i = 0; description->call_columns && i < code.inline_call_count; i++)
        calls[i].column = description->call_columns[i];
    struct jitscope_compiler_info info = {.calls = calls,
                                          .isolate = description->is_threads_own ? (uint32_t)tid : 0,
                                          .is_osr = description->is_osr};
    struct jitscope_code_extras extras = {
        .id = body->id,
        .info = description->call_columns || info.isolate || info.is_osr ? &info : NULL,
        .column = description->column,
        .flags = (description->is_interpreted ? JITSCOPE_CODE_IS_INTERPRETED : 0) |
                 (description->is_runtime ? JITSCOPE_CODE_IS_RUNTIME : 0)};
    body->id = jitscope_writer_code(writer, stamp, &code, &extras);
    free(calls);
    free(ranges);
    jitscope_translation_free(&translation);
}

struct jitscope_raw_frame jitscope_bodies_frame(struct jitscope_writer *writer,
                                                struct jitscope_source_maps *maps, pid_t pid, pid_t tid,
                                                uint64_t time, struct jitscope_vm_frame frame, bool sampled) {
    struct jitscope_vm_body *body = frame.body;
    uint32_t segment = jitscope_writer_segment(writer);
    if (body->segment != segment)
        write_body(writer, maps,
                   &(struct jitscope_stamp){.pid = pid, .route = JITSCOPE_ROUTE_MEMORY, .time = time}, tid,
                   body);
    body->segment = segment;
    if (sampled && body->segment_with_bytes != segment) {
        jitscope_writer_bytes(writer, body->id, &body->description.code, NULL, 0);
        body->segment_with_bytes = segment;
    }
    uint64_t size = jitscope_code_total_size(&body->description.code);
    return (struct jitscope_raw_frame){body->id, JITSCOPE_MIN(frame.offset, size - 1)};
}
