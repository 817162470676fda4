# Every file here is a wire format that needs only libc, so there is nothing to choose between.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
jitscope_layer(jitscope-format ${sources} LINK jitscope-base)
