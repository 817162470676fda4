/* Gives a VM's reader what a tape holds, and aborts if it breaks the contract of reader.h. */
#ifndef JITSCOPE_TESTS_VM_TAPE_PLAYER_H
#define JITSCOPE_TESTS_VM_TAPE_PLAYER_H

#include "base/array.h"
#include "vm/tape.h"

typedef JITSCOPE_ARRAY(struct tape_entry *) tape_entries;

/* Returns how many frames the reader named. */
size_t tape_play(const tape_entries *entries);

#endif
