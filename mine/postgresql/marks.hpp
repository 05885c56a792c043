#pragma once

#include <set>

#include "config/registry.hpp"
#include "mine/postgresql/catalog.hpp"

/// Some statements alter a table's rows, or keep its changes out of the log for a while, and leave nothing in
/// the log. Each leaves a mark in the catalogue, which shows against the marks of an earlier look.
namespace adit::postgresql {

class CatalogMarks {
 public:
  CatalogMarks(Catalog& catalog, const std::string& publication);

  Marks of(const std::vector<Relation>& leaves) const;

 private:
  std::map<Oid, Marks> by_leaf_;
};

/// What has happened between two looks, a sentence for each kind of thing.
std::set<std::string> unseen_changes(const Marks& before, const Marks& now);

}  // namespace adit::postgresql
