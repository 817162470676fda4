if(NOT TARGET jitscope-recording)
  return()
endif()
pkg_check_modules(REPORT_LIBRARIES IMPORTED_TARGET jansson)
jitscope_part("reports" "${REPORT_LIBRARIES_FOUND}" "needs Jansson")
if(NOT REPORT_LIBRARIES_FOUND)
  return()
endif()

jitscope_layer(jitscope-report
  branches.c describe.c folded.c grid.c history.c json.c lookup.c ranking.c recompiled.c selection.c summary.c
  tally.c terminal.c tree.c
  LINK jitscope-recording PkgConfig::REPORT_LIBRARIES)
