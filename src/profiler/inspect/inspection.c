#include "profiler/inspect/inspection.h"

#include "base/must.h"
#include "profiler/inspect/snapshot.h"

/* NULL if there are no frames on the heap to place among them. Free it. */
static struct jitscope_vm_native_frame *list_natives(const struct jitscope_strands *strands) {
    const struct jitscope_unwound *unwound = strands->unwound;
    if (!strands->heap_reader || strands->heap.count == 0)
        return NULL;
    struct jitscope_vm_native_frame *natives = jitscope_must_allocate(unwound->count, sizeof *natives);
    for (size_t i = 0; i < unwound->count; i++) {
        uint64_t address = unwound->frames[i].address;
        natives[i] = (struct jitscope_vm_native_frame){
            .address = address,
            .stack_pointer = unwound->frames[i].stack_pointer,
            .is_generated =
                strands->view->locate(strands->view->context, address).origin == JITSCOPE_CODE_GENERATED};
    }
    return natives;
}

/* A copy of the heap's frames, each with its level. Free `frames`. */
static struct jitscope_vm_heap_stack place_heap_frames(const struct jitscope_strands *strands,
                                                       struct jitscope_vm_native_frame *natives) {
    struct jitscope_vm_heap_stack heap = strands->heap;
    if (!natives)
        return (struct jitscope_vm_heap_stack){0};
    heap.frames = memcpy(jitscope_must_allocate(heap.count, sizeof *heap.frames), heap.frames,
                         heap.count * sizeof *heap.frames);
    struct jitscope_vm_moment moment = jitscope_snapshot_moment(strands->sample);
    strands->heap_reader->place(&heap, &moment, natives, strands->unwound->count);
    return heap;
}

static void add(struct jitscope_inspection *inspection, struct jitscope_vm_body *body, uint64_t position) {
    if (inspection->count == JITSCOPE_MAX_STACK_DEPTH)
        inspection->cut_short = true;
    else
        inspection->frames[inspection->count++] =
            (struct jitscope_mixed_frame){jitscope_vm_body_retain(body), position};
}

static void add_vm_frame(struct jitscope_inspection *inspection, struct jitscope_vm_frame frame) {
    add(inspection, frame.body, frame.body ? frame.offset : 0);
}

/* Returns the index of the first that lies further out than `level`. */
static size_t add_heap_frames(struct jitscope_inspection *inspection,
                              const struct jitscope_vm_heap_stack *heap, size_t next, size_t level) {
    for (; next < heap->count; next++) {
        if (heap->frames[next].level == JITSCOPE_VM_LEFT_OUT)
            continue;
        if (heap->frames[next].level > level)
            break;
        add_vm_frame(inspection, heap->frames[next].frame);
    }
    return next;
}

struct jitscope_inspection *jitscope_inspection_weave(const struct jitscope_strands *strands) {
    const struct jitscope_unwound *unwound = strands->unwound;
    struct jitscope_vm_native_frame *natives = list_natives(strands);
    struct jitscope_vm_heap_stack heap = place_heap_frames(strands, natives);
    size_t most = JITSCOPE_MIN(unwound->count + strands->found_count + heap.count, JITSCOPE_MAX_STACK_DEPTH);
    size_t size = sizeof(struct jitscope_inspection) + most * sizeof(struct jitscope_mixed_frame);
    struct jitscope_inspection *inspection = jitscope_must_have(malloc(size));
    *inspection = (struct jitscope_inspection){.size = size, .cut_short = unwound->cut_short || heap.is_cut};

    const struct jitscope_level_frame *found = strands->found;
    size_t next_in_heap = 0, next_found = 0;
    for (size_t level = 0; level < unwound->count; level++) {
        next_in_heap = add_heap_frames(inspection, &heap, next_in_heap, level);
        bool is_left_out = natives && natives[level].is_left_out;
        if (!is_left_out && (next_found == strands->found_count || found[next_found].level != level))
            add(inspection, NULL, unwound->frames[level].address);
        for (; next_found < strands->found_count && found[next_found].level == level; next_found++) {
            if (found[next_found].is_address)
                add(inspection, NULL, unwound->frames[level].address);
            else
                add_vm_frame(inspection, found[next_found].frame);
        }
    }
    add_heap_frames(inspection, &heap, next_in_heap, SIZE_MAX);
    free(heap.frames);
    free(natives);
    return inspection;
}

struct jitscope_inspection *jitscope_inspection_defer(const struct jitscope_vm_reader *reader,
                                                      const struct jitscope_vm_heap_stack *heap) {
    struct jitscope_inspection *inspection = jitscope_must_allocate(1, sizeof *inspection);
    inspection->size = sizeof *inspection + heap->count * sizeof *heap->frames;
    inspection->reader = reader;
    inspection->heap = *heap;
    inspection->heap.frames = jitscope_must_allocate(heap->count, sizeof *heap->frames);
    for (size_t i = 0; i < heap->count; i++) {
        inspection->heap.frames[i] = heap->frames[i];
        jitscope_vm_body_retain(heap->frames[i].frame.body);
    }
    return inspection;
}

void jitscope_inspection_destroy(struct jitscope_inspection *inspection) {
    if (!inspection)
        return;
    for (size_t i = 0; i < inspection->heap.count; i++)
        jitscope_vm_body_release(inspection->heap.frames[i].frame.body);
    for (size_t i = 0; i < inspection->count; i++)
        jitscope_vm_body_release(inspection->frames[i].body);
    free(inspection->heap.frames);
    free(inspection);
}
