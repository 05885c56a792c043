#pragma once

#include <map>
#include <optional>

#include "apply/conflicts.hpp"
#include "apply/ddl_journal.hpp"
#include "apply/mirror/traits.hpp"

namespace adit::mirror {

/// The target has refused to follow a schema change.
struct RefusedDdl : Error {
  using Error::Error;
};

/// A pipeline's mirrors in one target, with their records in `adit_mirrors`. Several pipelines may write to
/// one mirror. Adit's own tables must exist, and every change happens within the caller's transaction.
class Tables {
 public:
  struct Options {
    /// If not, a table or column that is missing is a passing fault.
    bool may_alter = true;
    /// The rows are about to be loaded again, and may go if they are in the way of a schema change.
    bool may_empty = false;
    /// So may those of an earlier table of that name, since this one begins with a truncation.
    bool is_afresh = false;
    /// All its rows are yet to come, so a mirror that someone has dropped may be made again.
    bool may_remake = false;
    /// SQLite allows NULL in most primary keys. From then on the table counts as one without a key.
    bool key_has_null = false;
    /// The source's ids of the columns that must be text, for a value that the target's type cannot hold.
    std::set<uint32_t> as_text;

    /// The rest matter where DDL commits by itself. The last change before the definition.
    ChangeKey now;
    bool rehearses = false;
    std::function<void(ChangeKey)> before_ddl;
  };

  struct Provided {
    Shape shape;
    /// The shape's columns that are new, and whose default the older rows have yet to get.
    std::vector<size_t> unfilled;
  };

  Tables(Target& target, std::string pipeline);

  /// Creates, adopts, renames or alters the mirror until it suits the definition.
  Provided provide(Table table, const Options& options);
  /// Every definition up to that commit has been rehearsed, so the mirrors serve its rows as they are now.
  void end_rehearsal(Scn scn);
  /// The layout of the table's mirror, if it has one that exists.
  const Layout* existing(const TableName& prepared_as);
  /// Whether it has had one that someone else has dropped.
  bool is_gone(const TableName& prepared_as);
  /// For a mesh, whose records follow only the tables that a link has written: the layout with which the
  /// target's table would be adopted, if there is one. Throws if that lacks a column.
  std::optional<Layout> as_found(const Table& table);
  /// Whether the target has a table for it, without rows.
  bool is_empty(const Table& table);
  /// Drops it, if this pipeline has one. False if not. Throws unless Adit has made it.
  bool drop(const TableName& prepared_as);

 private:
  struct Record {
    Layout layout;
    bool made_by_apply = false;
    /// Where a rehearsal has given it this shape ahead of the rows; and the commit that it has finished with.
    ChangeKey ahead_at;
    Scn rehearsed_scn = 0;
  };

  Layout wanted_layout(const Table& table, const Record* known);
  void require_refill(const Table& table, const Options& options);
  void require_free(const Layout& layout);
  std::optional<Provided> stand_in(const Table& table, const Options& options);
  /// Returns the source's ids of the columns that it has added, and left to be filled.
  std::vector<uint32_t> follow(const Table& table, const Record* known, Record& record, const Traits& traits,
                               const Options& options);
  void alter(const std::vector<std::string>& statements, const Options& options);
  void alter_by_journal(const std::vector<std::string>& statements, const Record& before, const Record& after,
                        const Options& options);
  std::vector<std::string> schema_statements(const Layout& layout);
  void save(const Record& record);
  void forget(const TableName& prepared_as);

  Target& target_;
  std::string pipeline_;
  DdlJournal journal_;
  /// By the name that the source table was prepared under.
  std::map<TableName, Record> records_;
  std::set<TableName> taken_;
};

}  // namespace adit::mirror
