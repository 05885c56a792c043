#pragma once

#include <functional>
#include <unordered_map>

#include "publish/bookmark.hpp"
#include "publish/feed.hpp"
#include "publish/format.hpp"

namespace adit {

/// Ties one output's mappings to the tables of the trail, and makes their messages.
class Router {
 public:
  /// `batch_of` says where a queue's messages go; it is asked once for each definition of a table. All
  /// arguments must outlive the router.
  Router(const Settings& settings, const std::vector<Publication>& publications, Feed& feed,
         Bookmark& bookmark, std::function<Batch&(const Queue&)> batch_of);

  /// Takes up the registry, if that has changed.
  void refresh();

  /// Each takes what the feed has just given. The last two say whether a batch is full.
  void take_definition();
  bool take_change();
  bool take_event();

 private:
  struct Outlet {
    const Publication* publication;
    Batch* batch;
    std::unique_ptr<Format> format;
  };

  struct Published {
    /// As the trail has it.
    Table table;
    /// Each mapping's route before the commit `changed_in`, until an event has told of the change.
    std::map<const Publication*, Route> before;
    Scn changed_in = 0;
    /// Empty until they are needed.
    std::vector<Outlet> outlets;
  };

  void find_tables();
  /// Null if no mapping is about the feed's present table.
  Published* published();
  void remember_routes(Published& known, const Table& next);
  /// `table` has the exclusions that are to hold.
  Route route_of(const Publication& publication, Table table);
  std::optional<size_t> place_of(const Table& table, const Name& name);

  const Settings& settings_;
  const std::vector<Publication>& publications_;
  Feed& feed_;
  Bookmark& bookmark_;
  std::function<Batch&(const Queue&)> batch_of_;
  std::string database_;
  std::map<TableName, std::vector<const Publication*>> by_table_;
  /// Null for a table that is known not to be published.
  std::unordered_map<TableId, std::unique_ptr<Published>> tables_;
};

}  // namespace adit
