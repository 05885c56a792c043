adit_library(apply
  SOURCES apply.cpp conflicts.cpp ledger.cpp lineage.cpp outbox.cpp seat.cpp share.cpp share_positions.cpp partitions.cpp soci_target.cpp stage_tables.cpp
          target.cpp etl/consumers.cpp etl/kit.cpp etl/purge.cpp etl/row_matcher.cpp
          postgresql/copy_rows.cpp postgresql/health.cpp postgresql/inserter.cpp postgresql/queue.cpp
          postgresql/reading.cpp postgresql/target.cpp
          sqlite/health.cpp sqlite/inserter.cpp sqlite/reading.cpp sqlite/target.cpp
  PUBLIC adit_channel adit_config adit_trail adit_ddlgen
  PRIVATE adit_schemas soci)

# SOCI does not export its backends' type information, which that check of UBSan's would need to link.
target_compile_options(adit_apply PRIVATE -fno-sanitize=vptr)
# SOCI includes sqlite3.h within a namespace, so no earlier file of the same unit may have included it.
set_property(SOURCE sqlite/target.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
