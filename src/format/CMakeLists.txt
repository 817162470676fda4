# These need only libc. perf's formats need zstd, and are built with the recorder, which alone reads them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /profiler/perf/[^/]*$)
jitscope_layer(jitscope-format ${sources} LINK jitscope-base)
