set(found OFF)
if(TARGET jitscope-profile-static AND TARGET jitscope-elf AND TARGET jitscope-json)
  set(found ON)
endif()
jitscope_part("jitscope profdata" ${found} "needs Jansson, libjitscope-profile and libjitscope-object")
if(NOT found)
  return()
endif()

add_library(jitscope-profdata-objects OBJECT command.c common_options.c debuginfod.c input_list.c loading.c merge.c
  overlap.c phrases.c program_search.c progress.c remapping.c renaming.c replacing.c show.c show_json.c show_program.c
  show_text.c skipping.c truncation.c unknown_targets.c workers.c
  name_filter.c sample/loading.c sample/merge.c sample/output.c sample/overlap.c sample/show.c sample/show_json.c
  sample/show_sections.c sample/show_text.c sample/supplement.c sample/table.c
  order/command.c order/layout.c order/split.c
  ${PROJECT_SOURCE_DIR}/src/pgo/profile/correlation_load.c)
jitscope_target(jitscope-profdata-objects)
target_link_libraries(jitscope-profdata-objects PUBLIC jitscope-profile-static jitscope-format jitscope-elf jitscope-json
  jitscope-sample ${CMAKE_DL_LIBS} m)
target_sources(jitscope-cli PRIVATE $<TARGET_OBJECTS:jitscope-profdata-objects>)
target_link_libraries(jitscope-cli PRIVATE jitscope-profile-static jitscope-sample jitscope-elf jitscope-json ${CMAKE_DL_LIBS} m)

# The same command as a program of its own, for tools that take a path in LLVM_PROFDATA.
add_executable(jitscope-profdata main.c)
jitscope_target(jitscope-profdata)
target_link_libraries(jitscope-profdata PRIVATE jitscope-profdata-objects jitscope-command)
