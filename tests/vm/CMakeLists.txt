if(NOT TARGET jitscope-store)
  return()
endif()

jitscope_unit_test(symbols LINK jitscope-store)

if(NOT TARGET jitscope-recorder)
  return()
endif()

add_subdirectory(others)

jitscope_script_test(runtimes LABELS plain)

set(has_python OFF)
if(EXISTS ${JITSCOPE_DEPS_DIR}/python/bin/python3)
  set(has_python ON)
  jitscope_script_test(python LABELS plain)
endif()
jitscope_part("tests with Python 3.13" ${has_python} "needs micromamba")

set(has_nodes OFF)
if(EXISTS ${JITSCOPE_DEPS_DIR}/node-26/bin/node)
  set(has_nodes ON)
  jitscope_script_test(node_releases LABELS plain)
endif()
jitscope_part("tests with node 18, 24 and 26" ${has_nodes} "needs micromamba")
