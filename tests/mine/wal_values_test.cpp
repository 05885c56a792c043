#include <fmt/core.h>

#include "change/decimal.hpp"
#include "tests/base/property.hpp"
#include "tests/mine/wal_replay.hpp"

namespace adit::test::physical {
namespace {

using namespace std::string_literals;

std::string printed(const wal::Storage& storage, const std::string& stored) {
  std::string room = "left over";
  std::string text;
  append_text(text, {storage.form, wal::decode_value(storage, stored, room)});
  return text;
}

std::string printed(std::string_view type, const std::string& stored) {
  return printed(*storage_of(type), stored);
}

std::string content_of(const std::string& varlena, const wal::Toast& toast = {}) {
  std::string room;
  return std::string(toast.content(varlena, room).value_or("unchanged"));
}

/// Within the limits of pglz, or of lz4.
std::vector<Step> any_compression_steps(bool for_lz4) {
  std::vector<Step> steps;
  int64_t size = 0;
  for (int64_t count = any_between(0, 14); count > 0; --count) {
    const std::string literals = any_bytes(any_between(size == 0 ? 1 : 0, any_of<int64_t>({1, 20})));
    size += std::ssize(literals);
    const int64_t length =
        any_of<int64_t>({for_lz4 ? 4 : 3, 17, 18, 19, any_between(4, 273), for_lz4 ? 900 : 273});
    const int64_t distance =
        any_between(1, std::min(size, any_of<int64_t>({3, 20, for_lz4 ? 65'535 : 4095})));
    steps.push_back({literals, u32(distance), u32(length)});
    size += length;
  }
  steps.push_back({any_bytes(for_lz4 ? any_between(12, 16) : any_between(0, 2))});
  return steps;
}

TEST_CASE("pglz and lz4 expand to what was compressed, and only to the size that they state") {
  check_property(300, [] {
    const bool for_lz4 = any_flag();
    const std::vector<Step> steps = any_compression_steps(for_lz4);
    const std::string stored = for_lz4 ? lz4(steps) : pglz(steps);
    RC_ASSERT(content_of(long_varlena(stored, true)) == expanded(steps));
    const std::string resized =
        packed(wal::native_at<uint32_t>(stored, 0) + any_of<Oid>({1, ~0U})) + stored.substr(4);
    RC_ASSERT_THROWS_AS(content_of(long_varlena(resized, true)), Error);
    const std::string cut = stored.substr(0, any_between(0, std::ssize(stored) - 1));
    RC_ASSERT_THROWS_AS(content_of(long_varlena(cut, true)), Error);
  });
}

TEST_CASE("a compressed value neither reaches before its start nor claims much memory") {
  const auto expand = [](uint32_t word, const std::string& bytes) {
    return content_of(long_varlena(packed(word) + bytes, true));
  };
  CHECK(expand(4, "\2a\0\1"s) == "aaaa");
  CHECK_THROWS_WITH(expand(4, "\2a\0\2"s), doctest::Contains("points outside"));
  CHECK_THROWS_WITH(expand(4, "\2a\0\0"s), doctest::Contains("points outside"));
  CHECK_THROWS_AS(expand(0x3fffffff, "\2a\0\1"s), Error);
  CHECK_THROWS_WITH(expand(0x80000004, "\2a\0\1"s), doctest::Contains("does not know"));
  const std::vector<Step> densest = {{"a", 1, 1 << 20}, {std::string(12, 'a')}};
  CHECK(content_of(long_varlena(lz4(densest), true)).size() == 13 + (1 << 20));
}

TEST_CASE("a value is found behind any header and padding, unless its row ends early") {
  check_property(300, [] {
    // With 60 bytes, the first byte of a long header is zero, like padding.
    const std::string content(any_of<int64_t>({0, 60, 126, any_between(0, 126)}),
                              static_cast<char>(any_between(0, 255)));
    const auto alignment = any_of<size_t>({4, 8});
    const bool is_long = any_flag();
    const std::string varlena = is_long ? long_varlena(content) : short_varlena(content);
    std::string row(any_between(0, 9), 'x');
    const size_t begin = row.size();
    pad(row, is_long ? alignment : 1) += varlena;
    size_t offset = begin;
    RC_ASSERT(std::string(wal::take_varlena(row + "next", offset, alignment)) == varlena);
    RC_ASSERT(offset == row.size());
    RC_ASSERT(content_of(varlena) == content);
    RC_ASSERT(std::string(wal::plain_content(varlena)) == content);
    row.resize(any_between(u32(begin), std::ssize(row) - 1));
    offset = begin;
    RC_ASSERT_THROWS_AS(wal::take_varlena(row, offset, alignment), Error);
  });
  size_t offset = 0;
  CHECK_THROWS_AS(wal::take_varlena(packed(3U << 2), offset, 4), Error);
  CHECK_THROWS_AS(wal::plain_content(long_varlena(pglz({{"a"}}), true)), Error);
  CHECK_THROWS_AS(wal::plain_content(toast_pointer(1, 1, 1)), Error);
}

TEST_CASE("a large value is put together from its chunks, compressed or not") {
  check_property(100, [] {
    const int64_t method = any_between(-1, 1);
    std::vector<Step> steps = any_compression_steps(method == 1);
    // The server stores a value compressed only if that makes it smaller.
    steps.insert(steps.begin(), {"a", 1, 273});
    const std::string whole = expanded(steps);
    const std::string stored = method < 0 ? whole : method == 0 ? pglz(steps) : lz4(steps);
    const std::string pointer = toast_pointer(9, whole.size(), stored.size(), method == 1 ? 1 : 0);
    const size_t chunk_size = any_between(20, 300);
    wal::Toast toast;
    for (int32_t count = 0; count * chunk_size < stored.size(); ++count) {
      if (count > 0) RC_ASSERT_THROWS_AS(content_of(pointer, toast), Error);
      wal::add_chunk(toast, chunk_row(9, count, stored.substr(count * chunk_size, chunk_size)));
      wal::add_chunk(toast, chunk_row(10, count, "other"));
    }
    RC_ASSERT(content_of(pointer, toast) == whole);
    toast.clear();
    RC_ASSERT(content_of(pointer, toast) == "unchanged");
  });
}

TEST_CASE("chunks begin anew at zero, and leave no gap") {
  wal::Toast toast;
  toast.add(9, 0, "old");
  toast.add(9, 0, "new");
  std::string pointer = toast_pointer(9, 3, 3);
  CHECK(content_of(pointer, toast) == "new");
  CHECK_THROWS_WITH(toast.add(9, 2, "c"), doctest::Contains("out of order"));
  pointer[1] = 1;
  CHECK_THROWS_WITH(content_of(pointer, toast), doctest::Contains("memory"));
}

TEST_CASE("every type with a codec reads as the server prints it") {
  for (const Sample& sample : sample_values()) CHECK(printed(sample.type, sample.stored) == sample.text);
  CHECK(storage_of("xml")->codec == wal::Storage::Codec::Unknown);
  CHECK_THROWS_WITH(printed("enum", packed(3)), doctest::Contains("no label"));
  CHECK_THROWS_AS(printed("name", std::string(64, 'n')), Error);
}

TEST_CASE("a stored integer keeps its value, and money its digits") {
  check_property(200, [] {
    const int64_t value = any_integer();
    RC_ASSERT(printed("int8", packed(value)) == std::to_string(value));
    RC_ASSERT(printed("int4", packed(u32(value))) == std::to_string(static_cast<int32_t>(value)));
    RC_ASSERT(printed("int2", packed(u16(value))) == std::to_string(static_cast<int16_t>(value)));
    std::string money = printed("money", packed(value));
    std::erase_if(money, [](char c) { return c == '$' || c == ',' || c == '.'; });
    RC_ASSERT(std::stoll(money) == value);
  });
  CHECK(printed("money", packed(int64_t{5})) == "$0.05");
  CHECK(printed("money", packed(int64_t{99'999})) == "$999.99");
  CHECK(printed("money", packed(INT64_MIN)) == "-$92,233,720,368,547,758.08");
}

TEST_CASE("each part of an interval has its own sign, and a zone its minutes and seconds") {
  for (const auto& [stored, text] : std::vector<std::pair<std::string, std::string>>{
           {packed(int64_t{0}, 0, 0), "00:00:00"},
           {packed(int64_t{0}, 1, 13), "1 year 1 mon 1 day"},
           {packed(int64_t{0}, -1, -13), "-1 years -1 mons -1 days"},
           {packed(int64_t{-500'000}, 2, -1), "-1 mons +2 days -00:00:00.5"},
           {packed(int64_t{60'000'000}, 2, -1), "-1 mons +2 days 00:01:00"},
           {packed(INT64_MIN, 0, 0), "-2562047788:00:54.775808"},
           {packed(INT64_MAX, INT32_MAX, INT32_MAX), "infinity"},
           {packed(INT64_MIN, INT32_MIN, INT32_MIN), "-infinity"}})
    CHECK(printed("interval", stored) == text);
  wal::Storage finite = *storage_of("interval");
  finite.has_infinity = false;
  CHECK(printed(finite, packed(INT64_MAX, INT32_MAX, INT32_MAX)) ==
        "178956970 years 7 mons 2147483647 days 2562047788:00:54.775807");
  CHECK(printed("timetz", packed(int64_t{86'400'000'000}, 0)) == "24:00:00+00");
  CHECK(printed("timetz", packed(int64_t{10}, 3601)) == "00:00:00.00001-01:00:01");
}

TEST_CASE("the words of a tsvector do not overlap") {
  CHECK(printed("tsvector", stored_lexemes({})).empty());
  CHECK_THROWS_WITH(printed("tsvector", packed(2, 2, 2) + "ab"), doctest::Contains("overlap"));
}

/// Runs of zeros take the weight and the scale to either side of what a short header holds.
std::string any_number() {
  const std::vector<std::string> digits = {
      "0", "0000", "1", "5", "9", std::string(62, '0'), std::string(250, '0')};
  std::string text = any_flag() ? "0" : "7" + any_text(digits, 0, 6);
  if (any_flag()) text.append(".").append(any_text(digits, 1, 6));
  return text.find_first_not_of("0.") != std::string::npos && any_flag() ? "-" + text : text;
}

TEST_CASE("a stored numeric has the bytes that its text would, with either header") {
  check_property(400, [] {
    const std::string text = any_number();
    std::string expected = "kept";
    append_parsed_decimal(expected, text);
    std::string bytes = "kept";
    wal::append_stored_numeric(bytes, stored_numeric(text, any_flag()));
    RC_ASSERT(bytes == expected);
  });
  CHECK(printed("numeric", packed(u16(0xc000))) == "NaN");
  CHECK(printed("numeric", packed(u16(0xd000))) == "Infinity");
  CHECK(printed("numeric", packed(u16(0xf000))) == "-Infinity");
  CHECK_THROWS_AS(printed("numeric", stored_numeric("1") + "x"), Error);
}

/// Appends its text.
Jsonb any_jsonb_string(std::string& text) {
  static const std::vector<std::pair<std::string, std::string>> characters = {
      {"a", "a"},    {"é", "é"},    {"/", "/"},    {"\x7f", "\x7f"}, {"\"", "\\\""}, {"\\", "\\\\"},
      {"\b", "\\b"}, {"\f", "\\f"}, {"\n", "\\n"}, {"\r", "\\r"},    {"\t", "\\t"},  {"\x1f", "\\u001f"}};
  Jsonb string{Jsonb::String};
  text += '"';
  for (int64_t count = any_between(0, 3); count > 0; --count) {
    const auto [plain, escaped] = any_of(characters);
    string.bytes += plain;
    text += escaped;
  }
  text += '"';
  return string;
}

Jsonb any_jsonb(std::string& text, int depth) {
  const auto kind = static_cast<Jsonb::Kind>(std::min<int64_t>(any_between(0, depth > 0 ? 9 : 4), 5));
  if (kind == Jsonb::String) return any_jsonb_string(text);
  if (kind == Jsonb::Number) {
    const std::string number = any_number();
    text += number;
    return {kind, long_varlena(stored_numeric(number))};
  }
  if (kind != Jsonb::Container) {
    text += kind == Jsonb::Null ? "null" : kind == Jsonb::True ? "true" : "false";
    return {kind};
  }
  const bool is_object = any_flag();
  std::vector<Jsonb> children;
  std::vector<Jsonb> values;
  text += is_object ? '{' : '[';
  for (int64_t count = any_between(0, 4); count > 0; --count) {
    if (!values.empty()) text += ", ";
    if (is_object) {
      children.push_back(any_jsonb_string(text));
      text += ": ";
    }
    values.push_back(any_jsonb(text, depth - 1));
  }
  text += is_object ? '}' : ']';
  children.insert(children.end(), values.begin(), values.end());
  return jsonb_container(is_object ? Jsonb::Object : Jsonb::Array, children, any_of<size_t>({1, 3, 32}));
}

TEST_CASE("a jsonb document reads as the server prints it, but only whole") {
  check_property(300, [] {
    std::string text;
    Jsonb root = any_jsonb(text, 3);
    if (root.kind != Jsonb::Container) root = jsonb_container(Jsonb::Scalar, {root});
    RC_ASSERT(printed("jsonb", root.bytes) == text);
    root.bytes.resize(any_between(0, std::ssize(root.bytes) - 1));
    RC_ASSERT_THROWS_AS(printed("jsonb", root.bytes), Error);
  });
  CHECK_THROWS_WITH(printed("jsonb", packed(0x40000001, 0x60000000)), doctest::Contains("does not know"));
}

TEST_CASE("jsonb nests deeper than a stack would") {
  constexpr size_t depth = 200'000;
  std::string stored;
  for (size_t level = depth; level > 0; --level)
    stored += packed(0x40000001, u32(0x50000000 + 8 * level - 4));
  CHECK(printed("jsonb", stored + packed(0x20000000)) ==
        std::string(depth, '[') + "{}" + std::string(depth, ']'));
}

TEST_CASE("an array of any type keeps its shape, its bounds and its NULLs") {
  check_property(300, [] {
    const Sample& sample = sample_values().at(any_between(0, std::ssize(sample_values()) - 1));
    // An array within an array stands for a domain over one.
    const wal::Storage storage{.codec = wal::Storage::Codec::Array, .element = storage_of(sample.type)};
    std::string element;
    for (const char c : sample.text) element.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
    if (element.empty() || element.find_first_of(" ,{}\\") != std::string::npos)
      element = '"' + element + '"';

    std::vector<Dimension> dimensions(any_between(1, 3));
    const bool shifted = any_flag();
    std::string bounds;
    size_t count = 1;
    for (auto& [length, lower] : dimensions) {
      length = static_cast<int32_t>(any_between(1, 3));
      lower = shifted ? any_of<int32_t>({INT32_MIN, 0, 2}) : 1;
      bounds += fmt::format("[{}:{}]", lower, lower + (length - 1));
      count *= length;
    }
    const int64_t nulls = any_flag() ? any_between(0, INT32_MAX) : 0;
    std::vector<Datum> elements;
    std::vector<std::string> texts;
    for (size_t index = 0; index < count; ++index) {
      const bool is_null = (nulls >> index & 1) != 0;
      elements.push_back(is_null ? Datum{} : datum(*storage.element, sample.stored, true));
      texts.push_back(is_null ? "NULL" : element);
    }
    for (size_t level = dimensions.size(); level > 0; --level) {
      const size_t length = dimensions[level - 1].length;
      std::vector<std::string> groups(texts.size() / length);
      for (size_t index = 0; index < texts.size(); ++index)
        groups[index / length].append(",").append(texts[index]);
      for (std::string& group : groups) group.replace(0, 1, "{") += '}';
      texts = groups;
    }
    RC_ASSERT(printed(storage, stored_array(dimensions, elements)) ==
              (shifted ? bounds + "=" : "") + texts.at(0));
  });
}

TEST_CASE("an array may be empty, but not larger than its bytes") {
  CHECK(printed("int4[]", stored_array({}, {})) == "{}");
  CHECK(printed("int4[]", stored_array({{0, 5}}, {})) == "{}");
  CHECK(printed("text[]", stored_array({{1}}, {{long_varlena("a\v"), 4}})) == "{\"a\v\"}");
  const Datum one = {packed(1), 4};
  CHECK_THROWS_AS(printed("int4[]", stored_array({{2}}, {one})), Error);
  CHECK_THROWS_WITH(printed("int4[]", stored_array(std::vector<Dimension>(7, {1}), {one})),
                    doctest::Contains("dimensions"));
  CHECK_THROWS_WITH(printed("int4[]", stored_array(std::vector<Dimension>(4, {1 << 16}), {one})),
                    doctest::Contains("elements"));
}

std::string read_row(const wal::Layout& layout, const std::string& row) {
  static wal::TupleReader reader;
  return spell_fields(layout, reader.read(layout, row, {}));
}

TEST_CASE("a row is taken apart with any types, NULLs, dropped columns and columns added since") {
  check_property(300, [] {
    wal::Layout layout;
    std::vector<Datum> values;
    std::string expected;
    const int64_t width = any_between(1, 20);
    const int64_t stored_width = any_flag() ? width : any_between(0, width);
    const bool has_nulls = any_flag();
    for (int64_t index = 0; index < width; ++index) {
      const Sample& sample = sample_values().at(any_between(0, std::ssize(sample_values()) - 1));
      const auto& [storage, sent, missing] = layout.attributes.emplace_back(
          wal::Layout::Attribute{storage_of(sample.type), any_between(0, 4) > 0,
                                 any_flag() ? std::optional("default"s) : std::nullopt});
      const int64_t manner = any_between(has_nulls ? -1 : 0, storage->size == variable_size ? 3 : 0);
      std::string text = manner == -1 ? "NULL" : manner == 3 ? "?" : sample.text;
      if (index >= stored_width) {
        text = missing.value_or("NULL");
      } else if (manner == 2) {
        values.push_back({long_varlena(pglz({{sample.stored}}), true), storage->alignment});
      } else if (manner == 3) {
        values.push_back({toast_pointer(9, 3000, 3000)});
      } else {
        values.push_back(manner == -1 ? Datum{} : datum(*storage, sample.stored, manner == 1));
      }
      if (sent) expected.append("|").append(text);
    }
    const std::string row = stored_row(values);
    RC_ASSERT(read_row(layout, row) == expected.erase(0, 1));
    RC_ASSERT_THROWS_AS(read_row(layout, row + "x"), Error);
    RC_ASSERT_THROWS_AS(read_row(layout, row.substr(0, any_between(0, std::ssize(row) - 1))), Error);
  });
}

TEST_CASE("a type without a codec is passed over, but a column that the table lacks is not") {
  const std::string row = stored_row({{long_varlena("not even compressed", true), 4}, {packed(3), 4}});
  CHECK(read_row(layout_of(items, {"unknown", "int4"}), row).ends_with("|3"));
  CHECK_THROWS_WITH(read_row(layout_of(items, {"unknown"}), row), doctest::Contains("more columns"));
}

}  // namespace
}  // namespace adit::test::physical
