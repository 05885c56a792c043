adit_library(config SOURCES config.cpp name.cpp publication.cpp registry.cpp settings.cpp PUBLIC adit_change)
