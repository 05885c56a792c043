adit_library(channel
  SOURCES carrier.cpp far_readers.cpp folder_carrier.cpp http_carrier.cpp link.cpp packing.cpp parcel.cpp
          receiver.cpp replica.cpp sender.cpp
          broker_carrier.cpp broker_feeder.cpp broker_message.cpp broker_stream.cpp
  PUBLIC adit_trail adit_config
  PRIVATE PkgConfig::httplib PkgConfig::zstd OpenSSL::SSL)
