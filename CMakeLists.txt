cmake_minimum_required(VERSION 3.25)
project(adit VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(ADIT_BUILD_TESTS "Build the tests" ON)
option(ADIT_WERROR "Treat warnings as errors" ON)

# Parsing the libraries' headers is most of the cost of a file, so the files of a target are compiled as one.
# Their file-local names must therefore differ. Turn it off for quick rebuilds, as the debug preset does.
option(CMAKE_UNITY_BUILD "Compile the files of each target as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# GCC 12 reports overlaps that cannot happen in `"literal" + std::string` (GCC bug 105329).
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    $<$<BOOL:${ADIT_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)

# Each folder uses only those before it.
foreach(folder schemas base change config screen trail channel ddlgen publish subscriber mine apply console)
  add_subdirectory(${folder})
endforeach()

add_executable(adit_bench_probe EXCLUDE_FROM_ALL tests/bench/probe.cpp)
target_link_libraries(adit_bench_probe PRIVATE adit_base)

add_executable(adit_bench_nats_loop EXCLUDE_FROM_ALL tests/bench/nats_loop.cpp)
target_link_libraries(adit_bench_nats_loop PRIVATE adit_base)

add_executable(adit_bench_redo EXCLUDE_FROM_ALL tests/bench/redo.cpp tests/support/synthetic_redo.cpp)
target_link_libraries(adit_bench_redo PRIVATE adit_base)

add_subdirectory(packaging)

if(ADIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
