if(NOT TARGET jitscope-profile)
  return()
endif()
pkg_check_modules(REPORT_LIBRARIES IMPORTED_TARGET libdeflate libprotobuf-c)
find_program(PROTOC_C protoc-c)
if(NOT REPORT_LIBRARIES_FOUND OR NOT TARGET jitscope-json OR NOT TARGET jitscope-arch OR NOT PROTOC_C)
  jitscope_part("reports" FALSE "needs Jansson, Zydis 4, libdeflate and protobuf-c with its compiler")
  return()
endif()
jitscope_part("reports" TRUE "")

add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS pprof.proto
  COMMAND ${PROTOC_C} --c_out=. --proto_path=${CMAKE_CURRENT_SOURCE_DIR} pprof.proto)

# The page's scripts share one scope, and run in this order.
set(page_html page.html)
set(page_style theme.css layout.css tables.css screens.css)
set(page_script dom.js format.js names.js data.js model.js native.js spending.js weights.js address.js view.js
    reasons.js keys.js search.js header.js folds.js boxes.js locate.js flame_canvas.js flame.js columns.js list.js
    bars.js lanes.js timeline.js details.js source.js assembly.js compilations.js relatives.js counts.js profile.js
    changes.js diff_details.js diff.js main.js)
foreach(part html style script)
  list(TRANSFORM page_${part} PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/page/)
  list(JOIN page_${part} "," files)
  add_custom_command(OUTPUT embedded_${part}.c DEPENDS embed.cmake ${page_${part}} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=jitscope_page_${part} -DFILES=${files} -DOUTPUT=embedded_${part}.c
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
endforeach()

jitscope_layer(jitscope-report
  annotation.c annotation_json.c annotation_text.c branches.c browser.c code_layout.c comparison.c counts.c
  describe.c diff.c events.c folded.c grid.c gzip.c history.c idle.c listing.c lookup.c
  page_data.c page_diff.c page_profile.c pprof.c ranking.c recompiled.c redaction.c redaction_arguments.c
  page_source.c page_tree.c
  roles.c selection.c sources.c speedscope.c stack_tree.c summary.c tally.c terminal.c timeline.c tree.c waits.c
  errands.c linked.c ownership.c places.c program_view.c short_name.c spending.c
  annotation_source.c definition.c source_search.c
  file_pairs.c grouping.c line_map.c match_by_calls.c match_by_place.c match_by_text.c matching.c namesakes.c
  unpairing.c
  sums.c
  feedback/block_graph.c feedback/choice.c feedback/estimate.c feedback/feedback.c feedback/rows.c feedback/runs.c
  feedback/symbols.c
  embedded_html.c embedded_script.c embedded_style.c pprof.pb-c.c
  LINK jitscope-store jitscope-arch jitscope-format jitscope-json jitscope-profile-static jitscope-sample
       PkgConfig::REPORT_LIBRARIES m resolv)
target_include_directories(jitscope-report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
