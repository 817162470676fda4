# How a target of ours is declared.

# Warnings and include paths. Programs that tests profile or instrument take only this, not the sanitizers.
function(jitscope_plain_target target)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE JITSCOPE_VERSION_TEXT="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE ${JITSCOPE_WARNINGS})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
endfunction()

# Everything that ships, and the unit tests.
function(jitscope_target target)
  jitscope_plain_target(${target})
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections -fno-semantic-interposition)
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
  if(JITSCOPE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${JITSCOPE_SANITIZE} -fno-sanitize-recover=all
                           -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${JITSCOPE_SANITIZE})
  endif()
  if(JITSCOPE_FUZZING)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()

# jitscope_layer(NAME SOURCES... [LINK LIBRARIES...]): an internal static library.
function(jitscope_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  jitscope_target(${name})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  set_target_properties(${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# jitscope_public_library(NAME VERSION_SCRIPT FILE SOURCES... [LINK LIBRARIES...]): the shared library NAME, which
# exports only what the version script lists, and NAME-static, from which packaging/ makes libNAME.a.
function(jitscope_public_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" VERSION_SCRIPT LINK)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/${arg_VERSION_SCRIPT})
  add_library(${name}-objects OBJECT ${arg_UNPARSED_ARGUMENTS})
  add_library(${name} SHARED $<TARGET_OBJECTS:${name}-objects>)
  add_library(${name}-static STATIC $<TARGET_OBJECTS:${name}-objects>)
  foreach(target ${name}-objects ${name} ${name}-static)
    jitscope_target(${target})
    target_link_libraries(${target} PRIVATE ${arg_LINK})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endforeach()
  target_link_options(${name} PRIVATE LINKER:--version-script=${script} LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                        LINK_DEPENDS ${script})
  set_target_properties(${name}-static PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# jitscope_part(NAME BUILT REASON): notes an optional part for the closing summary. REASON says why it may be out.
function(jitscope_part name built reason)
  if(built)
    set_property(GLOBAL APPEND PROPERTY JITSCOPE_PARTS "  in:  ${name}")
  elseif(JITSCOPE_REQUIRE_ALL)
    message(SEND_ERROR "JITSCOPE_REQUIRE_ALL is on, but this would be left out: ${name} (${reason})")
  else()
    set_property(GLOBAL APPEND PROPERTY JITSCOPE_PARTS "  out: ${name} (${reason})")
  endif()
endfunction()

function(jitscope_print_parts)
  get_property(parts GLOBAL PROPERTY JITSCOPE_PARTS)
  list(JOIN parts "\n   " lines)
  message(STATUS "Optional parts of jitscope:\n   ${lines}")
endfunction()
