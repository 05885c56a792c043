#include "console/trail_dump.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/wait.hpp"
#include "change/calendar.hpp"
#include "ddlgen/stage_row.hpp"
#include "trail/block.hpp"
#include "trail/record.hpp"

namespace adit {
namespace {

/// On one line, and with nothing that a terminal would act on.
std::string without_controls(std::string_view text) {
  std::string line;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1 =
        byte == 0xc2 && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    if (byte < ' ' || byte == 0x7f || is_c1) {
      line += fmt::format("\\u{:04x}", is_c1 ? static_cast<unsigned char>(text[++at]) : byte);
    } else {
      line += text[at];
    }
  }
  return line;
}

std::string dumped_text(Cell cell) {
  std::string text;
  append_text(text, cell.form == Form::RawText ? Cell{Form::Bytes, cell.bytes} : cell);
  return text;
}

std::string dumped_literal(Cell cell) {
  if (!cell.has_value()) return cell.form == Form::Null ? "NULL" : "(not sent)";
  return cell.form <= Form::Float64 || cell.form == Form::Decimal ? dumped_text(cell)
                                                                  : enquote(dumped_text(cell), '\'');
}

class TrailDump {
 public:
  TrailDump(const trail::FileHeader& header, DumpRange range, Report& report, bool as_data)
      : range_(range), report_(report), as_data_(as_data), transaction_{header.previous_scn} {}

  /// False if the limit leaves it out.
  bool take(const trail::Record& record) {
    using trail::Tag;
    switch (record.tag) {
      case Tag::Definition: define(trail::get_definition(record.body)); break;
      case Tag::Begin: begin("begin", trail::get_begin(record.body), "", Json::object()); break;
      case Tag::Change: change(trail::get_change(record.body, transaction_, cells_)); break;
      case Tag::Event: event(trail::get_event(record.body)); break;
      case Tag::Author: author(trail::get_author(record.body)); break;
      case Tag::Commit: position("commit", trail::get_position(record.body)); break;
      case Tag::Checkpoint: position("checkpoint", trail::get_position(record.body)); break;
      case Tag::Load: load(trail::get_load(record.body)); break;
      case Tag::EndOfLoad: show("end", "of the load", Json::object()); break;
      case Tag::Cancel: show("cancel", "of the load", Json::object()); break;
    }
    return range_.limit >= 0;
  }

 private:
  void show(const std::string& kind, const std::string& text, Json data) {
    if (transaction_.commit_scn < range_.from || range_.limit-- <= 0) return;
    if (!as_data_) return report_.print(fmt::format("{:<10} {}\n", upper(kind), without_controls(text)));
    data["record"] = kind;
    report_.row("records", std::move(data), "");
  }

  const Table& table_with(TableId id) const {
    const auto found = tables_.find(id);
    if (found == tables_.end()) throw_malformed("a record names a table that has no definition");
    return found->second;
  }

  static Json about(const Table& table) {
    return {{"schema", table.name.schema}, {"table", table.name.table}};
  }

  void define(Table table) {
    std::vector<std::string> columns;
    Json data = about(table);
    for (const Column& column : table.columns) {
      columns.push_back(
          fmt::format("{}{}{}", column.name, column.key ? " KEY" : "", column.excluded ? " EXCLUDED" : ""));
      data["columns"].push_back({{"name", column.name}, {"key", column.key}, {"excluded", column.excluded}});
    }
    show("table", fmt::format("{} ({})", table.name.text(), join(columns, ", ")), std::move(data));
    tables_[table.id] = std::move(table);
  }

  void begin(const char* kind, Transaction transaction, const std::string& rest, Json data) {
    transaction_ = std::move(transaction);
    sequence_ = 0;
    std::string time;
    append_timestamp(time, transaction_.commit_time, "+00");
    data.update({{"commit_scn", transaction_.commit_scn},
                 {"commit_time", time},
                 {"transaction_id", transaction_.id},
                 {"origin", transaction_.origin}});
    show(kind,
         fmt::format("SCN {} at {}{}{}{}", transaction_.commit_scn, time,
                     transaction_.id.empty() ? "" : ", transaction " + transaction_.id,
                     transaction_.origin.empty() ? "" : ", origin " + transaction_.origin, rest),
         std::move(data));
  }

  void load(const trail::Load& load) {
    const Table& table = table_with(load.table);
    Json data = about(table);
    data.update({{"file", fmt::format("load{:08x}", load.stream)}, {"truncates", load.truncates}});
    begin("load", load.transaction,
          fmt::format(": {}{}, in load{:08x}", table.name.text(),
                      load.truncates ? ", after a truncation" : "", load.stream),
          std::move(data));
  }

