adit_library(change PUBLIC adit_base nlohmann_json::nlohmann_json)
