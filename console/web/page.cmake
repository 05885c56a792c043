# The web page, which is part of the console.
foreach(source mapping_commands web_commands web/editor web/feed web/figures web/monitor web/page
               web/retained_watch web/sign_in web/spawned_console)
  target_sources(adit_console PRIVATE console/${source}.cpp)
endforeach()
target_link_libraries(adit_console PRIVATE PkgConfig::prometheus)
