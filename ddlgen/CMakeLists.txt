adit_library(ddlgen
  PUBLIC adit_change
  PRIVATE adit_schemas)
