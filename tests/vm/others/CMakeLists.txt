jitscope_script_test(debian LABELS plain)
jitscope_script_test(erlang)

set(has_others OFF)
if(EXISTS ${JITSCOPE_DEPS_DIR}/julia/bin/julia)
  set(has_others ON)
  jitscope_script_test(conda LABELS plain)
endif()
jitscope_part("tests with Julia, .NET, Deno, Ruby and other releases of Erlang" ${has_others} "needs micromamba")
