// Records that Oracle wrote, from ADIT_TEST_DATA, against what LogMiner and their publisher say of them.
#include <doctest/doctest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/change/samples.hpp"
#include "tests/mine/redo.hpp"
#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test {
namespace {

using ColumnValues = std::map<size_t, std::string>;

struct RealCase {
  explicit RealCase(const Path& path) : json(nlohmann::json::parse(test::read_file(path))) {
    format = {json.at("vector_header_bytes") == 32 ? 0x13000000U : 0x0b200400U,
              json.at("byte_order") == "big"};
    for (const nlohmann::json& record : json.at("records")) {
      bytes.push_back(from_hex(record.at("hex").get<std::string>()));
      records.push_back(oracle::Record::of({bytes.back(), format.big_endian}, {}, 0));
    }
    std::stable_sort(records.begin(), records.end(), [](const oracle::Record& a, const oracle::Record& b) {
      return std::pair(a.scn, a.sub_scn) < std::pair(b.scn, b.sub_scn);
    });
    oracle::VectorReader reader;
    for (const oracle::Record& record : records) {
      for (const oracle::Vector& vector : reader.read(record, format)) {
        names.insert(oracle::name_of_vector(vector.layer, vector.code));
        if (vector.data_object() != 0 && vector.layer != 5) interest.segments[vector.data_object()] = 1;
        if (vector.opcode() != oracle::opcode::undo) continue;
        interest.objects.insert(oracle::UndoHeader{vector.field(2)}.object());
        const oracle::Xid xid = oracle::Xid::at(vector.field(1), 8);
        if (std::ranges::none_of(xids,
                                 [&](const oracle::Xid& seen) { return seen.sequence == xid.sequence; }))
          xids.push_back(xid);
      }
    }
  }

  /// The excerpts have no commit. One is made for each transaction, from a record of theirs.
  template <typename Visit>
  void commit(const Visit& visit) const {
    const TempFolder folder;
    oracle::Assembler assembler(folder.path());
    assembler.reset(interest);
    const auto take = [&](const oracle::Record& record) {
      if (assembler.take(record, format, {1, 2}) == nullptr) return;
      while (const oracle::RowChange* change = assembler.next_change()) visit(*change);
    };
    for (const oracle::Record& record : records) take(record);
    for (const oracle::Xid& xid : xids) {
      std::string end(24 + format.vector_header_size() + 24, '\0');
      const auto put_little = [&](size_t at, uint32_t value, size_t size) {
        std::memcpy(&end[at], &value, size);
      };
      const size_t list = 24 + format.vector_header_size();
      put_little(4, 1, 1);
      put_little(24, 5 | 4 << 8 | (15U + 2 * xid.segment) << 16, 4);
      put_little(list, 4 | 20 << 16, 4);
      put_little(list + 4, xid.slot, 2);
      put_little(list + 8, xid.sequence, 4);
      take({end});
    }
  }

  nlohmann::json json;
  oracle::Format format;
  std::deque<std::string> bytes;
  std::vector<oracle::Record> records;
  std::set<std::string> names;
  oracle::Interest interest;
  std::vector<oracle::Xid> xids;
};

/// Of `"COL 1" = HEXTORAW('c102') and "COL 2" IS NULL`.
ColumnValues values_in_sql(const std::string& sql) {
  ColumnValues values;
  for (size_t at = sql.find("\"COL "); at != std::string::npos; at = sql.find("\"COL ", at + 1)) {
    const size_t after = sql.find('"', at + 1) + 1;
    const std::string lead = " = HEXTORAW('";
    const size_t hex = after + lead.size();
    values[std::stoul(sql.substr(at + 5, 5))] = sql.compare(after, lead.size(), lead) == 0
                                                    ? from_hex(sql.substr(hex, sql.find('\'', hex) - hex))
                                                    : "";
  }
  return values;
}

ColumnValues known_values(std::span<const oracle::Stored> row) {
  ColumnValues values;
  for (size_t index = 0; index < row.size(); ++index) {
    if (row[index].state == oracle::Stored::State::Known) values[index + 1] = row[index].bytes;
  }
  return values;
}

void check_against_logminer(const oracle::RowChange& change, const std::string& sql) {
  ColumnValues before = values_in_sql(sql.substr(sql.find(" where ")));
  ColumnValues after = values_in_sql(sql.substr(0, sql.find(" where ")));
  after.insert(before.begin(), before.end());
  // LogMiner leaves out of WHERE the NULLs that lay beyond the old row's end.
  for (const auto& set : after) before.emplace(set.first, "");
  CHECK((known_values(change.old_row) == before));
  CHECK((known_values(change.new_row) == after));
}

std::string refusal_due_in(const std::string& name) {
  if (name.starts_with("Op10_")) return "index-organised table";
  if (name.starts_with("Op19_1")) return "direct load";
  return name.find(".adv") != std::string::npos ? "compressed row" : "";
}

}  // namespace

TEST_CASE("real records give their operations, ROWIDs and LogMiner's values, or are refused by name") {
  const std::optional<Path> data = sample_data_folder();
  if (!data) return;
  std::map<std::string, int> counts;
  for (const Path& path : test::list_folder(*data / "oracle" / "records", ".json")) {
    const std::string name = path.filename();
    INFO(name);
    const RealCase real(path);
    const nlohmann::json expected = real.json.value("expected", nlohmann::json::array());
    const std::string refusal = refusal_due_in(name);
    size_t index = 0;
    real.commit([&](const oracle::RowChange& change) {
      const size_t place = index++;
      INFO(change.refusal);
      CHECK(change.head.refused == !refusal.empty());
      CHECK(change.refusal.find(refusal) != std::string::npos);
      if (change.head.refused || place >= expected.size()) return;
      const nlohmann::json& wanted = expected[place];
      CHECK(spell_change(change)[0] == wanted.at("op").get<std::string>()[0]);
      if (wanted.contains("rowid")) CHECK(change.head.row.text() == wanted.at("rowid").get<std::string>());
      if (wanted.contains("logminer_sql")) check_against_logminer(change, wanted.at("logminer_sql"));
      ++counts["changes"];
      counts["with LogMiner's values"] += wanted.contains("logminer_sql") ? 1 : 0;
    });
    if (refusal.empty()) CHECK(index == expected.size());
    if (!refusal.empty()) CHECK(index > 0);
    ++counts[!refusal.empty() ? "refused" : real.names.contains("LOB marker") ? "LOB markers" : "read"];
  }
  CHECK(counts["read"] == 28);
  CHECK(counts["refused"] == 7);
  CHECK(counts["LOB markers"] == 3);
  CHECK(counts["changes"] == 40);
  CHECK(counts["with LogMiner's values"] == 18);
}

TEST_CASE("every row change in the real logs is understood, also Oracle's own") {
  const std::optional<Path> data = sample_data_folder();
  if (!data) return;
  const TempFolder folder;
  oracle::Assembler assembler(folder.path());
  assembler.reset({.objects = {4, 14, 19, 22, 81, 273, 72726}, .authors = true});
  std::map<char, int> counts;
  for (const Path& path : test::list_folder(*data / "oracle" / "free23-insert", ".dbf")) {
    for (const std::string& change : changes_in_log(test::read_file(path), assembler)) {
      INFO(change);
      CHECK(change[0] != '!');
      ++counts[change[0]];
    }
  }
  CHECK(counts['I'] >= 3);
  CHECK(counts['U'] == 6);
  CHECK(counts['D'] >= 2);
  CHECK(assembler.oldest({}) == oracle::Place{});
}

}  // namespace adit::test
