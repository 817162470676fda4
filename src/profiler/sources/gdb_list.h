/* Follows one list of GDB's JIT interface, in a process that is not stopped and does not wait for us.
 *
 * Between two looks the program may have added and removed any entries, and may have put a new one exactly
 * where an old one was; during a look it may free what is being read. So entries are known by their contents
 * as well as their addresses, and each is checked again once it has been copied. A look does a bounded amount
 * of work: new entries are sought at the ends of the list, and a slow sweep of the rest finds those that have
 * gone.
 */
#ifndef JITSCOPE_PROFILER_SOURCES_GDB_LIST_H
#define JITSCOPE_PROFILER_SOURCES_GDB_LIST_H

#include "base/array.h"
#include "base/table.h"
#include "format/profiler/gdb_interface.h"

enum { JITSCOPE_GDB_MAX_ENTRIES = 1 << 20 };

struct jitscope_gdb_host {
    /* Reads all of these bytes from the process, or fails. */
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    /* The image was not in the list at `since`. Returns its id, which may be 0. */
    uint64_t (*load)(void *context, const void *image, size_t size, uint64_t since);
    void (*unload)(void *context, uint64_t id);
    void (*refuse)(void *context, const char *cause);
};

struct jitscope_gdb_known {
    uint64_t address;
    uint64_t image;
    uint64_t size;
    uint64_t fingerprint; /* 0 if the image cannot be read */
    uint64_t id;
    uint64_t last_sweep; /* in which it was seen */
    bool was_missed;     /* by the last sweep that came to the end */
};

struct jitscope_gdb_sweep {
    uint64_t number;
    uint64_t started;
    uint64_t link; /* where the pointer to the next entry lies; 0 between sweeps */
    size_t steps;
    bool is_partial; /* it did not start at the front */
    bool owed;       /* the list has changed since this sweep started */
};

struct jitscope_gdb_list {
    uint64_t address; /* of the descriptor */
    struct jitscope_gdb_descriptor descriptor;
    uint64_t looked;
    uint64_t complete;      /* when all entries were last known */
    uint64_t freeing_until; /* the program is taken to go on freeing entries until then */
    struct jitscope_gdb_sweep sweep;
    JITSCOPE_ARRAY(struct jitscope_gdb_known) entries;
    struct jitscope_table positions; /* by address, in `entries` counted from 1 */
    struct jitscope_table owners;    /* by the address of an image: the entry that it was last copied for */
};

/* The list was empty at `since`, which is 0 if that is not known. */
struct jitscope_gdb_list jitscope_gdb_list_at(uint64_t address, uint64_t since);

/* For a forked child, which has the same entries but does not own their ids. */
struct jitscope_gdb_list jitscope_gdb_list_inherit(const struct jitscope_gdb_list *parent, uint64_t since);
void jitscope_gdb_list_free(struct jitscope_gdb_list *list);

/* Tells the host what has changed. Returns whether there was a new entry, while others have lately gone. */
bool jitscope_gdb_list_look(struct jitscope_gdb_list *list, const struct jitscope_gdb_host *host,
                            void *context, uint64_t now);

#endif
