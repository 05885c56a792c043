adit_library(apply
  PUBLIC adit_channel adit_config adit_trail adit_ddlgen
  PRIVATE adit_mine adit_schemas soci PkgConfig::odbc)

# SOCI does not export its backends' type information, which that check of UBSan's would need to link.
target_compile_options(adit_apply PRIVATE -fno-sanitize=vptr)
# SOCI includes sqlite3.h within a namespace, so no earlier file of the same unit may have included it.
set_property(SOURCE sqlite/target.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
