if(NOT TARGET jitscope-recording)
  return()
endif()
pkg_check_modules(REPORT_LIBRARIES IMPORTED_TARGET jansson capstone libdeflate libprotobuf-c)
find_program(PROTOC_C protoc-c)
if(NOT REPORT_LIBRARIES_FOUND OR NOT PROTOC_C)
  jitscope_part("reports" FALSE "needs Jansson, Capstone, libdeflate and protobuf-c with its compiler")
  return()
endif()
jitscope_part("reports" TRUE "")

add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS pprof.proto
  COMMAND ${PROTOC_C} --c_out=. --proto_path=${CMAKE_CURRENT_SOURCE_DIR} pprof.proto)

jitscope_layer(jitscope-report
  annotation.c annotation_json.c annotation_text.c branches.c comparison.c describe.c diff.c events.c folded.c
  grid.c gzip.c history.c json.c listing.c lookup.c pprof.c pprof.pb-c.c ranking.c recompiled.c selection.c
  sources.c speedscope.c summary.c tally.c terminal.c tree.c
  LINK jitscope-recording jitscope-format PkgConfig::REPORT_LIBRARIES m)
target_include_directories(jitscope-report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
