if(TARGET jitscope-recorder AND TARGET jitscope-report)
  target_sources(jitscope-cli PRIVATE attach.c command_line.c import.c last_resort.c presentation.c run.c session.c)
  target_link_libraries(jitscope-cli PRIVATE jitscope-recorder jitscope-report)
endif()
