add_executable(minijit compile.c count.c main.c parse.c report.c support.c)
jitscope_target(minijit)
target_compile_definitions(minijit PRIVATE MINIJIT_DEFAULT_PROGRAM="${CMAKE_CURRENT_SOURCE_DIR}/fib.mini")
target_link_libraries(minijit PRIVATE jitscope jitscope-rt)
