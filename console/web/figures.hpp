#pragma once

#include "console/web/monitor.hpp"

/// A sample as JSON, and for Prometheus.
namespace adit::web {

struct TableFigures {
  /// Its mined changes, and the time of the last.
  TableProgress progress;
  /// By apply.
  std::map<std::string, TableProgress> applies;
  /// As in LIST STATUS.
  std::string trouble;
};

/// In the order of their names.
std::vector<TableFigures> table_figures(const Sample& sample, const trail::Tail& tail);

/// All of `/status` but its tables. `retained` is the document of LIST RETAINED.
Json status_json(const Sample& sample, const Json& retained);
Json tables_json(const std::vector<TableFigures>& tables);

/// In Prometheus's text format.
std::string metrics_text(const Sample& sample, const Json& retained, const std::vector<TableFigures>& tables);

}  // namespace adit::web
