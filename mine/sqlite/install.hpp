#pragma once

#include <functional>

#include "mine/sqlite/schema.hpp"

namespace adit::sqlite {

/// Writes a pipeline's journal, triggers and marks. Each call but `write` belongs inside one.
///
/// The journal's last row is never trimmed. So its ids rise without AUTOINCREMENT, and that row shows
/// whether the database is still the one that was mined.
class Installer {
 public:
  Installer(Database& database, const Names& names) : database_(database), names_(names) {}

  /// Runs `work` in one write transaction, trying for `lock_wait` to begin it.
  void write(Milliseconds lock_wait, const std::function<void()>& work);

  bool has_journal();
  /// Makes the journal anew, with ids above `floor`.
  void create_journal(Scn floor);
  /// Adds a row that stands for no change, and returns the position just after it.
  SourcePosition mark();

  void create_triggers(const TableSchema& schema, TableId id);
  /// Those whose names begin with `prefix`.
  void drop_triggers(const std::string& prefix);
  void drop_all();

  bool has_seal();
  /// Has the seal made anew at the end of this write. Triggers that stand after the old one are dropped
  /// first, so that their table stays a gap.
  void renew_seal();

 private:
  void widen(size_t slots);

  Database& database_;
  const Names& names_;
  bool renews_seal_ = false;
};

/// A journal row's time as a TimestampTz. It is also what tells that row from another with the same id.
int64_t timestamp_of(double julian_day);

}  // namespace adit::sqlite
