#include "apply/mirror/reshaping.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/mirror/phrases.hpp"
#include "ddlgen/statements.hpp"
#include "ddlgen/widening.hpp"

namespace adit::mirror {
namespace {

std::string listed_names(std::vector<std::string> names, const Dialect& dialect) {
  for (std::string& name : names) name = dialect.sql_name(name);
  return join(names, ", ");
}

/// Whether the dialect's widening leads from one to just the other.
bool widens_to(const Type& from, const Type& to, const Dialect& dialect) {
  const std::optional<Type> both = widened(from, to, dialect);
  return both && dialect.type_name(*both) == dialect.type_name(to);
}

}  // namespace

Reshaping::Reshaping(const Table& table, const Layout* before, Layout wanted, const Traits& traits,
                     bool made_by_apply, const Dialect& dialect)
    : table_(table),
      before_(before),
      traits_(traits),
      made_by_apply_(made_by_apply),
      dialect_(dialect),
      layout_(std::move(wanted)) {
  std::vector<StageColumn> rest = std::exchange(layout_.columns, {});
  for (StageColumn was : before == nullptr ? std::vector<StageColumn>() : before->columns) {
    // Column ids mean nothing across a table that was prepared or made again.
    const auto source = std::ranges::find_if(table.columns, [&](const Column& column) {
      return before->table == table.id ? column.id == was.source_id : column.name == was.source_name;
    });
    if (source == table.columns.end()) {
      dropped_.push_back(was.name);
      continue;
    }
    earlier_.push_back(was);
    const auto now = std::ranges::find(rest, source->id, &StageColumn::source_id);
    if (now == rest.end()) {
      was.source_id = source->id;
      was.live = false;
      layout_.columns.push_back(was);
      continue;
    }
    if (now->source_name == was.source_name) now->name = was.name;
    now->backfill = was.backfill;
    // After a load, or when it is prepared again, a table may have forgotten how values have widened a
    // column.
    if ((table.engine == "sqlite" || was.type.kind == Kind::Any) && widens_to(now->type, was.type, dialect))
      now->type = was.type;
    layout_.columns.push_back(*now);
    rest.erase(now);
  }
  for (StageColumn& column : rest) {
    if (const Column& source = *table.column(column.source_id); source.backfill && before != nullptr) {
      column.backfill = {
          source.backfill_form == Form::Null ? form_of(source.type.kind) : source.backfill_form,
          *source.backfill};
    }
    layout_.columns.push_back(column);
    if (before != nullptr) added_.push_back(column.source_id);
  }
  if (before != nullptr) layout_.key_had_null |= before->key_had_null;
  name_new_columns();
}

/// The target may have one under the source's name or under the folded one. An exact match chooses first.
void Reshaping::name_new_columns() {
  Traits::Names taken;
  for (const StageColumn& column : earlier_) taken.insert(traits_.find(column.name));
  for (const std::string& name : dropped_) taken.insert(traits_.find(name));
  std::vector<bool> named(layout_.columns.size());
  for (const bool exactly : {true, false}) {
    for (size_t index = earlier_.size(); index < named.size(); ++index) {
      StageColumn& column = layout_.columns[index];
      std::string found = traits_.find(column.source_name, taken);
      if (!exactly && found.empty()) found = traits_.find(column.name, taken);
      if (named[index] || found.empty() || (exactly && found != column.source_name)) continue;
      named[index] = true;
      column.name = *taken.insert(found).first;
    }
  }
}

bool Reshaping::key_changes() const {
  // A key that only Adit can no longer use is still good for a table of the user's.
  const auto counts = [&](const Layout& layout, const StageColumn& column) {
    return column.key && (!made_by_apply_ || (column.live && !key_of(layout).empty()));
  };
  bool differs = std::ranges::any_of(before_->columns, [&](const StageColumn& column) {
    return counts(*before_, column) && std::ranges::count(dropped_, column.name) > 0;
  });
  Traits::Names wanted;
  for (size_t index = 0; index < layout_.columns.size(); ++index) {
    const bool is_old = index < earlier_.size();
    const bool in_key = counts(layout_, layout_.columns[index]);
    differs = differs || in_key != (is_old && counts(*before_, earlier_[index]));
    if (in_key) wanted.insert(traits_.find(is_old ? earlier_[index].name : layout_.columns[index].name));
  }
  return differs && wanted != traits_.primary_key();
}

bool Reshaping::needs_new_type(size_t index) const {
  const StageColumn& column = layout_.columns[index];
  const std::string was = dialect_.type_name(earlier_[index].type);
  const std::string wanted = dialect_.type_name(column.type);
  const std::string name = traits_.find(earlier_[index].name);
  if (!column.live || was == wanted || name.empty()) return false;
  const std::string& actual = traits_.columns.at(name);
  if (actual == was && (made_by_apply_ || !dialect_.has_storage_classes)) return true;
  return !suits(actual, column.type, dialect_) &&
         !(traits_.has("own_type", name) && form_of(column.type.kind) == Form::Text);
}

void Reshaping::add_key_drop(std::vector<std::string>& statements) const {
  const Phrases& phrases = Phrases::of(dialect_);
  const std::string table = dialect_.sql_name(layout_.name);
  if (const Traits::Names key = traits_.primary_key(); key_changes() && !key.empty()) {
    statements.push_back(phrases(
        "drop_key", {{"table", table}, {"name", dialect_.sql_name(traits_.detail("key", *key.begin()))}}));
    for (const std::string& name : made_by_apply_ ? key : Traits::Names()) {
      statements.push_back(phrases(
          "allow_null",
          {{"table", table}, {"column", dialect_.sql_name(name)}, {"type", traits_.columns.at(name)}}));
    }
  }
}

void Reshaping::add_drops(std::vector<std::string>& statements) const {
  const std::string table = dialect_.sql_name(layout_.name);
  for (const std::string& name : dropped_) {
    if (!traits_.find(name).empty())
      statements.push_back(fmt::format("ALTER TABLE {} DROP COLUMN {}", table, dialect_.sql_name(name)));
  }
}

std::vector<std::string> Reshaping::statements(Target& target) const {
  std::vector<std::string> statements;
  if (before_ == nullptr || *before_ == layout_) return statements;
  const Phrases& phrases = Phrases::of(dialect_);
  const std::string table = dialect_.sql_name(layout_.name);
  // What the statements for stage tables are to start from.
  Layout was{.name = layout_.name, .columns = earlier_};
  std::vector<std::string> retypings;
  Traits::Names present;
  for (size_t index = 0; index < layout_.columns.size(); ++index) {
    const StageColumn& column = layout_.columns[index];
    if (index >= earlier_.size()) {
      const auto is_it = [&](const std::string& name) { return traits_.find(name) == column.name; };
      if (traits_.columns.contains(column.name) && std::ranges::none_of(dropped_, is_it) &&
          std::ranges::none_of(earlier_, is_it, &StageColumn::name))
        present.insert(column.name);
      continue;
    }
    // One that is gone under both names is not made anew, without its values.
    present.insert(traits_.find(earlier_[index].name).empty() ? column.name : earlier_[index].name);
    const bool changes = needs_new_type(index);
    if (changes && !phrases.has("retype")) return rebuilding(target);
    if (changes && !dialect_.widen_to_text.empty() && widens_to(earlier_[index].type, column.type, dialect_))
      continue;
    was.columns[index].type = column.type;
    if (!changes) continue;
    retypings.push_back(phrases("retype", {{"table", table},
                                           {"column", dialect_.sql_name(column.name)},
                                           {"type", dialect_.type_name(column.type)}}));
  }
  if (key_changes() && !phrases.has("add_key")) return rebuilding(target);
  add_key_drop(statements);
  // Most targets allow no table without a column.
  const bool drops_last = earlier_.empty() && std::ranges::none_of(dropped_, [&](const std::string& name) {
                            return std::ranges::any_of(layout_.columns, [&](const StageColumn& column) {
                              return same_ignoring_case(column.name, name);
                            });
                          });
  if (!drops_last) add_drops(statements);
  for (const auto& more : {alter_statements(was, layout_, dialect_, present), retypings})
    statements.insert(statements.end(), more.begin(), more.end());
  if (drops_last) add_drops(statements);
  if (key_changes() && !key_of(layout_).empty())
    statements.push_back(
        phrases("add_key", {{"table", table}, {"columns", listed_names(key_of(layout_), dialect_)}}));
  return statements;
}

std::vector<std::string> Reshaping::rebuilding(Target& target) const {
  const std::string table = dialect_.sql_name(layout_.name);
  if (!made_by_apply_ || traits_.columns.size() != before_->columns.size()) {
    throw Error(
        Fault::Statement,
        fmt::format("the key or a type of {} has changed, and {} could follow only by making {} anew, "
                    "without what you have given it",
                    table_.name.text(), dialect_.title, table),
        "");
  }
  std::vector<std::string> from;
  std::vector<std::string> to;
  for (size_t index = 0; index < earlier_.size(); ++index) {
    from.push_back(earlier_[index].name);
    to.push_back(layout_.columns[index].name);
  }
  if (to.empty()) to.push_back(layout_.columns.front().name);
  Layout whole = layout_;
  for (StageColumn& column : whole.columns) column.live = true;
  std::vector<std::string> statements = {
      fmt::format("CREATE TEMPORARY TABLE adit_rebuilt AS SELECT * FROM {}", table),
      fmt::format("DROP TABLE {}", table), create_statement(whole, dialect_),
      fmt::format("INSERT INTO {} ({}) SELECT {} FROM adit_rebuilt", table, listed_names(to, dialect_),
                  from.empty() ? "NULL" : listed_names(from, dialect_)),
      "DROP TABLE adit_rebuilt"};
  target.run(Phrases::of(dialect_)("dependents", {{"table_text", enquote(layout_.name.table, '\'')}}),
             {.row = [&](std::span<const Cell> row) { statements.emplace_back(row[0].bytes); }});
  return statements;
}

}  // namespace adit::mirror
