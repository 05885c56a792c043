adit_library(mine
  PUBLIC adit_channel adit_publish adit_screen
  PRIVATE adit_schemas PkgConfig::pqxx PkgConfig::zstd ZLIB::ZLIB PkgConfig::sodium PkgConfig::isal PkgConfig::lz4 utf8cpp)
