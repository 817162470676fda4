# qemu-user has no process_vm_readv, by which a collector tells whether code can be read.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

set(intel_jit ${PROJECT_SOURCE_DIR}/src/collector/intel_jit.c)
jitscope_unit_test(intel_jit ${intel_jit} LINK jitscope-methods jitscope-format ${CMAKE_DL_LIBS} LABELS threads)
jitscope_fuzz_test(intel_jit ${intel_jit} LINK jitscope-methods jitscope-format ${CMAKE_DL_LIBS})

if(NOT TARGET jitscope-recorder)
  return()
endif()

jitscope_unit_test(gdb_list LINK jitscope-recorder)
jitscope_fuzz_test(gdb_list LINK jitscope-recorder)

# toy_client(NAME LIBRARIES...): programs/NAME.c, on the toy JIT.
function(toy_client name)
  jitscope_test_program(${name} programs/${name}.c ../workloads/toy_jit.c LINK ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endfunction()

toy_client(gdb_client jitscope-format)
jitscope_script_test(gdb)

if(JITSCOPE_SANITIZE)
  return()
endif()

toy_client(opagent_client jitscope-opagent)
set_target_properties(opagent_client PROPERTIES SKIP_BUILD_RPATH ON)
target_link_options(opagent_client PRIVATE LINKER:-rpath-link,${PROJECT_BINARY_DIR})
jitscope_script_test(clients LABELS plain)
jitscope_script_test(environment LABELS plain)
jitscope_script_test(lli LABELS plain)

if(TARGET jitscope-jvm)
  jitscope_script_test(jvm LABELS plain)
endif()

set(has_clients OFF)
if(JITSCOPE_SINK_VTUNE AND EXISTS ${JITSCOPE_DEPS_DIR}/llvm/bin/lli AND EXISTS ${JITSCOPE_DEPS_DIR}/python/bin/python3)
  set(has_clients ON)
  toy_client(intel_client ${ITTAPI_JIT_LIBRARY} ${ITTAPI_NOTIFY_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(intel_client SYSTEM PRIVATE ${ITTAPI_INCLUDE_DIR})
  jitscope_script_test(intel LABELS plain)
endif()
jitscope_part("tests with ittapi, numba and conda-forge's lli" ${has_clients} "needs micromamba")
