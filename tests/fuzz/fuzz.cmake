# The fuzz targets are always compiled, so that they keep up with the code. The preset `fuzz` links them.
option(ADIT_FUZZ "Link the libFuzzer programs" OFF)

set(fuzz_targets trail record pgoutput wal binlog command cyfile_conf redo)
set(fuzz_libraries adit_trail adit_trail adit_mine adit_mine adit_mine adit_console adit_console adit_mine)

add_library(adit_fuzz_objects OBJECT fuzz/seeds.cpp)
target_link_libraries(adit_fuzz_objects PRIVATE ${fuzz_libraries})
# Each target defines this function, so within one unit it needs another name in each.
set_target_properties(adit_fuzz_objects PROPERTIES UNITY_BUILD_UNIQUE_ID LLVMFuzzerTestOneInput)

if(ADIT_FUZZ)
  add_executable(fuzz_seeds fuzz/seeds.cpp support/synthetic_redo.cpp)
  target_link_libraries(fuzz_seeds PRIVATE adit_console)
  add_custom_target(fuzzers DEPENDS fuzz_seeds)
endif()

foreach(target library IN ZIP_LISTS fuzz_targets fuzz_libraries)
  target_sources(adit_fuzz_objects PRIVATE fuzz/${target}.cpp)
  if(ADIT_FUZZ)
    add_executable(fuzz_${target} fuzz/${target}.cpp support/temp_folder.cpp)
    target_link_libraries(fuzz_${target} PRIVATE ${library})
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${target})
  endif()
endforeach()
