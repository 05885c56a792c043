#pragma once

#include <string>
#include <vector>

#include "config/registry.hpp"

namespace adit {

/// The part of a pipeline's tables that one apply takes. By default, all.
struct Share {
  /// From 1.
  int64_t number = 1;
  int64_t count = 1;

  /// From that apply's APPLY_SHARE. Throws if it is malformed.
  static Share of(const Settings& settings, const std::string& apply);

  bool is_all() const { return count == 1; }
  std::string text() const;
  /// What `Target::claim` takes, to keep out a second apply of this share.
  std::string claim_key(const std::string& pipeline) const;
};

/// Tells a share's tables from the others. They are dealt out in turn, in the order in which they were first
/// prepared; so every apply agrees, a table never moves, and one that is made again stays with its stage
/// table.
class ShareOfTables {
 public:
  /// The registry must outlive this. It may gain entries.
  ShareOfTables(Share share, const Registry& registry) : share_(share), registry_(registry) {}

  bool has(TableId id) {
    if (share_.is_all()) return true;
    const size_t index = static_cast<size_t>(id) - 1;
    if (index >= own_.size()) deal(index);
    return own_[index];
  }

  /// Whether one of its tables has that name now, or had it when it was prepared.
  bool has_named(const TableName& name);

 private:
  void deal(size_t index);

  Share share_;
  const Registry& registry_;
  /// By table id, from 0.
  std::vector<bool> own_;
  std::map<TableName, int64_t> turns_;
};

}  // namespace adit
