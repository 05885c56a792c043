#pragma once

#include <string>
#include <vector>

#include "mine/postgresql/wal/player.hpp"
#include "mine/postgresql/wal/validity.hpp"
#include "tests/mine/wal_writer.hpp"

/// Runs the whole pure decoder of the physical log, for tests and the fuzzer.
namespace adit::test::physical {

/// The fields as text, joined by `|`, with `NULL`, and `?` for one that is unchanged.
inline std::string spell_fields(const wal::Layout& layout, std::span<const pgoutput::Field> fields) {
  using State = pgoutput::Field::State;
  std::string text;
  size_t index = 0;
  for (const wal::Layout::Attribute& attribute : layout.attributes) {
    if (!attribute.sent) continue;
    if (index == fields.size()) throw std::logic_error("a row has too few fields");
    if (index > 0) text += '|';
    const auto& [state, bytes] = fields[index++];
    const Form form = state == State::Binary ? attribute.storage->form : Form::Text;
    if (size_of(form) != variable_size && size_of(form) != std::ssize(bytes))
      throw std::logic_error("a field has not the size of its form");
    append_text(text, {form, state == State::Null ? "NULL" : state == State::Unchanged ? "?" : bytes});
  }
  if (index != fields.size()) throw std::logic_error("a row has too many fields");
  return text;
}

/// Takes records as the engine does, for the tables of `sample_descriptors`.
class Replay {
 public:
  /// With `settled` at 11, the descriptors hold only once that transaction has committed.
  explicit Replay(const Path& spill_folder, Xid settled = 20)
      : assembler(spill_folder), validity_(descriptors_, settled) {}
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  void take(const Draft& draft) { take(draft.record()); }

  void take(const wal::Record& record) {
    validity_.see(record);
    assembler.take(record, descriptors_);
    if (const std::optional<wal::Running> running = wal::read_running(record)) {
      validity_.see(*running);
      assembler.forget_before(running->oldest);
    }
    if (record.manager != Manager::Transaction || !wal::read_outcome(record, small_format(), outcome_))
      return;
    if (outcome_.committed) take_commit();
    assembler.forget(outcome_);
  }

  wal::Assembler assembler;
  /// One for each message, and for each commit that would be left to the logical engine.
  std::vector<std::string> lines;

 private:
  void take_commit() {
    wal::Pending* pending = assembler.find(outcome_);
    const wal::Touched touched(outcome_, descriptors_, small_format());
    const bool decodable = validity_.covers(outcome_.xid) && !touched.general && touched.relations.empty() &&
                           (pending == nullptr || !pending->unreadable) &&
                           (outcome_.origin == 0 || descriptors_.origins.contains(outcome_.origin));
    validity_.see(outcome_);
    if (!decodable) lines.push_back("leave " + std::to_string(outcome_.xid));
    if (!decodable || pending == nullptr) return;
    player_.begin(outcome_, *pending);
    while (player_.play()) continue;
  }

  std::string spell(const pgoutput::Message& message) const {
    if (const auto* begin = std::get_if<pgoutput::Begin>(&message))
      return "begin " + std::to_string(begin->xid);
    if (const auto* origin = std::get_if<pgoutput::Origin>(&message))
      return "from " + std::string(origin->name) + " at " + std::to_string(origin->lsn);
    if (const auto* table = std::get_if<pgoutput::Relation>(&message))
      return "table " + std::to_string(table->oid);
    if (const auto* note = std::get_if<pgoutput::Note>(&message))
      return std::string(note->prefix).append(": ").append(note->content);
    if (std::holds_alternative<pgoutput::Commit>(message)) return "commit";
    const auto& row = std::get<pgoutput::Row>(message);
    const wal::Layout& layout = descriptors_.layouts.at(row.relation);
    return (has_old_row(row.operation) ? "-" + spell_fields(layout, row.old_fields) : "") +
           (has_new_row(row.operation) ? "+" + spell_fields(layout, row.new_fields) : "");
  }

  const wal::Descriptors& descriptors_ = sample_descriptors();
  wal::Validity validity_;
  wal::Outcome outcome_;
  wal::Player player_{descriptors_, assembler.spill(),
                      [this](const pgoutput::Message& message, int64_t) { lines.push_back(spell(message)); }};
};

/// The first byte of the input tells what the rest is:
/// - `L`: a log in `small_format` from `log_start`;
/// - `R`: records, each as its xid, info, manager and sized body; they are given pages and checksums;
/// - `T`: a row of `all_types`;
/// - `V`: the number of a sample value's type, with 128 added for an array of that, and a value with its
///   header.
///
/// A log is fed `step` bytes at a time. Returns what has been decoded, as lines of text.
inline std::vector<std::string> decode_wal(std::string_view input, size_t step, const Path& spill_folder) {
  Cursor cursor(input);
  const auto kind = cursor.get<char>();
  wal::TupleReader reader;
  if (kind == 'T') {
    const wal::Layout& layout = sample_descriptors().layouts.at(all_types);
    return {spell_fields(layout, reader.read(layout, cursor.rest(), {}))};
  }
  if (kind == 'V') {
    const auto type = cursor.get<uint8_t>();
    const std::string& name = sample_values()[type % 128 % sample_values().size()].type;
    const wal::Layout layout = layout_of(items, {name + (type >= 128 ? "[]" : "")});
    const std::string row = stored_row({{std::string(cursor.rest())}});
    // A copy without spare room lets AddressSanitizer see a read past the end.
    const std::vector<char> exact(row.begin(), row.end());
    return {spell_fields(layout, reader.read(layout, {exact.data(), exact.size()}, {}))};
  }
  LogWriter writer;
  while (kind == 'R' && !cursor.done()) {
    Draft head{.xid = cursor.get<uint8_t>()};
    head.info = cursor.get<uint8_t>();
    head.manager = static_cast<Manager>(cursor.get<uint8_t>());
    writer.add(head, cursor.sized());
  }
  const std::string_view log = kind == 'R' ? writer.bytes() : cursor.rest();
  wal::Framer framer(small_format(), log_start);
  Replay replay(spill_folder, 11);
  for (size_t at = 0; at < log.size(); at += step) {
    const std::string_view piece = log.substr(at, step);
    const std::vector<char> exact(piece.begin(), piece.end());
    framer.feed({exact.data(), exact.size()});
    while (const wal::Record* record = framer.next()) replay.take(*record);
  }
  return replay.lines;
}

}  // namespace adit::test::physical
