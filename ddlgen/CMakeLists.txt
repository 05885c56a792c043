adit_library(ddlgen
  SOURCES dialect.cpp layout.cpp layout_json.cpp limits.cpp stage_row.cpp statements.cpp stored_value.cpp
          widening.cpp etl/kept_table.cpp etl/parts.cpp etl/queries.cpp etl/row_shape.cpp
  PUBLIC adit_change
  PRIVATE adit_schemas)
