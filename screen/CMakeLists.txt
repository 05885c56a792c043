adit_library(screen
  SOURCES binding.cpp condition.cpp like.cpp literal.cpp order.cpp row_filter.cpp screen.cpp tokens.cpp
  PUBLIC adit_config)
