#include "console/redo_dump.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "change/calendar.hpp"
#include "mine/oracle/log_file.hpp"
#include "mine/oracle/redo/ddl.hpp"
#include "mine/oracle/redo/piece.hpp"

namespace adit {
namespace {

/// What a vector says of its transaction and table. It has no value of a row.
std::string gist_of_vector(const oracle::Vector& vector) {
  namespace opcode = oracle::opcode;
  const bool big_endian = vector.header.big_endian;
  if (vector.is_encrypted()) return "encrypted";
  if (vector.opcode() == opcode::begin) return oracle::Xid::of(vector).text(big_endian);
  if (vector.opcode() == opcode::end)
    return oracle::Xid::of(vector).text(big_endian) +
           ((vector.field(1).u8(16) & 0x04) != 0 ? " rolled back" : " committed");
  if (vector.opcode() == opcode::undo) {
    return fmt::format("{} object {}", oracle::Xid::at(vector.field(1), 8).text(big_endian),
                       oracle::UndoHeader{vector.field(2)}.object());
  }
  if (vector.opcode() == opcode::undo_applied || vector.opcode() == opcode::first_undo_applied)
    return fmt::format("object {}", oracle::UndoHeader{vector.field(1)}.object());
  if (const auto ddl = vector.opcode() == opcode::ddl ? oracle::Ddl::of(vector) : std::nullopt)
    return fmt::format("{} command {} object {}", ddl->xid.text(big_endian), ddl->command, ddl->object);
  const bool changes_rows = vector.layer == opcode::row_layer || vector.layer == opcode::direct_load_layer;
  return changes_rows ? fmt::format("segment {}", vector.data_object()) : "";
}

void dump_redo_record(const oracle::Record& record, std::span<const oracle::Vector> vectors, bool with_bytes,
                      Report& report) {
  std::string time;
  append_timestamp(time, oracle::wall_clock(record.time), "");
  Json parts = Json::array();
  std::vector<std::string> words;
  std::string bytes;
  for (const oracle::Vector& vector : vectors) {
    const std::string code = fmt::format("{}.{}", vector.layer, vector.code);
    const std::string name = oracle::name_of_vector(vector.layer, vector.code);
    const std::string gist = gist_of_vector(vector);
    words.emplace_back(trim(fmt::format("{} {} {}", code, name, gist)));
    parts.push_back({{"opcode", code}, {"name", name}, {"detail", gist}});
    for (size_t number = 1; with_bytes && number <= vector.fields.size(); ++number) {
      std::string hex;
      append_text(hex, {Form::Bytes, vector.text(number)});
      bytes += fmt::format("    {} field {}: {}\n", code, number, hex.substr(2));
      parts.back()["fields"].push_back(hex.substr(2));
    }
  }
  if (report.is_document()) {
    return report.stream("records", {{"address", record.address.text()},
                                     {"scn", record.scn},
                                     {"sub_scn", record.sub_scn},
                                     {"server_time", time},
                                     {"vectors", parts}});
  }
  report.print(fmt::format("{} SCN {}.{} {}  {}\n{}", record.address.text(), record.scn, record.sub_scn, time,
                           join(words, "; "), bytes));
}

}  // namespace

void dump_redo_file(const Path& path, const RedoRange& range, Report& report) {
  std::optional<oracle::LogFile> file = oracle::LogFile::examine(path, false);
  if (!file) throw Error(Fault::File, path.string() + " is not a redo log", "LIST REDO lists the logs");
  if (file->damage) throw Error(*file->damage);
  if (!file->header) throw oracle::redo_damage(path, "it has no header yet");
  const oracle::LogHeader header = *file->header;
  file->online = header.is_current();
  report.put("log", {{"database", header.database_name},
                     {"database_id", header.database},
                     {"resetlogs_id", header.incarnation},
                     {"thread", header.thread},
                     {"sequence", header.sequence},
                     {"first_scn", header.first_scn},
                     {"next_scn", header.is_current() ? Json() : Json(header.next_scn)}});
  report.print(
      fmt::format("Database {} ({}), resetlogs id {}, release {}, thread {}, sequence {}, SCN {} to {}\n",
                  header.database_name, header.database, header.incarnation,
                  header.format.compatibility >> 24, header.thread, header.sequence, header.first_scn,
                  header.is_current() ? "?" : std::to_string(header.next_scn)));

  using Step = oracle::GroupReader::Step;
  oracle::GroupReader reader(*file, oracle::LogHeader::first_block);
  oracle::Group group;
  oracle::VectorReader vectors;
  int64_t left = range.limit;
  Step step = Step::Group;
  while (left > 0 && (step = reader.next(group)) == Step::Group) {
    for (const oracle::Record& record : group.records()) {
      if (record.scn < range.from || left-- <= 0) continue;
      try {
        dump_redo_record(record, vectors.read(record, header.format), range.with_bytes, report);
      } catch (const Error& error) {
        throw oracle::redo_damage(path, fmt::format("record {}: {}", record.address.text(), error.cause()));
      }
    }
  }
  if (left == range.limit) report.put("records", Json::array());
  if (step == Step::Missing && !header.is_current())
    throw oracle::redo_damage(path, fmt::format("it is incomplete from block {} on", reader.place().block));
}

}  // namespace adit
