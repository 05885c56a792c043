adit_library(base
  PUBLIC fmt::fmt Threads::Threads PostgreSQL::PostgreSQL SQLite::SQLite3 PkgConfig::nats PkgConfig::mariadb
  PRIVATE spdlog::spdlog PkgConfig::xxhash utf8cpp)
