#pragma once

#include <vector>

#include "mine/capture.hpp"
#include "mine/sqlite/install.hpp"

namespace adit::sqlite {

/// Follows changes of the schema, which the journal does not show: it rebuilds triggers, takes in new
/// tables and notices lost triggers. While its triggers exist a table can only gain columns, and lose those
/// that they leave out, so every journal row can be read with the present shape.
class Watcher {
 public:
  Watcher(Capture& capture, Database& database, const Names& names)
      : capture_(capture), database_(database), names_(names), installer_(database, names) {}

  /// False, having done nothing, if the schema is as at the last look. Throws on a gap. If it finds
  /// anything for the trail, it marks the journal, so that there is a transaction to carry that.
  bool look();
  /// At the start of the next transaction: passes on the new shapes.
  void pass_on_shapes();
  /// At its end, `log`: passes on the drops.
  void pass_on_drops(int64_t log);

 private:
  void check(const CapturedTable& entry, const SourceTable* found, const Listing& listing,
             const SchemaText& text, std::vector<TableSchema>& stale);
  void take_in(const std::vector<SourceTable>& newcomers);

  Capture& capture_;
  Database& database_;
  const Names& names_;
  Installer installer_;
  std::string schema_version_;
  std::vector<Table> shapes_;
  std::vector<TableId> doubtful_;
  std::vector<TableId> dropped_;
  std::optional<Error> lost_;
};

}  // namespace adit::sqlite
