adit_library(change
  SOURCES calendar.cpp decimal.cpp screening.cpp stage_rules.cpp table.cpp table_json.cpp value.cpp
  PUBLIC adit_base nlohmann_json::nlohmann_json)
