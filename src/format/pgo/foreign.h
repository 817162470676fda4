/* How the kinds of profile begin that jitscope does not read, so that a message can name them. */
#ifndef JITSCOPE_FORMAT_PGO_FOREIGN_H
#define JITSCOPE_FORMAT_PGO_FOREIGN_H

/* The magic number is a ULEB128 of "SPROF42" and, in its first byte, the variant. */
#define JITSCOPE_SAMPLE_PROFILE_MAGIC "\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53"
enum { JITSCOPE_SAMPLE_PROFILE_MAGIC_OFFSET = 1 };

#define JITSCOPE_MEMPROF_MAGIC "\x81rforpm\xff"
#define JITSCOPE_CONTEXTUAL_PROFILE_MAGIC "CTXP"
#define JITSCOPE_GCOV_MAGIC "adcg"

#endif
