file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} dialects/* etl/* mirror/* mesh/* odbc/* source/* target/*
     web/*.html web/*.css web/*.js web/*.svg)
set(entries "")
foreach(file IN LISTS files)
  file(READ ${file} content)
  string(APPEND entries "    {\"${file}\", R\"embedded(${content})embedded\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(embedded.cpp.in embedded.cpp @ONLY)

adit_library(schemas SOURCES ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