  void change(const Change& change) {
    static const std::map<Operation, std::string> kinds = {{Operation::Insert, "insert"},
                                                           {Operation::Update, "update"},
                                                           {Operation::Delete, "delete"},
                                                           {Operation::Load, "row"},
                                                           {Operation::Truncate, "truncate"}};
    ++sequence_;
    if (transaction_.commit_scn < range_.from) return;
    const Table& table = table_with(change.table);
    const size_t width = std::max(change.old_row.size(), change.new_row.size());
    if (width != 0 && width != table.columns.size())
      throw_malformed("a change does not match its table's definition");
    Json data = as_data_ ? about(table) : Json();
    std::string text = table.name.text();
    for (size_t index = 0; index < width; ++index) {
      const Column& column = table.columns[index];
      if (column.excluded) continue;
      std::vector<std::string> values;
      for (const auto& [image, row] : {std::pair{"old", change.old_row}, {"new", change.new_row}}) {
        if (row.empty()) continue;
        if (as_data_ && row[index].form != Form::NotSent)
          data[image][column.name] = row[index].has_value() ? Json(dumped_text(row[index])) : Json();
        if (values.empty() || row[index] != change.old_row[index])
          values.push_back(dumped_literal(row[index]));
      }
      text += fmt::format(" {}={}", column.name, join(values, "->"));
    }
    if (as_data_) data.update({{"commit_scn", transaction_.commit_scn}, {"number", sequence_}});
    show(kinds.at(change.operation), text, std::move(data));
  }

  void event(const TableEvent& event) {
    const Table& table = table_with(event.table);
    Json data = about(table);
    data.update({{"description", event.description}, {"needs_reload", event.needs_reload}});
    show("event",
         fmt::format("{}: {}{}", table.name.text(), event.description,
                     event.needs_reload ? "; needs RELOAD" : ""),
         std::move(data));
  }

  void author(const Author& author) {
    std::vector<std::string> parts;
    Json data = Json::object();
    size_t index = 0;
    for (const MetadataColumn& column : metadata_columns) {
      if (author.empty() || !is_audit(column.metadata)) continue;
      const Cell cell{tables_.empty() ? column.form : metadata_form(column, tables_.begin()->second),
                      author[index++]};
      if (cell.bytes.empty()) continue;
      parts.push_back(fmt::format("{}={}", column.keyword, dumped_literal(cell)));
      data[lower(column.keyword)] = dumped_text(cell);
    }
    show("author", parts.empty() ? "unknown" : join(parts, " "), std::move(data));
  }

  void position(const char* kind, const SourcePosition& position) {
    show(kind, fmt::format("source position {}, epoch {}", position.log, position.epoch),
         {{"source_position", position.log}, {"epoch", position.epoch}});
  }

  DumpRange range_;
  Report& report_;
  bool as_data_;
  std::map<TableId, Table> tables_;
  Transaction transaction_;
  int64_t sequence_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace

void dump_trail_file(const Path& path, DumpRange range, Report& report, bool as_data) {
  const std::optional<File> opened = File::open_if_present(path);
  std::string start;
  if (opened) opened->read_at(0, trail::file_header_size, start);
  if (!start.starts_with("ADITFCD"))
    throw Error(Fault::File, path.string() + " is no trail file, or is not there yet",
                "LIST TRAIL lists the files");
  const trail::FileHeader header = trail::decode_header(start, path.string());
  report.put("file", {{"path", path.string()},
                      {"pipeline", header.pipeline},
                      {"number", header.number},
                      {"after_scn", header.previous_scn},
                      {"restart", header.restart}});
  report.put("records", Json::array());
  report.put("more", false);
  report.print(fmt::format("{:<10} {:08x} of pipeline {}, from SCN {}{}\n", "FILE", header.number,
                           without_controls(header.pipeline), header.previous_scn,
                           header.restart ? "; the trail begins again here" : ""));

  trail::BlockFile file(path, header.pipeline, header.number);
  TrailDump dump(header, range, report, as_data);
  const uint64_t size = file.size();
  for (uint64_t offset = trail::file_header_size; offset < size; offset += file.block_size()) {
    pause_or_give_up({});
    if (!file.read(offset, file.size())) {
      throw Error(Fault::Damaged,
                  fmt::format("{} has no whole and sound block at offset {}", path.string(), offset),
                  "that is no harm at the end of a file that is being written or copied");
    }
    try {
      for (Cursor cursor(file.records()); !cursor.done();) {
        if (!dump.take(trail::get_record(cursor))) return report.put("more", true);
      }
    } catch (const Error& error) {
      throw error.fault() == Fault::Damaged ? file.locate(error, offset) : error;
    }
  }
}

}  // namespace adit
