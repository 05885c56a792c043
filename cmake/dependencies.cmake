# Every library comes from Debian; scripts/lib/packages.sh names the packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(utf8cpp REQUIRED)
pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# SOCI ships neither a CMake package nor a pkg-config file.
add_library(soci INTERFACE)
foreach(part core postgresql sqlite3)
  find_library(SOCI_${part}_LIBRARY soci_${part} REQUIRED)
  target_link_libraries(soci INTERFACE ${SOCI_${part}_LIBRARY})
endforeach()
