# adit_library(NAME SOURCES file... [PUBLIC target...] [PRIVATE target...]) makes adit_NAME.
function(adit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(adit_${name} STATIC ${arg_SOURCES})
  target_include_directories(adit_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(adit_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
