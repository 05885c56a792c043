#include "apply/mysql/inserter.hpp"

#include <fmt/core.h>

#include "base/checksum.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit::mysql {
namespace {

/// MySQL keeps the types of a prepared statement's parameters when a column's type changes, and would send
/// text through a double. So the statement's text differs with the columns' types, and it is prepared anew.
std::string insert_for(const Layout& layout, const Dialect& dialect) {
  uint64_t types = 0;
  for (const StageColumn& column : layout.columns) types = checksum(dialect.type_name(column.type), types);
  return fmt::format("INSERT /* {:016x} */ INTO {} ({}) VALUES ", types, dialect.sql_name(layout.name),
                     column_list(layout, dialect));
}

class BatchInserter : public Inserter {
 public:
  BatchInserter(Sender& sender, const Layout& layout, const Dialect& dialect)
      : sender_(sender), dialect_(dialect), insert_(insert_for(layout, dialect)) {
    for (const StageColumn& column : layout.columns) {
      if (!column.live) continue;
      const Form form = form_of(column.type.kind);
      columns_.push_back({column.type, form >= Form::Boolean && form <= Form::Int64});
    }
  }

  size_t add(std::span<const Cell> row) override {
    const size_t before = batch_.size();
    for (size_t index = 0; index < row.size(); ++index) add_value(row[index], columns_[index]);
    batch_.end_row();
    return batch_.size() - before;
  }

  void send() override { sender_.send(insert_, columns_.size(), std::exchange(batch_, {})); }

 private:
  struct Slot {
    Type type;
    bool is_integer;
  };

  void add_value(const Cell& cell, const Slot& column) {
    if (!cell.has_value()) return batch_.add_null();
    if (column.is_integer && cell.form <= Form::Int64) return batch_.add(cell.integer());
    const Cell stored = as_stored(cell, column.type, dialect_, scratch_);
    if (stored.form == Form::Float64) return batch_.add(stored.float64());
    batch_.add(stored.form == Form::Text ? MYSQL_TYPE_STRING : MYSQL_TYPE_BLOB, stored.bytes);
  }

  Sender& sender_;
  const Dialect& dialect_;
  std::string insert_;
  std::vector<Slot> columns_;
  Batch batch_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Inserter> make_inserter(Sender& sender, const Layout& layout, const Dialect& dialect) {
  return std::make_unique<BatchInserter>(sender, layout, dialect);
}

}  // namespace adit::mysql
