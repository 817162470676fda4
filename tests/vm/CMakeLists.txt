if(NOT TARGET jitscope-store)
  return()
endif()

jitscope_unit_test(symbols LINK jitscope-store)

if(NOT TARGET jitscope-recorder)
  return()
endif()

add_subdirectory(others)

jitscope_script_test(runtimes LABELS plain)

add_subdirectory(cpython)

set(has_nodes OFF)
if(EXISTS ${JITSCOPE_DEPS_DIR}/node-26/bin/node)
  set(has_nodes ON)
  jitscope_script_test(node_releases LABELS plain)
endif()
jitscope_part("tests with node 18, 24 and 26" ${has_nodes} "needs micromamba")
