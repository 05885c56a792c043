adit_library(publish
  SOURCES csv_field.cpp csv_folder.cpp csv_publisher.cpp
          fields.cpp json_format.cpp json_text.cpp
  PUBLIC adit_config adit_trail adit_ddlgen)
