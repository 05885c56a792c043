adit_library(trail
  SOURCES backlog.cpp block.cpp folder.cpp glance.cpp load.cpp reader.cpp record.cpp recovery.cpp status.cpp
          tally.cpp writer.cpp
  PUBLIC adit_change)
