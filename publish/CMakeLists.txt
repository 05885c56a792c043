adit_library(publish
  PUBLIC adit_config adit_trail adit_ddlgen
  PRIVATE adit_screen OpenSSL::Crypto PkgConfig::kafka ZLIB::ZLIB)
