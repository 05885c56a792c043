#pragma once

#include <memory>

#include "mine/prepare.hpp"

namespace adit {

/// The source as a command sees it: connected, with its tables and the registry as they are now.
struct SourceView {
  explicit SourceView(const Config& config);

  /// What the subject means; throws if nothing. A table that was renamed after it was prepared goes by its
  /// earlier name, and `subject` is changed to that.
  TableName resolve(Subject& subject) const;
  /// The source's table of that name or, if it is captured, under its new name. Null if there is none.
  const SourceTable* find(const TableName& name) const;

  std::unique_ptr<Source> source;
  RegistryFile registry_file;
  Registry registry;
  Listing listing;
  NameIndex names;
};

/// The names that are known without asking the source.
NameIndex prepared_names(const Config& config, const Registry& registry);

/// Every table that the DDC file prepares, in the order in which apply meets them, since names that
/// collide are settled in that order. Only those within `scope` have their columns of today.
std::vector<Table> prepared_tables(const Config& config, SourceView& view, const TableName& scope);

/// Brings the registry's rules up to date with the configuration, having checked them. It touches no
/// database, and creates the registry if need be. The caller holds the lock.
Registry save_rules(const Config& config, RegistryFile& registry_file);

}  // namespace adit
