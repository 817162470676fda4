/* How the kinds of profile begin that are not of instrumentation, so that a message can name them. */
#ifndef JITSCOPE_FORMAT_PGO_FOREIGN_H
#define JITSCOPE_FORMAT_PGO_FOREIGN_H

/* The magic number is a ULEB128 of "SPROF42" and a byte for the variant, which reaches into the second byte.
 */
#define JITSCOPE_SAMPLE_PROFILE_MAGIC "\xd0\xb1\xf4\xc9\x94\xa8\x53"
enum { JITSCOPE_SAMPLE_PROFILE_MAGIC_OFFSET = 2 };

#define JITSCOPE_MEMPROF_MAGIC "\x81rforpm\xff"
#define JITSCOPE_CONTEXTUAL_PROFILE_MAGIC "CTXP"
#define JITSCOPE_GCOV_MAGIC "adcg"

#endif
