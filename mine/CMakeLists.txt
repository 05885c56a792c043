adit_library(mine
  SOURCES capture.cpp loader.cpp mine.cpp prepare.cpp sample.cpp sampler.cpp source.cpp stage_check.cpp
          postgresql/audit_triggers.cpp postgresql/authors.cpp postgresql/brief_lock.cpp
          postgresql/catalog.cpp postgresql/changes.cpp postgresql/event_trigger.cpp postgresql/health.cpp postgresql/install.cpp
          postgresql/marks.cpp postgresql/pgoutput.cpp postgresql/publication.cpp
          postgresql/replication.cpp postgresql/requirements.cpp postgresql/schema_follower.cpp postgresql/shape.cpp
          postgresql/slot.cpp postgresql/snapshot.cpp postgresql/source.cpp postgresql/stream.cpp postgresql/types.cpp
          postgresql/watcher.cpp
          sqlite/health.cpp sqlite/index_text.cpp sqlite/install.cpp sqlite/row.cpp sqlite/schema.cpp sqlite/snapshot.cpp
          sqlite/source.cpp sqlite/stream.cpp sqlite/table_copy.cpp sqlite/trigger_text.cpp sqlite/triggers.cpp
          sqlite/watcher.cpp
  PUBLIC adit_channel adit_publish adit_screen
  PRIVATE adit_schemas PkgConfig::pqxx)
