adit_library(publish
  SOURCES csv_field.cpp csv_folder.cpp csv_publisher.cpp csv_tables.cpp
          cyfile_control.cpp cyfile_folder.cpp cyfile_output.cpp cyfile_records.cpp cyfile_state.cpp
          fields.cpp json_format.cpp json_text.cpp
  PUBLIC adit_config adit_trail adit_ddlgen
  PRIVATE ZLIB::ZLIB)
