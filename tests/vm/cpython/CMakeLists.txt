jitscope_unit_test(lines LINK jitscope-store)

set(has_pythons OFF)
if(EXISTS ${JITSCOPE_DEPS_DIR}/python/bin/python3 AND EXISTS ${JITSCOPE_DEPS_DIR}/python-3.15/bin/python3)
  set(has_pythons ON)
  jitscope_script_test(frames LABELS threads)
  jitscope_script_test(releases LABELS plain)
endif()
jitscope_part("tests with Python 3.8 to 3.15" ${has_pythons} "needs micromamba")
