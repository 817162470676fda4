/* Turns raw samples into frames and writes them, on a thread of its own.
 *
 * The recorder's thread puts samples and changes of address space in a queue (queue.h), which hands them over
 * in order of time. The resolver keeps each process's mappings and generated code as they were then
 * (running_program.h), and unwinds each stack against those.
 *
 * Native frames, and those in a JIT's ELF objects (objects.h), are named here, while their binaries are at
 * hand. Other JIT frames stay addresses, since their names may come much later. */
#ifndef JITSCOPE_PROFILER_RESOLVE_RESOLVER_H
#define JITSCOPE_PROFILER_RESOLVE_RESOLVER_H

#include "profiler/resolve/queue.h"
#include "profiler/store/writer.h"

struct jitscope_resolver;

struct jitscope_resolver *jitscope_resolver_create(struct jitscope_writer *writer);
void jitscope_resolver_destroy(struct jitscope_resolver *resolver);

/* Says that no item older than `time` is to come. Stops waiting for unwind data for samples that are too old,
 * forgets code that has gone, and begins a new segment if one is due. */
void jitscope_resolver_advance(struct jitscope_resolver *resolver, uint64_t time);

/* Items come in order of time, except for code that was reported late. Takes over their `code`, their
 * `inspection` and their region's reference. */
void jitscope_resolver_take(struct jitscope_resolver *resolver, const struct jitscope_queue_item *item);

#endif
