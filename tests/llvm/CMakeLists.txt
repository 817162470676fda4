if(NOT TARGET jitscope-llvm)
  return()
endif()

# The default release is tested through the shared library, and so through its list of exports.
jitscope_unit_test(library attach.c engine.c lower.c tiers.c LINK jitscope-llvm LABELS threads)
list(SUBLIST JITSCOPE_LLVM_RELEASES 0 1 default)
foreach(release ${JITSCOPE_LLVM_RELEASES})
  if(NOT release EQUAL default)
    jitscope_test_program(llvm_library_${release}_test library_test.c attach.c engine.c lower.c tiers.c
                          LINK jitscope-llvm-${release} PkgConfig::CMOCKA)
    target_include_directories(llvm_library_${release}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_options(llvm_library_${release}_test PRIVATE -O0)
    set_target_properties(llvm_library_${release}_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    jitscope_register_test(llvm/library_${release} plain llvm_library_${release}_test)
  endif()
endforeach()

jitscope_script_test(driver)
jitscope_script_test(profile LABELS plain)
jitscope_script_test(tiering)
jitscope_script_test(profilers LABELS plain)
