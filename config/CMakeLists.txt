adit_library(config SOURCES config.cpp name.cpp registry.cpp settings.cpp PUBLIC adit_change)
