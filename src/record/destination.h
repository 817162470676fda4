/* The file that a recording is written to. It takes its name only once recording has begun, so that a command
 * which fails to start changes nothing; and a file that had the name is kept as NAME.old. */
#ifndef JITSCOPE_RECORD_DESTINATION_H
#define JITSCOPE_RECORD_DESTINATION_H

#include <stdbool.h>

#include "base/error.h"

#define JITSCOPE_OLD_SUFFIX ".old"

struct jitscope_destination {
    int fd;
    const char *path;
    char *temporary_path;
    bool kept_old;
    bool replaced_older; /* there was a NAME.old already */
};

/* `path` is borrowed until the destination is closed. */
int jitscope_destination_open(const char *path, struct jitscope_error *error,
                              struct jitscope_destination *destination_out);

/* Removes a file that was never published. */
void jitscope_destination_close(struct jitscope_destination *destination);

/* If this fails, the recording stays under its temporary name, which the message gives. */
int jitscope_destination_publish(struct jitscope_destination *destination, struct jitscope_error *error);

#endif
