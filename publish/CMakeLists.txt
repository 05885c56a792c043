adit_library(publish
  SOURCES csv_field.cpp csv_folder.cpp csv_publisher.cpp csv_tables.cpp
          cyfile_control.cpp cyfile_folder.cpp cyfile_output.cpp cyfile_records.cpp cyfile_state.cpp
          fields.cpp json_format.cpp json_text.cpp
          format.cpp debezium_format.cpp debezium_value.cpp delimited_format.cpp sql_format.cpp sql_literal.cpp
          sink.cpp kafka_sink.cpp nats_resume.cpp nats_sink.cpp
          bookmark.cpp feed.cpp mappings.cpp output.cpp publishers.cpp router.cpp subscription.cpp
  PUBLIC adit_config adit_trail adit_ddlgen
  PRIVATE adit_screen OpenSSL::Crypto PkgConfig::kafka ZLIB::ZLIB)
