// Writes a corpus folder and a dictionary for each fuzz target into the folder that its argument names. They
// come from Adit's own encoders and tables, so they keep up with the formats.
#include <fmt/core.h>

#include <fstream>
#include <set>

#include "console/commands.hpp"
#include "tests/change/samples.hpp"
#include "tests/mine/binlog_samples.hpp"
#include "tests/mine/wal_samples.hpp"
#include "tests/support/synthetic_redo.hpp"
#include "trail/record.hpp"

namespace adit {
namespace {

using Inputs = std::vector<std::string>;

/// The dictionary has every run of letters in the seeds and in `vocabulary`.
void write_corpus(const Path& folder, const Inputs& seeds, std::string vocabulary = "") {
  std::filesystem::create_directories(folder);
  for (size_t index = 0; index < seeds.size(); ++index) {
    std::ofstream(folder / fmt::format("seed-{}", index), std::ios::binary) << seeds[index];
    vocabulary.append(" ").append(seeds[index]);
  }
  std::set<std::string> words;
  std::string word;
  for (const char letter : vocabulary + " ") {
    if (std::isalpha(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      word += letter;
    } else if (!word.empty()) {
      words.insert(std::exchange(word, "").substr(0, 60));
    }
  }
  std::ofstream dictionary(folder.string() + ".dict");
  for (const std::string& entry : words) dictionary << '"' << entry << "\"\n";
}

/// Whole records of every kind, with an insert and an update for each form of value.
Inputs sample_records() {
  using namespace trail;
  Inputs records;
  put_definition(records.emplace_back(), test::sample_table({"a", "b"}));
  put_begin(records.emplace_back(), {2, 3, "4", "origin"});
  put_event(records.emplace_back(), {TableId{1}, false, "column added"});
  put_load(records.emplace_back(), {{2}, TableId{1}, 1, true});
  put_position(records.emplace_back(), Tag::Commit, {1, 2, "detail"});
  put_position(records.emplace_back(), Tag::Checkpoint, {1, 2, ""});
  for (size_t code = 0; code < form_count; ++code) {
    const auto form = static_cast<Form>(code);
    const std::string bytes(size_of(form) == variable_size ? 8 : size_of(form), '\0');
    const std::vector<Cell> row = {{form, bytes}};
    put_change(records.emplace_back(), {TableId{1}, Operation::Insert, 1, 1, {}, row}, {});
    put_change(records.emplace_back(), {TableId{1}, Operation::Update, 1, 1, row, row}, {});
  }
  return records;
}

void write_trail_seeds(const Path& folder) {
  Inputs bodies;
  Inputs blocks;
  const Inputs records = sample_records();
  for (const std::string& record : records) {
    Cursor cursor(record);
    bodies.push_back(record.substr(0, 1).append(trail::get_record(cursor).body));
    for (const char within : {'\0', '\1'}) blocks.push_back(within + record);
  }
  blocks.push_back('\0' + records[1] + records[6] + records[2] + records[4] + records[5]);
  write_corpus(folder / "record", bodies);
  write_corpus(folder / "trail", blocks);
}

Inputs sample_messages() {
  Inputs messages;
  for (const char* hex : {
           "42 0000000000000010 0000000000000020 00000003",
           "43 00 0000000000000010 0000000000000018 0000000000000020",
           "4f 0000000000000010 6f00",
           "52 00004000 7300 7400 66 0002 01 6100 00000017 ffffffff 00 6200 00000019 ffffffff",
           "49 00004000 4e 0002 74 00000001 31 6e",
           "55 00004000 4f 0002 62 00000004 00000001 6e 4e 0002 74 00000001 32 75",
           "44 00004000 4b 0001 74 00000001 31",
           "54 00000002 00 00004000 00004001",
           "4d 01 0000000000000010 6164697400 00000002 7b7d",
           "59 00004002 7300 7400",
       })
    messages.push_back(test::from_hex(hex));
  return messages;
}

void write_command_seeds(const Path& folder) {
  Inputs lines = {
      "set APPLY2.APPLY_DATABASE = 'postgresql://u:p@h/d?password=${P}'; # note",
      "SET TRAIL_FILE_SIZE=64MB",
      R"(PREPARE OFFLINE TABLE "a ""b".t RENAME TO s2.t2 LOAD NODDL)",
      "UNPREPARE SCHEMA s",
      "CDCAUDIT TABLE s.t UPDATE OLD",
      "CDCAUDIT SCHEMA s OPCOL 'it''s'",
      "EXCLUDE COLUMN s.t.c",
      "INCLUDE TABLE s.t",
      "FILTER TABLE s.t ALL a IN (1, -2.5e3, 'x') AND NOT (b LIKE 'a%' OR \"c\" IS NOT NULL)",
      "FILTER TABLE t UPDATE OLD.a <> NEW.a AND NEW.b BETWEEN 1 AND 2",
      "DDL CREATE FILE 'a b.sql' ALL FOR SQLITE",
      "RESOLVE CONFLICT 1 AS RETRY ON APPLY2",
  };
  std::string vocabulary;
  for (const Command& command : all_commands()) lines.push_back(command.syntax());
  for (const Setting& setting : all_settings()) vocabulary.append(setting.name).append(" ");
  for (const std::string& keyword : audit_keywords()) vocabulary.append(keyword).append(" ");
  write_corpus(folder / "command", lines, vocabulary);
}

void write_redo_seeds(const Path& folder) {
  namespace synthetic = test::synthetic;
  Inputs inputs = {"D" + synthetic::dictionary(9, {{1, "T", {{"ID", 2}, {"NAME"}, {"AT", 231}}, 0, {2}}})};
  for (char encoding = 2; encoding <= 14; ++encoding)
    inputs.push_back(std::string{'V', encoding, 1} + test::from_hex("786401010101011dcd6500111e"));
  for (const bool big_endian : {false, true}) {
    synthetic::Logs logs({big_endian});
    for (const int code : {2, 3, 5, 6, 11, 12, 16}) {
      const int transaction = logs.begin("ANN");
      if (code == 11 || code == 12) {
        logs.change_many(transaction, 1, {{"a"}, {"", "b"}}, code == 11);
      } else {
        logs.add(transaction,
                 {1, code, 1, {{1, "ab"}}, {{1, "cd"}}, {{2, "e"}}, 0x29, 0x08, big_endian ? 4U : 0U});
        logs.add(transaction, {1, 5, 1, {{1, "f"}}, {{1, "g"}}, {}, 0x06, 0x04, 0, big_endian});
      }
      logs.insert(transaction, 1, {"undone"});
      logs.take_back(transaction, 1);
      logs.commit(transaction);
      if (code == 2) logs.ddl(15, 1, "T", "ALTER TABLE t RENAME COLUMN a TO b");
      inputs.push_back("L" + logs.end_log());
    }
  }
  write_corpus(folder / "redo", inputs);
}

void write_conf_seeds(const Path& folder) {
  write_corpus(
      folder / "cyfile_conf",
      {"DSN = shop # note\r\nGROUP_NAME = g { CAPTURE_TABLE = ( s.t, \"a b\".u NODDL ) }",
       "DSN='a''b'; GROUP_NAME=g{CAPTURE_TABLE=t DATA_FILE_SIZE=30MB PROTOCOL=tcp USER_PW=“x”}"},
      "HOST_IP HOST_PORT USER_ID USER_ENCRYPT_PW DATA_FILE_PATH DATA_FILE_PREFIX UPDATE_BEFORE_VALUE "
      "TRANS_SORT_AREA_SIZE TRANS_FILE_PATH READ_LOG_BLOCK_COUNT LOG_CAPTURE_INTERVAL_");
}

}  // namespace
}  // namespace adit

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): the runtime reports it
  if (count != 2) return 2;
  const adit::Path folder = arguments[1];
  adit::write_trail_seeds(folder);
  adit::write_corpus(folder / "pgoutput", adit::sample_messages());
  adit::write_corpus(folder / "wal", adit::test::physical::wal_samples());
  adit::write_corpus(folder / "binlog", adit::test::binlog_samples());
  adit::write_command_seeds(folder);
  adit::write_conf_seeds(folder);
  adit::write_redo_seeds(folder);
}
