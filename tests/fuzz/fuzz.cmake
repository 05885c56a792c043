# The fuzz targets are always compiled, so that they keep up with the code. To run them, configure with
#   -DADIT_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link,address,undefined
option(ADIT_FUZZ "Link the libFuzzer programs" OFF)

set(fuzz_targets trail record pgoutput command)
set(fuzz_libraries adit_trail adit_trail adit_mine adit_console)

add_library(adit_fuzz_objects OBJECT)
set_target_properties(adit_fuzz_objects PROPERTIES UNITY_BUILD OFF)
target_link_libraries(adit_fuzz_objects PRIVATE ${fuzz_libraries})

foreach(target library IN ZIP_LISTS fuzz_targets fuzz_libraries)
  set(source ${CMAKE_CURRENT_LIST_DIR}/${target}.cpp)
  target_sources(adit_fuzz_objects PRIVATE ${source})
  if(ADIT_FUZZ)
    add_executable(fuzz_${target} ${source} ${CMAKE_CURRENT_SOURCE_DIR}/support/temp_folder.cpp)
    target_link_libraries(fuzz_${target} PRIVATE ${library})
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
