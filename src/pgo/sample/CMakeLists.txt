if(PROFILE_LIBRARIES_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  jitscope_layer(jitscope-sample ${sources} LINK jitscope-format PkgConfig::PROFILE_LIBRARIES)
endif()
