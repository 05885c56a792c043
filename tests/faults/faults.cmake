# Loaded into Adit ahead of the C library, and of any sanitizer's runtime, so it is built without one.
add_library(adit_faulty_disk MODULE ${CMAKE_CURRENT_LIST_DIR}/preload/faulty_disk.cpp)
adit_without_sanitizers(adit_faulty_disk)
target_link_libraries(adit_faulty_disk PRIVATE ${CMAKE_DL_LIBS})

adit_tests(adit_fault_tests faults)
adit_without_sanitizers(adit_fault_tests)
target_compile_definitions(adit_fault_tests PRIVATE ADIT_FAULTY_DISK="$<TARGET_FILE:adit_faulty_disk>")
add_dependencies(adit_fault_tests adit adit_faulty_disk)
