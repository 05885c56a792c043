#include "tests/support/cyfile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tests/support/files.hpp"

namespace adit::test {

namespace {

void demand(bool holds, const char* rule) {
  if (!holds) throw std::runtime_error(std::string("CYFILE files break a rule: ") + rule);
}

CyfileField next_cyfile_field(std::string_view text, size_t& at) {
  while (at < text.size() && text[at] == ' ') ++at;
  if (at == text.size() || text[at] != '"') {
    const size_t start = std::exchange(at, std::min(text.find_first_of(",\"\n", at), text.size()));
    return {std::string(text.substr(start, at - start))};
  }
  CyfileField field{"", true};
  while (true) {
    const size_t quote = text.find('"', at + 1);
    demand(quote != std::string_view::npos, "a quote is closed");
    field.text += text.substr(at + 1, quote - at - 1);
    at = quote + 1;
    if (at == text.size() || text[at] != '"') return field;
    field.text += '"';
  }
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (size_t at = bytes.size(); at-- > 0;) value = value * 256 + static_cast<unsigned char>(bytes[at]);
  return value;
}

std::uint32_t crc_of(std::string_view bytes) {
  std::uint32_t crc = 0xffffffff;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xedb88320 : 0);
  }
  return ~crc;
}

std::string tag_of(const CyfileRecord& record) {
  return record.at(0).text + "," + record.at(1).text;
}

}  // namespace

std::vector<CyfileRecord> parse_cyfile(std::string_view text) {
  std::vector<CyfileRecord> records;
  for (size_t at = 0; at < text.size();) {
    CyfileRecord& record = records.emplace_back();
    do {
      record.push_back(next_cyfile_field(text, at));
      demand(at < text.size() && (text[at] == ',' || text[at] == '\n'),
             "a field ends in a comma or a line end");
    } while (text[at++] == ',');
  }
  return records;
}

std::optional<std::pair<std::int64_t, std::int64_t>> read_control_file(const std::filesystem::path& path) {
  const std::string bytes = exists(path) ? read_file(path) : "";
  if (bytes.size() != 512 || little_endian(bytes.substr(8, 4)) != crc_of(bytes.substr(16, 16)))
    return std::nullopt;
  return std::pair<std::int64_t, std::int64_t>(little_endian(bytes.substr(16, 8)),
                                               little_endian(bytes.substr(24, 8)));
}

CyfileReading::CyfileReading(const std::filesystem::path& stem) {
  auto mark = read_control_file(stem.string() + ".ctl");
  if (!mark) mark = read_control_file(stem.string() + ".ctl_0");
  // A running writer may have been caught in the one, and then in the other.
  if (!mark) mark = read_control_file(stem.string() + ".ctl");
  if (!mark) throw std::runtime_error("neither the control file nor its mirror is sound: " + stem.string());
  for (std::int64_t sequence = 1; sequence <= mark->first; ++sequence) {
    const bool last = sequence == mark->first;
    if (last && mark->second == 0) break;
    std::string bytes = read_file(fmt::format("{}_{}.dat", stem.string(), sequence));
    demand(!last || std::ssize(bytes) >= mark->second, "the offset lies within its file");
    if (last) bytes.resize(mark->second);
    read_records(parse_cyfile(bytes), last);
    files_.push_back(std::move(bytes));
  }
  demand(!in_transaction_, "the offset lies between transactions");
}

void CyfileReading::read_records(const std::vector<CyfileRecord>& records, bool last) {
  demand(records.size() >= 4 && tag_of(records[0]) == "I,V" && tag_of(records[1]) == "I,D" &&
             tag_of(records[2]) == "I,M" && tag_of(records[3]) == "I,U",
         "a file opens with its four records");
  demand((tag_of(records.back()) == "C,E") != last, "every file but the last ends in C,E");
  std::map<std::string, std::vector<std::string>> tables;
  for (size_t at = 4; at < records.size() - (last ? 0 : 1); ++at) {
    const CyfileRecord& record = records[at];
    const std::string tag = tag_of(record);
    if (tag == "I,T") {
      std::vector<std::string>& columns = tables[record.at(3).text] = {};
      while (columns.size() < std::stoul(record.at(4).text)) {
        demand(tag_of(records.at(++at)) == "I,C" && records[at].size() == 7, "I,T has all its I,C records");
        columns.push_back(records[at][2].text);
      }
    } else if (tag == "X,B") {
      demand(!std::exchange(in_transaction_, true), "transactions do not nest");
    } else if (tag == "X,C") {
      demand(std::exchange(in_transaction_, false), "a commit has a begin");
      const std::int64_t commit = std::stoll(record.at(2).text);
      demand(std::exchange(last_commit_, commit) < commit, "commits rise");
    } else if (tag != "I,G") {
      demand(record[0].text == "T" && in_transaction_, "any other record is a change within a transaction");
      demand(tables.contains(record.at(3).text), "a change's table is described in its file");
      read_change(record, tables.at(record[3].text), records[3].at(2).text == "1");
    }
  }
  records_.insert(records_.end(), records.begin(), records.end());
}

void CyfileReading::read_change(const CyfileRecord& record, const std::vector<std::string>& columns,
                                bool triples) {
  Change change{record[3].text, record[1].text.at(0), columns};
  size_t at = 4;
  const auto next_name = [&] {
    demand(std::ranges::count(columns, record.at(at).text) == 1, "a change names a column of its table");
    return record[at++].text;
  };
  if (change.operation == 'U' || change.operation == 'D') {
    for (size_t keys = std::stoul(record.at(at++).text); keys > 0; --keys) {
      const std::string name = next_name();
      change.before[name] = record.at(at++);
    }
  }
  while (at < record.size()) {
    demand(change.operation == 'I' || change.operation == 'U', "only inserts and updates have new values");
    const std::string name = next_name();
    demand(!change.before.contains(name), "an update leaves the key alone");
    if (triples && change.operation == 'U') change.before[name] = record.at(at++);
    change.after[name] = record.at(at++);
  }
  changes_.push_back(std::move(change));
}

Lines CyfileReading::records(const std::vector<std::string>& tags) const {
  Lines lines;
  for (const CyfileRecord& record : records_) {
    if (std::ranges::count(tags, record[0].text) + std::ranges::count(tags, tag_of(record)) == 0) continue;
    std::string& line = lines.emplace_back();
    for (const CyfileField& field : record) line.append(line.empty() ? "" : " ").append(field.text);
  }
  return lines;
}

Lines CyfileReading::replay(const std::string& table) const {
  using Image = std::map<std::string, CyfileField>;
  std::vector<Image> rows;
  std::vector<std::string> columns;
  for (const Change& change : changes_) {
    if (change.table != table) continue;
    columns = change.columns;
    if (change.operation == 'T') rows.clear();
    if (change.operation == 'I') rows.push_back(change.after);
    if (change.operation != 'U' && change.operation != 'D') continue;
    const auto row = std::ranges::find_if(rows, [&](const Image& image) {
      return std::ranges::all_of(change.before,
                                 [&](const auto& old) { return image.at(old.first) == old.second; });
    });
    demand(row != rows.end(), "a change finds its row");
    for (const auto& value : change.after) (*row)[value.first] = value.second;
    if (change.operation == 'D') rows.erase(row);
  }
  Lines lines;
  for (const Image& image : rows) {
    Row row;
    for (const std::string& column : columns) {
      const CyfileField& field = image.at(column);
      demand(field.quoted || field.text == "NULL", "only NULL is bare");
      row.push_back(field.quoted ? Value{Kind::text, field.text} : Value{});
    }
    lines.push_back(spell_row(row));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace adit::test
