adit_library(trail PUBLIC adit_change)
