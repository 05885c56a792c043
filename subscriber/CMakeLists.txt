# The installed library. It holds the parts of the folders above that it uses, and shows only its own header.
add_library(adit_subscriber SHARED subscriber.cpp)
target_include_directories(adit_subscriber PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(adit_subscriber INTERFACE cxx_std_17)
target_link_libraries(adit_subscriber PRIVATE adit_publish)
target_link_options(adit_subscriber PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(adit_subscriber PROPERTIES
  EXPORT_NAME Subscriber OUTPUT_NAME adit-subscriber VERSION ${PROJECT_VERSION} SOVERSION 0
  CXX_VISIBILITY_PRESET hidden UNITY_BUILD OFF)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Adit)
write_basic_package_version_file(AditConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS adit_subscriber EXPORT Adit)
install(EXPORT Adit NAMESPACE Adit:: FILE AditConfig.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/AditConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples TYPE DOC)

# Built here too, so that the tests run it and the linters read it.
add_executable(adit_example_subscriber ${PROJECT_SOURCE_DIR}/examples/subscriber/print_changes.cpp)
target_link_libraries(adit_example_subscriber PRIVATE adit_subscriber)
add_executable(adit_example_consumer ${PROJECT_SOURCE_DIR}/examples/nats/consume.cpp)
target_link_libraries(adit_example_consumer PRIVATE PkgConfig::nats)
