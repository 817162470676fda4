/* libjitscope-object: a JIT that produces ELF objects reports them whole.
 *
 * That keeps what a report for each function would have to spell out: inlined calls, lines from several
 * files, functions in several parts, and unwind data. Link with jitscope-object and jitscope.
 *
 *     struct jitscope_section text = {.name = ".text", .address = (uintptr_t)code};
 *     struct jitscope_object object = {sizeof object, key, bytes, size, &text, 1};
 *     jitscope_object_load(agent, &object, NULL);
 *     ...
 *     jitscope_object_unload(agent, key);
 *
 * Failures, ownership, threads and the growth of structs are as <jitscope/jitscope.h> says.
 */
#ifndef JITSCOPE_OBJECT_H
#define JITSCOPE_OBJECT_H

#include <stddef.h>
#include <stdint.h>

#include <jitscope/jitscope.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where one section was loaded. Give whichever of `name`, `index` and `file_offset` you know: the section is
 * the one that matches all that are given. Of several that match, it is the first that no earlier item chose,
 * and one with contents sooner than an empty one.
 */
struct jitscope_section {
    const char *name;     /**< NULL if unknown. */
    uint64_t address;     /**< 0 if the section was not loaded. */
    uint64_t index;       /**< In the section headers; 0 if unknown. */
    uint64_t file_offset; /**< Of its contents in the object; 0 if unknown. */
};

/** A 64-bit ELF file for this machine. Zero the struct first. */
struct jitscope_object {
    size_t struct_size; /**< `sizeof(struct jitscope_object)`. Later releases only append fields. */
    uint64_t key;       /**< Any number that no other loaded object of the agent has. */

    /** The file as the compiler or linker wrote it. Relocations of its debug and unwind data need not have
       been applied. */
    const void *bytes;
    size_t size;

    /** A section that is not listed lies where its header's `sh_addr` says, so a list may be empty. Sections
       of a relocatable object are placed one by one, and those left at 0 count as not loaded. A linked image
       moves as a whole, so one section is enough to place it. */
    const struct jitscope_section *sections;
    size_t section_count;

    const char *module; /**< Groups its functions in reports; NULL for the agent's module. */
    const char *tier;   /**< Of all its functions, as in `struct jitscope_code`; may be NULL. */
};

/** Why a load failed, as one line that may hold any bytes of a section's name. */
struct jitscope_object_error {
    char message[256];
};

/** Reports an object whose code is in place and about to run.
 *
 * Its debug data is parsed only if a listener needs single functions. Damage there costs lines and inlined
 * calls, and is not a failure. `error_out` may be NULL, and is filled in on every failure.
 *
 * Returns 0; -ENOEXEC for a truncated or corrupt object, or one for another machine; -EINVAL for sections
 * that do not fit it; -EEXIST if the key is in use; -E2BIG past a limit or for a field of a later release; or
 * -ENOMEM.
 */
int jitscope_object_load(struct jitscope_agent *agent, const struct jitscope_object *object,
                         struct jitscope_object_error *error_out);

/** Reports that an object's code will not run again.
 *
 * Returns 0, or -ENOENT if something listens but no such object is known.
 */
int jitscope_object_unload(struct jitscope_agent *agent, uint64_t key);

#ifdef __cplusplus
}
#endif

#endif
