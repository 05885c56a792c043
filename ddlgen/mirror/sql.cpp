#include "ddlgen/mirror/sql.hpp"

#include <fmt/core.h>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"

namespace adit::mirror {
namespace {

/// Values of these are equal only if they are the same.
bool has_one_spelling(Kind kind) {
  const Form form = form_of(kind);
  return form != Form::Float32 && form != Form::Float64 && form != Form::Decimal && form != Form::Text;
}

std::string work_column_name(Sql::Side side, size_t column) {
  return fmt::format("adit_{}{}", side == Sql::Side::Old ? "old" : "new", column);
}

std::string all_hold(const std::vector<std::string>& conditions) {
  if (conditions.size() <= 32) return conditions.empty() ? "1 = 1" : join(conditions, " AND ");
  // SQLite limits an expression's depth, to which each AND adds.
  const auto middle = conditions.begin() + std::ssize(conditions) / 2;
  return fmt::format("({}) AND ({})", all_hold({conditions.begin(), middle}),
                     all_hold({middle, conditions.end()}));
}

}  // namespace

Sql::Sql(const Shape& shape, const Dialect& dialect)
    : shape_(shape), dialect_(dialect), phrases_(Phrases::of(dialect)) {
  const auto add = [&](std::string name, const Type& type) {
    work_.columns.push_back({.role = StageColumn::Role::New, .name = std::move(name), .type = type});
  };
  add("adit_step", {Kind::Int64});
  add("adit_copies", {Kind::Int64});
  std::vector<std::string> types;
  for (const Side side : {Side::Old, Side::New}) {
    for (size_t column = 0; column < shape.columns.size(); ++column) {
      // Where a row's declared size is limited, two rows side by side need types that are stored apart.
      Type type = shape.columns[column].type;
      const std::string name = dialect.type_name(type);
      const std::string roomy = phrases_("work " + name.substr(0, name.find('(')));
      if (!roomy.empty()) type.native = roomy;
      add(work_column_name(side, column), type);
      types.push_back(dialect.type_name(type) + kind_name(type.kind));
    }
  }
  work_.name.table = fmt::format("adit_work_{:016x}", checksum(join(types, ",")));
  std::vector<std::string> key;
  std::vector<std::string> qualified_key;
  for (size_t column = 0; column < shape.key_size; ++column) {
    key.push_back(dialect.sql_name(shape.columns[column].name));
    qualified_key.push_back(own(column));
  }
  blanks_ = {{"table", dialect.sql_name(shape.name)},
             {"modifier", shape.modifier},
             {"work", dialect.sql_name(work_.name)},
             {"key", join(key, ", ")},
             {"qualified_key", join(qualified_key, ", ")}};
}

std::string Sql::own(size_t column) const {
  return dialect_.sql_name(shape_.name) + "." + dialect_.sql_name(shape_.columns[column].name);
}

std::string Sql::sent(Side side, size_t column) const {
  const std::string value = "adit_row." + work_column_name(side, column);
  const std::string& cast = shape_.columns[column].cast;
  return cast.empty() ? value : fmt::format("CAST({} AS {})", value, cast);
}

std::string Sql::collated(Side side, size_t column) const {
  const std::string& collation = shape_.columns[column].collation;
  if (collation.empty()) return sent(side, column);
  return phrases_("collate", {{"value", sent(side, column)},
                              {"character_set", collation.substr(0, collation.find('_'))},
                              {"collation", collation}});
}

std::string Sql::own_columns() const {
  std::vector<std::string> names(shape_.columns.size());
  for (size_t column = 0; column < names.size(); ++column) names[column] = own(column);
  return join(names, ", ");
}

std::string Sql::statement(const char* phrase, int64_t step, Blanks blanks) const {
  blanks.insert(blanks_.begin(), blanks_.end());
  blanks["rows"].insert(0, fmt::format("adit_row.adit_step = {}", step));
  return phrases_(phrase, blanks);
}

std::string Sql::create_work() const {
  std::vector<std::string> declarations;
  declarations.reserve(work_.columns.size());
  for (const StageColumn& column : work_.columns)
    declarations.push_back(fmt::format("{} {}", column.name, dialect_.type_name(column.type)));
  return statement("create_work", 0, {{"declarations", join(declarations, ", ")}});
}

std::optional<Layout> Sql::direct() const {
  if (shape_.key_size > 0 && !shape_.key_is_checked) return std::nullopt;
  Layout layout{.name = shape_.name};
  for (const Shape::Column& column : shape_.columns) {
    if (column.generated || column.fixed || column.declared != dialect_.type_name(column.type))
      return std::nullopt;
    layout.columns.push_back({.role = StageColumn::Role::New, .name = column.name, .type = column.type});
  }
  return layout;
}

std::string Sql::has_key(Side side) const {
  std::vector<std::string> conditions(shape_.key_size);
  for (size_t column = 0; column < shape_.key_size; ++column)
    conditions[column] = fmt::format("{} = {}", own(column), collated(side, column));
  return all_hold(conditions);
}

std::string Sql::equals(Side side, const ColumnSet& columns) const {
  std::vector<std::string> conditions;
  for (size_t index = 0; index < columns.size(); ++index) {
    const Shape::Column& column = shape_.columns[index];
    const bool plain = has_one_spelling(column.type.kind) && phrases_.has("same_plain");
    if (!columns[index] || column.generated || (plain && index < shape_.key_size)) continue;
    const std::string special = "same " + column.declared;
    conditions.push_back(phrases_(phrases_.has(special) ? special
                                  : plain               ? "same_plain"
                                                        : "same",
                                  {{"a", own(index)}, {"b", sent(side, index)}}));
  }
  return all_hold(conditions);
}

std::string Sql::equals_old_row() const {
  const std::string exactly = equals(Side::Old, ColumnSet(shape_.columns.size(), true));
  if (shape_.key_size > 0) return has_key(Side::Old) + " AND " + exactly;
  std::vector<std::string> a;
  std::vector<std::string> b;
  for (size_t column = 0; column < shape_.columns.size(); ++column) {
    if (shape_.columns[column].generated) continue;
    a.push_back(own(column));
    b.push_back(sent(Side::Old, column));
  }
  return phrases_.has("same_row") ? phrases_("same_row", {{"a", join(a, ", ")}, {"b", join(b, ", ")}})
                                  : exactly;
}

std::string Sql::count(int64_t step, const std::string& match) const {
  return statement("select", step, {{"columns", "count(*)"}, {"match", match}});
}

std::string Sql::probe(int64_t step, const std::string& match, const std::string& test) const {
  const std::string columns = fmt::format("CASE WHEN {} THEN 1 ELSE 0 END, {}", test, own_columns());
  return statement("select", step, {{"columns", columns}, {"match", match}}) +
         (shape_.key_size == 0 ? " LIMIT 1" : "") + phrases_("lock");
}

std::string Sql::order(int64_t step, const std::string& match, Side side, size_t column) const {
  const auto ordered = [&](const std::string& value) {
    const Type& type = shape_.columns[column].type;
    const bool as_number = type.kind == Kind::Decimal && phrases_.has("number") &&
                           dialect_.type_name(type) == dialect_.type_name({Kind::Text});
    return as_number ? phrases_("number", {{"value", value}}) : value;
  };
  const std::string sign = fmt::format(
      "CASE WHEN {0} > {1} THEN 1 WHEN {0} < {1} THEN -1 WHEN {0} = {1} THEN 0 "
      "WHEN {0} IS NOT NULL THEN 2 WHEN {1} IS NOT NULL THEN -2 ELSE 0 END",
      ordered(collated(side, column)), ordered(own(column)));
  return statement("select", step, {{"columns", sign}, {"match", match}});
}

std::string Sql::insert(int64_t step, const ColumnSet& columns, const std::string& unless) const {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!columns[column] || shape_.columns[column].generated) continue;
    names.push_back(dialect_.sql_name(shape_.columns[column].name));
    values.push_back(sent(Side::New, column));
  }
  const std::string absent = unless.empty() ? "" : " AND " + statement("absent", step, {{"match", unless}});
  return statement("insert", step,
                   {{"columns", join(names, ", ")}, {"values", join(values, ", ")}, {"rows", absent}});
}

std::string Sql::update(const char* phrase, int64_t step, const std::string& match,
                        const ColumnSet& columns) const {
  std::vector<std::string> settings;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (columns[column] || shape_.columns[column].auto_updated)
      settings.push_back(
          fmt::format("{} = {}", dialect_.sql_name(shape_.columns[column].name), sent(Side::New, column)));
  }
  for (size_t column = columns.size(); settings.empty() && column-- > 0;) {
    if (!shape_.columns[column].generated && !shape_.columns[column].fixed)
      settings.push_back(fmt::format("{} = {}", dialect_.sql_name(shape_.columns[column].name), own(column)));
  }
  if (settings.empty()) return "";
  return statement(phrase, step, {{"set", join(settings, ", ")}, {"match", match}});
}

std::string Sql::remove(const char* phrase, int64_t step, const std::string& match) const {
  return statement(phrase, step, {{"match", match}});
}

std::string Sql::read() const {
  return statement("read", 0, {{"columns", own_columns()}});
}

}  // namespace adit::mirror
