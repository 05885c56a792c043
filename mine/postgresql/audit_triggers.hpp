#pragma once

#include <map>
#include <vector>

#include "base/wait.hpp"
#include "config/registry.hpp"
#include "mine/postgresql/catalog.hpp"

namespace adit::postgresql {

/// The name of a pipeline's statement triggers, of their function's schema, and of their messages.
inline std::string audit_name(const std::string& pipeline) {
  return object_name(pipeline) + "_audit";
}

/// The log does not say who made a change, so a table with an audit column gets a statement trigger that
/// does, as does each of its partitions. This is the difference between what a registry asks for and what
/// the source has. Whoever acts on it holds the registry's lock.
class AuditTriggers {
 public:
  /// Tables in `leaving` count as no longer captured.
  AuditTriggers(Catalog& catalog, const Registry& registry, const Relations& relations,
                const std::vector<TableId>& leaving = {});

  bool in_order() const { return missing_.empty() && surplus_.empty() && installed_ == wanted_; }

  /// Throws, with the exact SQL for an administrator, if the role may not add what is missing.
  void require_rights();
  /// Adds all that is missing or, if that fails, nothing.
  void add(Milliseconds lock_wait);
  /// Has an event trigger serve tables and partitions that are made later, if the role may.
  void serve_newcomers();
  /// Removes what is no longer wanted. Returns what is left to do for an administrator; empty if nothing.
  std::string remove(Milliseconds lock_wait);

 private:
  std::vector<std::string> schema_statements();
  std::string create_statement(const std::string& table) const;
  void drop(const Relation& table, Milliseconds lock_wait);

  Catalog& catalog_;
  const Registry& registry_;
  std::string name_;
  /// Of the schema.
  bool installed_;
  bool wanted_ = false;
  /// By root.
  std::map<Oid, std::vector<Relation>> missing_;
  std::vector<Relation> surplus_;
};

}  // namespace adit::postgresql
