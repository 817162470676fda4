/* Names V8's frames from its own memory, in node 18 to 26.
 *
 * All of V8's frames are on the machine's stack, and keep a frame pointer. What a frame runs is found so:
 *
 *     builtin         by its offset in the blob (builtins.h)
 *     interpreted     the frame holds its closure, its bytecode and an offset in that (javascript.h)
 *     compiled        by the header that precedes the instructions (code.h)
 *     WebAssembly     through V8's list of modules (wasm.h)
 *
 * Lines and inlined calls come from tables that node has V8 keep in any case, for its own profiler. The heap
 * is read a few milliseconds after the sample, and cache.h deals with what has changed by then.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_FRAMES_H
#define JITSCOPE_PROFILER_VM_V8_FRAMES_H

#include "profiler/vm/reader.h"

extern const struct jitscope_vm_reader jitscope_v8_reader;

#endif
