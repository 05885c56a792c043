#pragma once

#include <map>
#include <set>

#include "mine/postgresql/catalog.hpp"
#include "mine/postgresql/wal/outcomes.hpp"
#include "mine/postgresql/wal/tuples.hpp"

namespace adit::wal {

/// All that the decoder knows of the catalogue, as one snapshot showed it.
struct Descriptors {
  struct File {
    Oid relation = 0;
    bool is_toast = false;
  };

  Oid database = 0;
  /// Its name is also the prefix of the pipeline's own logical messages.
  std::string publication;
  /// Of every table in the publication.
  std::unordered_map<Oid, Layout> layouts;
  std::unordered_map<FileId, File> files;
  std::map<uint16_t, std::string> origins;

  /// The transactions that wrote the catalogue rows that all this comes from: by table or TOAST relation,
  /// and under 0 for the rest. A row that is the same has not been changed and changed back.
  std::map<Oid, std::multiset<Xid>> authors;
  /// The transactions that the snapshot does not show.
  Running unseen;
  /// Those that it shows have committed before this point.
  int64_t read_at = 0;
};

/// Throws an Obstacle if the decoder does not suit this server, or if it cannot trust the catalogue yet.
Format inspect_server(postgresql::Catalog& catalog);

/// With `only`, the other tables are left out. Throws an Obstacle if the publication is not as Adit makes it.
Descriptors read_descriptors(postgresql::Catalog& catalog, const std::string& publication,
                             const Format& format, const std::set<Oid>& only = {});

}  // namespace adit::wal
