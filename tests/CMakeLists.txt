find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time waiting for servers, so they are built for a short compile, not a short run.
add_compile_options(-O0)
add_compile_definitions(DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# The kit links none of Adit's libraries, so that it cannot share a mistake with the code it checks.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(adit_test_support STATIC ${support_sources})
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH source_folder)
target_include_directories(adit_test_support PUBLIC ${source_folder})
target_link_libraries(adit_test_support
  PUBLIC doctest::doctest fmt::fmt Threads::Threads
  PRIVATE PostgreSQL::PostgreSQL SQLite::SQLite3 PkgConfig::mariadb PkgConfig::nats PkgConfig::kafka PkgConfig::httplib
          nlohmann_json::nlohmann_json)
set_property(SOURCE support/locations.cpp PROPERTY COMPILE_DEFINITIONS
  ADIT_PROGRAM="$<TARGET_FILE:adit>" ADIT_SOURCE_FOLDER="${source_folder}")

add_library(adit_test_main OBJECT main.cpp)
target_link_libraries(adit_test_main PUBLIC doctest::doctest)

# adit_without_sanitizers(TARGET...) saves their time on code that has none of Adit's in it.
function(adit_without_sanitizers)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endforeach()
endfunction()
adit_without_sanitizers(adit_test_support adit_test_main)

# adit_tests(NAME folder...) builds the folders' sources into the program NAME, and makes each file a CTest
# test: base/error_test.cpp becomes `base/error`. A file without a test case fails.
function(adit_tests name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE adit_test_main adit_test_support)
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "(_test)?\\.cpp$" "" test ${source})
    add_test(NAME ${test} COMMAND ${name} --source-file=*/tests/${source})
    set_tests_properties(${test} PROPERTIES
      TIMEOUT 900
      FAIL_REGULAR_EXPRESSION "test cases: +0 \\|"
      SKIP_REGULAR_EXPRESSION "SKIPPED: ")
  endforeach()
endfunction()

adit_tests(adit_unit_tests base change config screen trail channel ddlgen publish mine apply console)
target_link_libraries(adit_unit_tests PRIVATE adit_console rapidcheck)

adit_tests(adit_end_to_end_tests end_to_end)
adit_without_sanitizers(adit_end_to_end_tests)
add_dependencies(adit_end_to_end_tests adit adit_example_consumer adit_example_subscriber)

include(faults/faults.cmake OPTIONAL)
include(fuzz/fuzz.cmake OPTIONAL)
