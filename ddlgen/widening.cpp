#include "ddlgen/widening.hpp"

#include <algorithm>

namespace adit {
namespace {

bool is_integer(Kind kind) {
  return kind == Kind::Int16 || kind == Kind::Int32 || kind == Kind::Int64;
}

bool is_exact_number(Kind kind) {
  return is_integer(kind) || kind == Kind::Decimal;
}

std::optional<Type> common_type(const Type& present, const Type& incoming) {
  if (present.kind == Kind::Any || incoming.kind == Kind::Any) return Type{Kind::Any};
  if (present.kind == incoming.kind && present.kind != Kind::Native) {
    // Another scale would pad or round the values that are there.
    const bool bounded = present.length != 0 && incoming.length != 0 && present.scale == incoming.scale;
    const bool padded = present.native.starts_with("character(") || incoming.native.starts_with("character(");
    if (!bounded || padded) return Type{present.kind};
    return present.length > incoming.length ? present : incoming;
  }
  if (is_integer(present.kind) && is_integer(incoming.kind))
    return Type{std::max(present.kind, incoming.kind)};
  if (is_exact_number(present.kind) && is_exact_number(incoming.kind)) return Type{Kind::Decimal};
  if (present.kind == Kind::Float32 && incoming.kind == Kind::Float64) return incoming;
  if (incoming.kind == Kind::Text) return Type{Kind::Text};
  return std::nullopt;
}

}  // namespace

std::optional<Type> widened(const Type& present, const Type& incoming, const Dialect& dialect) {
  if (dialect.type_name(present) == dialect.type_name(incoming)) return incoming;
  if (dialect.has_storage_classes && present.native.empty() && incoming.native.empty()) {
    // Another engine's column that is stored as text widens only for more text, such as a zero date.
    if (present.kind == Kind::Any) return present;
    if (incoming.kind == Kind::Any && dialect.type_name(present) == dialect.type_name({Kind::Text}))
      return Type{Kind::Text};
  }
  if (dialect.widen.empty()) return std::nullopt;
  std::optional<Type> common = common_type(present, incoming);
  const auto unsized = [&](const Type& type) {
    const std::string name = dialect.type_name(type);
    return name.substr(0, name.find('('));
  };
  if (common && dialect.widen_to_text.empty() && unsized(*common) != unsized(present)) return std::nullopt;
  return common;
}

}  // namespace adit
