#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/wait.hpp"
#include "mine/postgresql/catalog.hpp"

namespace adit::postgresql {

/// A pipeline's publication: listed leaf tables, each with a full replica identity. The identities that
/// they had before are kept in its comment, so they change in step with it and outlast DATA_DIR.
class Publication {
 public:
  Publication(Catalog& catalog, std::string name) : catalog_(catalog), name_(std::move(name)) {}

  bool exists();
  /// Whether it is there and publishes every operation.
  bool is_whole();
  /// Makes it, or makes it whole again.
  std::string create_statement();

  /// Records the identities of leaves that are about to be published; empty if there is nothing to record.
  std::string remember_statement(const std::vector<Relation>& leaves);
  /// For those of one table's leaves that are not ready: the identity first, then the publication.
  std::vector<std::string> publish_statements(const std::vector<Relation>& leaves) const;
  /// Runs those in one transaction, followed by `and_then`, once no other transaction is writing the
  /// leaves. It never holds up the application for more than a moment; it retries for `lock_wait`.
  void publish(const std::vector<Relation>& leaves, Milliseconds lock_wait, const std::string& and_then = "");

  /// Takes leaves out, then restores each identity that no other publication may need, and says so.
  void withdraw(const std::vector<Relation>& leaves, Milliseconds lock_wait);

 private:
  struct Identity {
    char kind = 'd';
    Oid index = 0;
  };

  /// From the comments of the publications whose name is like `pattern`.
  std::map<Oid, Identity> remembered(const std::string& pattern);
  void restore(const Relation& leaf, Identity identity, Milliseconds lock_wait);

  Catalog& catalog_;
  std::string name_;
};

}  // namespace adit::postgresql
