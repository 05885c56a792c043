adit_library(console
  PUBLIC adit_mine adit_apply
  PRIVATE PkgConfig::edit PkgConfig::httplib PkgConfig::prometheus OpenSSL::SSL PkgConfig::sodium)

add_executable(adit main.cpp)
target_link_libraries(adit PRIVATE adit_console CLI11::CLI11)
target_compile_definitions(adit PRIVATE ADIT_VERSION="${PROJECT_VERSION}")
set_target_properties(adit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
