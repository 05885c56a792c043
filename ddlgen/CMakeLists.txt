adit_library(ddlgen
  SOURCES dialect.cpp layout.cpp layout_json.cpp limits.cpp stage_row.cpp statements.cpp widening.cpp
  PUBLIC adit_change
  PRIVATE adit_schemas)
