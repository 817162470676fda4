jitscope_script_test(unharmed LABELS plain)

set(has_nodes OFF)
if(EXISTS ${JITSCOPE_DEPS_DIR}/node-26/bin/node)
  set(has_nodes ON)
  jitscope_script_test(frames)
  jitscope_script_test(releases LABELS plain)
endif()
jitscope_part("tests with node 18, 24 and 26" ${has_nodes} "needs micromamba")
