/* What the source that speaks to .NET's EventPipe needs to know of the runtime. */
#ifndef JITSCOPE_PROFILER_VM_DOTNET_H
#define JITSCOPE_PROFILER_VM_DOTNET_H

#include <stdbool.h>

/* Whether a process that maps this path runs CoreCLR. */
bool jitscope_dotnet_shows_runtime(const char *path);

/* "Namespace.Type::Method(int32,System.String)", from the three texts of an event. Free it. */
char *jitscope_dotnet_method_name(const char *type, const char *name, const char *signature);

/* The same as in a perf map. NULL for a tier that is not known. */
const char *jitscope_dotnet_tier_name(bool is_precompiled, unsigned tier);

#endif
