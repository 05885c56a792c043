#include "config/handler_rule.hpp"

namespace adit {

std::vector<std::string> HandlerRule::cases() const {
  if (kind != "DATA" && kind != "NO_DATA") return {operation + " " + kind};
  if (operation == "INSERT") return {"INSERT DUPLICATE"};
  std::vector<std::string> keys = {operation + " MISSING", operation + " CHANGED"};
  if (kind == "DATA") keys.push_back(operation + " TOO_MANY");
  return keys;
}

}  // namespace adit
