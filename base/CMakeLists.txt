adit_library(base
  SOURCES broker_url.cpp checksum.cpp database_url.cpp error.cpp failpoint.cpp file.cpp finding.cpp log.cpp
          mapped_file.cpp nats.cpp
          network.cpp postgresql.cpp retry.cpp sqlite.cpp text.cpp wait.cpp
  PUBLIC fmt::fmt Threads::Threads PostgreSQL::PostgreSQL SQLite::SQLite3 PkgConfig::nats
  PRIVATE spdlog::spdlog PkgConfig::xxhash utf8cpp)
