#ifndef JITSCOPE_PROFILER_REPORT_GZIP_H
#define JITSCOPE_PROFILER_REPORT_GZIP_H

#include "base/buffer.h"

/* Replaces the buffer's contents with their gzip form. Ends the program if the buffer had failed. */
void jitscope_gzip_compress(struct jitscope_buffer *buffer);

#endif
