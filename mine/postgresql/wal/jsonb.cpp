// A container is a word with its kind and count, a word for each child, and the children's bytes. An object
// has all its keys first, and then their values. A child's word gives its kind, and its size or where it
// ends.
#include "mine/postgresql/wal/jsonb.hpp"

#include <fmt/core.h>

#include <vector>

#include "change/decimal.hpp"
#include "mine/postgresql/wal/values.hpp"

namespace adit::wal {
namespace {

constexpr uint32_t jsonb_size_bits = 0x0fffffff;

struct JsonbChild {
  enum Kind : uint32_t { String, Number, False, True, Null, Container };

  uint32_t kind;
  std::string_view bytes;
};

/// Walks along a container's children.
struct JsonbChildren {
  Cursor words;
  std::string_view data;
  size_t offset = 0;

  JsonbChild next() {
    const auto word = native<uint32_t>(words);
    const uint32_t kind = word >> 28 & 7;
    const bool padded = kind == JsonbChild::Number || kind == JsonbChild::Container;
    const size_t begin = padded ? aligned(offset, 4) : offset;
    offset = (word >> 31 != 0 ? 0 : offset) + (word & jsonb_size_bits);
    if (begin > offset || offset > data.size()) throw_malformed("a jsonb value points outside itself");
    return {kind, data.substr(begin, offset - begin)};
  }
};

struct JsonbContainer {
  /// An array has no keys.
  JsonbChildren keys;
  JsonbChildren values;
  /// A scalar on its own is stored as an array of one, and has no brackets.
  std::string_view brackets;
  bool begun = false;
};

JsonbContainer open_container(std::string_view bytes) {
  Cursor cursor(bytes);
  const auto header = native<uint32_t>(cursor);
  const bool is_object = (header & 0x20000000) != 0;
  const size_t size = size_t{header & jsonb_size_bits} * 4;
  JsonbContainer container{.keys = {Cursor(cursor.take(is_object ? size : 0))},
                           .values = {Cursor(cursor.take(size))},
                           .brackets = is_object                    ? "{}"
                                       : (header & 0x10000000) != 0 ? ""
                                                                    : "[]"};
  container.keys.data = container.values.data = cursor.rest();
  JsonbChildren keys = container.keys;
  while (!keys.words.done()) keys.next();
  container.values.offset = keys.offset;
  return container;
}

void append_jsonb_string(std::string& out, std::string_view text) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  out += '"';
  for (const char c : text) {
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') {
      out += c;
    } else if (const size_t index = special.find(c); index != std::string_view::npos) {
      out += {'\\', letters[index]};
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    }
  }
  out += '"';
}

}  // namespace

void append_jsonb(std::string& out, std::string_view stored) {
  std::vector<JsonbContainer> open;
  std::string number;
  const auto enter = [&](std::string_view bytes) {
    out += open.emplace_back(open_container(bytes)).brackets.substr(0, 1);
  };
  for (enter(stored); !open.empty();) {
    JsonbContainer& container = open.back();
    if (container.values.words.done()) {
      if (!container.brackets.empty()) out += container.brackets.back();
      open.pop_back();
      continue;
    }
    if (std::exchange(container.begun, true)) out += ", ";
    if (!container.keys.words.done()) {
      append_jsonb_string(out, container.keys.next().bytes);
      out += ": ";
    }
    const JsonbChild child = container.values.next();
    size_t offset = 0;
    switch (child.kind) {
      case JsonbChild::String: append_jsonb_string(out, child.bytes); break;
      case JsonbChild::False: out += "false"; break;
      case JsonbChild::True: out += "true"; break;
      case JsonbChild::Null: out += "null"; break;
      case JsonbChild::Container: enter(child.bytes); break;
      case JsonbChild::Number:
        number.clear();
        append_stored_numeric(number, plain_content(take_varlena(child.bytes, offset, 1)));
        append_decimal(out, number);
        break;
      default: throw_malformed("a jsonb value is of a kind that Adit does not know");
    }
  }
}

}  // namespace adit::wal
