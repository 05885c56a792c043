#pragma once

#include <functional>
#include <optional>

#include "ddlgen/etl/row_shape.hpp"
#include "ddlgen/etl/script.hpp"

namespace adit::etl {

/// Which of a stage table's rows a statement reads, and what must hold for its answer to be right.
struct Window {
  /// If set, `c` is its row of `adit_consumers` in the SQL below; `p` and `r` are those of `adit_position`
  /// and `adit_revisions`.
  std::optional<std::string> consumer;
  std::string low = "c.low_scn";
  std::string high = "c.high_scn";
  /// The answer depends on whole rows, and so on the stage table's revision.
  bool needs_rows = true;
  /// Even an added column makes the SQL wrong.
  bool needs_every_column = false;
  /// Conditions, each with the `cause; cure` that it means.
  std::vector<std::pair<std::string, std::string>> problems;
};

/// Builds the pieces that the queries and the kept tables' scripts share.
class Parts {
 public:
  explicit Parts(const Stage& stage);

  /// Throws if the table's rules leave out something that `what` needs.
  void require_rows(const std::string& what) const;

  /// schemas/etl/NAME.DIALECT.sql, or failing that NAME.sql.
  std::string_view pattern_named(const std::string& name) const;
  /// That pattern with the stage table's own blanks and those given.
  std::string fill(const std::string& pattern_name, const Blanks& blanks = {}) const;
  std::string fill_pattern(std::string_view text, Blanks blanks) const;

  /// Defines `adit_window`, which fails if there is a problem.
  std::string window(const Window& window) const;
  std::string check(const Window& window) const;
  /// Lets the window begin at a truncation if the rows from its `low` on have been purged.
  void skip_purged(Window& window, const std::string& allowed, const std::string& otherwise) const;

  /// Each defines its result from `adit_window`: `adit_images` and `adit_net`.
  std::string images() const;
  std::string net() const;

  /// The columns, each spelled by `spell` or by default as its name, with `separator` between them.
  std::string list(const std::vector<RowColumn>& columns, const std::string& prefix = "") const;
  static std::string list(const std::vector<RowColumn>& columns, const std::string& separator,
                          const std::function<std::string(const RowColumn&)>& spell);
  /// Terms that are equal only for exactly the same values, whether or not the types have an equality.
  std::string exact(const std::vector<RowColumn>& columns, const std::string& prefix = "") const;
  /// Terms by which to put the rows of one key together.
  std::string identity() const;
  std::string same(const std::string& a, const std::string& b) const;
  /// A column's value as text.
  std::string shown(const std::string& column, const Type& type) const;
  std::string text_literal(const std::string& text) const;
  std::string backfill_literal(const RowColumn& column) const;

  std::string quoted(const std::string& name) const { return dialect.sql_name(name); }
  /// With its schema, so that it does not depend on who runs the SQL.
  std::string qualified(TableName name) const;
  /// How the table is typed in a command.
  std::string table() const { return stage.layout.prepared_as.text(); }

  const Stage& stage;
  const Dialect& dialect;
  const RowShape shape;

 private:
  std::string joined(const std::vector<std::string>& terms) const;
  /// The phrase `NAME TYPE` if there is one, otherwise `NAME`.
  std::string typed_phrase(const std::string& name, const std::string& column, const Type& type) const;
  std::string checks(const Window& window) const;
  std::string image_value(const RowColumn& column, const std::string& stage_column) const;
};

}  // namespace adit::etl
