#include "tests/support/csv.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "tests/support/files.hpp"

namespace adit::test {

namespace {

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

Value take_field(std::string_view& text) {
  if (!take(text, "\"")) {
    const std::string_view bare = text.substr(0, text.find_first_of(",\"\r\n"));
    text.remove_prefix(bare.size());
    return bare.empty() ? Value{} : Value{Kind::text, std::string(bare)};
  }
  Value field{Kind::text};
  while (true) {
    const size_t quote = text.find('"');
    if (quote == std::string_view::npos) throw std::runtime_error("a quoted CSV field never ends");
    field.text += text.substr(0, quote);
    text.remove_prefix(quote + 1);
    if (!take(text, "\"")) return field;
    field.text += '"';
  }
}

std::string escaped(const std::string& name, std::string_view special) {
  std::string text;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = byte >= 0x20 && byte != 0x7f && special.find(letter) == std::string_view::npos;
    text += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return text;
}

}  // namespace

std::vector<Row> parse_csv(std::string_view text) {
  std::vector<Row> records;
  while (!text.empty()) {
    Row& record = records.emplace_back();
    do {
      record.push_back(take_field(text));
    } while (take(text, ","));
    if (!take(text, "\r\n") && !take(text, "\n")) {
      throw std::runtime_error(fmt::format("CSV record {} does not end in a line break", records.size()));
    }
  }
  return records;
}

std::filesystem::path csv_folder(const std::filesystem::path& csv_dir, const TableName& table) {
  return csv_dir / (escaped(table.schema, "%/.") + "." + escaped(table.name, "%/"));
}

Result read_csv_folder(const std::filesystem::path& folder) {
  Result result;
  Row header;
  int number = 0;
  for (const auto& file : list_folder(folder)) {
    if (file.filename().string().starts_with('.')) continue;
    const std::string expected = fmt::format("{:08}.csv", ++number);
    if (file.filename() != expected) throw std::runtime_error(file.string() + " should be " + expected);
    std::vector<Row> records = parse_csv(read_file(file));
    if (records.empty()) throw std::runtime_error(file.string() + " has no header");
    if (number == 1) header = records.front();
    if (records.front() != header) throw std::runtime_error(file.string() + " has another header");
    for (size_t index = 1; index < records.size(); ++index) {
      if (records[index].size() != header.size()) {
        throw std::runtime_error(fmt::format("{}: record {} has the wrong width", file.string(), index + 1));
      }
      result.rows.push_back(std::move(records[index]));
    }
  }
  for (const Value& name : header) result.columns.push_back({name.text});
  return result;
}

}  // namespace adit::test
