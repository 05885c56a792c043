adit_library(channel
  PUBLIC adit_trail adit_config
  PRIVATE PkgConfig::httplib PkgConfig::zstd OpenSSL::SSL)
