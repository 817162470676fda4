/* Reads the frames of HotSpot, from JDK 8 to 25, on x86-64.
 *
 * A Java thread's frames lie on its machine stack, but compiled ones keep no frame pointer. So each
 * address is looked up in the code cache, whose blob gives both a name and the size of the frame.
 *
 *   layout.h        the offsets of fields, from the JVM's own tables
 *   code_cache.h    from an address to its blob.h, with nmethod.h and scopes.h for a method, or stubs.h
 *   method.h        names, files and line tables
 *   cache.h         keeps both, and notices when the JVM has freed them
 *   frames.h        steps over one frame, with interpreter.h, continuation.h and caller.h
 *   chunks.h        copies the frames that a virtual thread has left on the heap, for frozen.h to name
 *   x86_64.h        the instructions that build and leave frames
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_READER_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_READER_H

#include "profiler/vm/reader.h"

extern const struct jitscope_vm_reader jitscope_hotspot_reader;

#endif
