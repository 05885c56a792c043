#pragma once

#include <functional>
#include <unordered_map>

#include "publish/bookmark.hpp"
#include "publish/feed.hpp"
#include "publish/json_format.hpp"

namespace adit {

/// A change or an event, as a subscriber gets it. It lives until the handler returns.
struct Delivery {
  const Table& table;
  const Fields& fields;
  const Transaction& transaction;
  /// Null for an event.
  const Change* change;
  Position position;
  std::string_view json;
};

struct SubscriptionRequest {
  std::string name;
  /// Empty for all tables. The name's position passes the others by.
  std::vector<Subject> tables;
  /// Where a name that is new starts: at the end of the trail rather than at its beginning.
  bool from_now = false;
};

struct Handlers {
  /// If it throws, the delivery does not count, and is the first of the next run.
  std::function<void(const Delivery&)> take;
  /// Called before the position is saved, and before a wait. If it throws, nothing since the last call
  /// counts.
  std::function<void()> flush = [] {};
  /// Asked after each delivery.
  std::function<bool()> wants_flush = [] { return false; };
  std::function<bool()> stopped;
};

/// One name's reading of the trail, without a broker.
class Subscription {
 public:
  /// Throws if that name is being read already, or a table is not prepared.
  Subscription(const Settings& settings, const SubscriptionRequest& request);

  /// Hands over every change after the name's position, until it is stopped or, unless it is to `follow`,
  /// until the trail ends. It is of no more use once it has thrown.
  void run(const Handlers& handlers, bool follow);

 private:
  struct View {
    Table table;
    Fields fields;
    JsonFormat format;
  };

  void deliver(const Handlers& handlers, bool is_change);
  void refresh();
  void flush(const Handlers& handlers);
  void save();

  BookmarkFile file_;
  std::set<TableName> tables_;
  std::optional<FileLock> lock_;
  Bookmark bookmark_;
  std::optional<Feed> feed_;
  /// Of the last delivery that has been taken.
  Position taken_;
  /// Null for a table that is not wanted.
  std::unordered_map<TableId, std::unique_ptr<View>> views_;
  std::string json_;
};

/// Forgets a subscriber, and lets the trail go. Throws if it is unknown, or is being read.
void unsubscribe(const Settings& settings, const std::string& name);

}  // namespace adit
