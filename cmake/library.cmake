# adit_library(NAME [SOURCES file...] [PUBLIC target...] [PRIVATE target...]) makes adit_NAME, of those files and
# every .cpp file in or under the current folder, except main.cpp.
function(adit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM found main.cpp)
  add_library(adit_${name} STATIC ${found} ${arg_SOURCES})
  target_include_directories(adit_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(adit_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  # The shared library in subscriber/ takes these in. With hidden symbols, their code is as fast as without.
  if(name MATCHES "^(schemas|base|change|config|screen|trail|ddlgen|publish)$")
    set_target_properties(adit_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  endif()
endfunction()
