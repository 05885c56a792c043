#pragma once

#include "mine/capture.hpp"
#include "mine/postgresql/pgoutput.hpp"
#include "mine/postgresql/shape.hpp"

namespace adit::postgresql {

/// The columns that a relation message shows, with the ids that they have in `known`.
///
/// The message has no ids, so a rename looks like a drop and an add. But a column that is still there in
/// `present`, the catalogue's shape of today, was there all along, and columns never change their order.
std::vector<Column> identify_columns(const Table& known, std::vector<Column> seen, const Table& present);

/// Keeps the capture's definitions true to each point of the log. Announcements say exactly what
/// happened; relation messages have the last word, and are all there is where no event trigger could be
/// installed. Every call is within the transaction whose commit is at `commit_lsn`.
class SchemaFollower {
 public:
  SchemaFollower(Capture& capture, Catalog& catalog, Types& types)
      : capture_(capture), catalog_(catalog), types_(types) {}

  /// The captured table to which a leaf belongs, if any.
  const Table* table_of(uint64_t leaf);

  void follow(const Announcement& announcement, int64_t commit_lsn);
  void follow(const pgoutput::Relation& relation, const Table& table);
  /// Returns the tables that are now empty. The truncation of a part of one is an event.
  std::vector<const Table*> truncate(const std::vector<uint32_t>& leaves);

 private:
  const Table* table_with_object(uint64_t object) const;
  void follow_shape(const Announcement& announcement, int64_t commit_lsn);
  void follow_drops(const std::vector<uint64_t>& dropped, int64_t commit_lsn);
  void reshape(const Table& current, const Table& shape);

  Capture& capture_;
  Catalog& catalog_;
  Types& types_;
  std::map<uint64_t, TableId> owners_;
  uint64_t owners_generation_ = 0;
  /// The last table whose rewrite was noted, and in which commit: each partition announces its own.
  std::pair<TableId, int64_t> last_rewrite_;
};

}  // namespace adit::postgresql
