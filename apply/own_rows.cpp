#include "apply/own_rows.hpp"

#include "ddlgen/statements.hpp"

namespace adit {

Layout OwnRows::layout(const char* name, std::initializer_list<Field> fields) {
  Layout made{.name = {"", name}};
  const auto add = [&](const Field& field) {
    made.columns.push_back(
        {.role = StageColumn::Role::New, .name = field.name, .type = field.type, .key = field.key});
  };
  add({"pipeline", {Kind::Text, 16}, true});
  add({"commit_scn", {Kind::Int64}, true});
  for (const Field& field : fields) add(field);
  return made;
}

void OwnRows::make_if_missing(Target& target, const Layout& layout) {
  if (!target.columns_of(layout.name).empty()) return;
  target.begin();
  target.lock_schema();
  if (target.columns_of(layout.name).empty()) target.execute(own_table_statement(layout, target.dialect()));
  target.commit();
}

void OwnRows::add(ChangeKey key, std::initializer_list<Cell> cells) {
  Scalar scn;
  row_ = {text(pipeline_), scn.set(Form::Int64, key.first)};
  row_.insert(row_.end(), cells);
  work_.begin();
  work_.outbox().add(lane_, key, row_);
}

}  // namespace adit
