adit_library(config PUBLIC adit_change)
