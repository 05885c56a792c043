adit_library(screen PUBLIC adit_config)
