#include "console/mirror_reading.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/ledger.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/mirror/sql.hpp"

namespace adit {

MirrorReading::MirrorReading(const DatabaseUrl& url, const std::string& pipeline, Scn scn, bool is_link)
    : target_(open_target(url)), is_link_(is_link) {
  etl::run_phrase(*target_, "begin_reading");
  std::vector<Scn> positions = SharePositions(*target_, pipeline).all();
  if (positions.empty()) positions.push_back(Ledger::position_in(*target_, pipeline));
  const auto other = std::ranges::find_if(positions, [&](Scn position) { return position != scn; });
  if (other != positions.end()) {
    throw Error(Fault::Busy,
                fmt::format("the mirrors in {} stand at SCN {}, and the source's snapshot at {}", url.shown,
                            *other, scn),
                "run COMPARE again while the source is quiet");
  }
  tables_.emplace(*target_, pipeline);
}

std::unique_ptr<Comparison> MirrorReading::compare(const Table& table, const Path& scratch,
                                                   Activity& activity) {
  const TableName& prepared_as = table.prepared_as;
  std::optional<Layout> layout;
  if (is_link_) {
    layout = tables_->as_found(table);
  } else if (const Layout* recorded = tables_->existing(prepared_as)) {
    layout = *recorded;
  }
  if (!layout) {
    throw Error(Fault::StageTable, prepared_as.text() + " has no mirror in the target",
                is_link_ ? "create it there" : "run SYNC");
  }
  if (!layout->lossy_rule.empty()) {
    throw Error(Fault::BadRule,
                fmt::format("under {}, its mirror is not meant to equal it", layout->lossy_rule),
                "remove that rule, and run RELOAD TABLE");
  }
  const std::vector<std::string> key = mirror::key_of(*layout);
  mirror::Shape shape{.name = layout->name,
                      .modifier = mirror::Traits::of(*target_, layout->name).detail("modifier")};
  std::vector<RowColumn> columns;
  for (const bool in_key : {true, false}) {
    for (const StageColumn& column : layout->columns) {
      if (!column.live || (column.key && !key.empty()) != in_key) continue;
      shape.columns.push_back({.name = column.name, .type = column.type});
      columns.push_back({.source_name = column.source_name, .name = column.name, .type = column.type});
    }
  }
  auto comparison = std::make_unique<Comparison>(prepared_as, std::move(columns), key.size(),
                                                 target_->dialect(), scratch, activity);
  comparison->read_target(*target_, mirror::Sql(shape, target_->dialect()).read());
  return comparison;
}

}  // namespace adit
