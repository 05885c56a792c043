#include "apply/partitions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/log.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

constexpr Scn last_scn = std::numeric_limits<Scn>::max();

/// From a bound such as `FOR VALUES FROM ('100') TO (MAXVALUE)`.
Scn bound_after(const std::string& bounds, const std::string& keyword, Scn otherwise) {
  const size_t found = bounds.find(keyword + " (");
  if (found == std::string::npos) return otherwise;
  const size_t start = found + keyword.size() + 2;
  return to_integer(replace_all(bounds.substr(start, bounds.find(')', start) - start), "'", ""))
      .value_or(otherwise);
}

/// Returns where the partition for `scn` ends.
Scn provide_partition(Target& target, const Layout& layout, const std::vector<Partition>& present, Scn scn) {
  Scn low = scn - scn % layout.partition_span;
  Scn high = low + layout.partition_span;
  // Those made with another span need not end where this one would begin.
  for (const Partition& other : present) {
    if (other.low <= scn && scn < other.high) return other.high;
    if (other.high <= scn) low = std::max(low, other.high);
    if (other.low > scn) high = std::min(high, other.low);
  }
  const Dialect& dialect = target.dialect();
  std::set<std::string> taken;
  TableName name = layout.name;
  do {
    name.table = fitting_name(fmt::format("{}_p{}", layout.name.table, low), dialect, taken);
    taken.insert(name.table);
  } while (!target.columns_of(name).empty());
  const Blanks blanks = {{"table", dialect.sql_name(layout.name)},
                         {"partition", dialect.sql_name(name)},
                         {"low", std::to_string(low)},
                         {"high", std::to_string(high)}};
  // In two steps, since CREATE TABLE … PARTITION OF locks readers out.
  target.execute(dialect.phrase("make_partition", blanks));
  target.execute(dialect.phrase("attach_partition", blanks));
  log::info(fmt::format("Created the partition {}.", dialect.sql_name(name)));
  return high;
}

}  // namespace

std::optional<std::vector<Partition>> partitions_of(Target& target, const Layout& layout) {
  const std::string sql = target.dialect().phrase("list_partitions", {{"qualified", ":1"}});
  const Target::Rows rows =
      sql.empty() ? Target::Rows() : target.query(sql, 3, {target.dialect().sql_name(layout.name)});
  if (rows.empty()) return std::nullopt;
  std::vector<Partition> partitions;
  for (const auto& row : rows) {
    if (!row[1].empty())
      partitions.push_back(
          {{row[0], row[1]}, bound_after(row[2], "FROM", 0), bound_after(row[2], "TO", last_scn)});
  }
  return partitions;
}

Scn provide_partitions(Target& target, const Layout& layout, Scn scn) {
  if (layout.partition_span == 0 || !target.dialect().phrases.contains("list_partitions")) return last_scn;
  const std::optional<std::vector<Partition>> present = partitions_of(target, layout);
  if (!present) {
    log::warn(fmt::format(
        "the stage table {} was made without partitions, and stays so; to have them, run DDL DROP RUN {} and "
        "RELOAD TABLE {}, which gives its rows up",
        target.dialect().sql_name(layout.name), layout.prepared_as.text(), layout.prepared_as.text()));
    return last_scn;
  }
  const Scn end = provide_partition(target, layout, *present, scn);
  if (end != last_scn) provide_partition(target, layout, *present, end);
  return end;
}

}  // namespace adit
