#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "change/change.hpp"
#include "config/config.hpp"

namespace adit {

/// Facts about a table, by name, that only its source interprets.
using Marks = std::map<std::string, std::string>;

/// One stretch of one table's capture.
struct CapturedTable {
  /// Its shape when it was prepared (the trail has the later ones), with today's rules.
  Table table;
  /// Commits from this point of the source's log are captured…
  int64_t from = 0;
  /// …up to this one, once it is unprepared or dropped.
  std::optional<int64_t> until;
  /// Counts the requests to load it.
  uint32_t load_requests = 0;
  /// It has been captured since it was created, so LOAD has nothing to bring.
  bool whole = false;
  /// Its name as mine last saw it, by which it is found once the source's id for it means nothing.
  TableName last_name;
  /// As of the last look for changes that the log does not show.
  Marks marks;

  bool operator==(const CapturedTable&) const = default;
  bool active() const { return !until; }
};

/// What has been done about a DDC file's wishes: `DATA_DIR/pipeline.json`.
struct Registry {
  /// The pipeline's random identity: 16 hexadecimal digits.
  std::string pipeline;
  /// Tells the database on which capture is installed from every other; empty while there is none.
  std::string source;
  /// Marks the messages that Adit leaves for itself in the source's log, which others could imitate.
  int64_t token = 0;
  /// Where capture last began.
  SourcePosition start;
  /// The schemas (with an empty table name) and tables in which mine takes in new tables by itself, and
  /// with false, those in which it does not. A table's entry wins over its schema's.
  std::map<TableName, bool> scope;
  /// In the same way, those for which the source has been made to say who changes them.
  std::map<TableName, bool> audited;
  /// In the order of their ids. Entries stay after their capture ends, since mine and apply may lag.
  std::vector<CapturedTable> tables;

  bool operator==(const Registry&) const = default;

  const CapturedTable* find(TableId id) const;
  CapturedTable& at(TableId id) { return tables.at(static_cast<size_t>(id) - 1); }
  /// The latest entry for the stage table of that name, active or not.
  const CapturedTable* latest(const TableName& prepared_as) const;
  /// Whether an earlier entry has fed the same stage table.
  bool continues_another(TableId id) const;
  bool captures(uint64_t object) const;
  bool in_scope(const TableName& table) const;
  bool is_audited(const TableName& table) const;
  bool is_empty() const;

  /// Appends an entry under a new id. It continues the stage table of its name, so any active entry for
  /// that one ends where this one begins.
  CapturedTable& add(Table table, int64_t from, bool load);
  /// Adds every name that a rule may be about.
  void add_names(NameIndex& names) const;
  /// A definition from the trail with today's rules, which hold for every row not yet staged. So a rule
  /// that a target refuses can be mended without mining again. Columns that are excluded today are so too.
  Table with_current_rules(Table table) const;
  /// Whether the table is captured now, so that its stage table should exist even without rows.
  bool is_active(TableId id) const { return find(id) != nullptr && find(id)->active(); }
  /// Brings every table's rules up to date.
  void take_rules(const Rules& rules);
};

/// The registry as it travels with the trail: without what only the source's side may know, and with a
/// checksum, since a copy may be partial.
struct SharedRegistry {
  std::string pipeline;
  uint64_t revision = 0;
  std::string text;

  static Path path_in(const Path& trail) { return trail / "s_msgs" / "pipeline.fcm"; }
  /// Nothing unless it is whole.
  static std::optional<SharedRegistry> parse(std::string text);
};

/// Reads and writes a pipeline's registry.
class RegistryFile {
 public:
  explicit RegistryFile(const Settings& settings);

  /// Whoever changes the registry, the DDC file or what is installed on the source holds this from
  /// before reading them until all three agree again. Creates DATA_DIR. Throws if APPLY_FROM is set,
  /// since the registry is then another machine's.
  FileLock lock() const;

  /// A pipeline that has no registry yet gets a new identity, which lasts once it is saved.
  /// Throws if DATA_DIR belongs to another DDC file, or is a copy of another pipeline's.
  Registry load();
  /// Also puts it into the trail's folder.
  void save(const Registry& registry);
  /// With APPLY_FROM: takes the text of a SharedRegistry, unless it has a later one. Throws if that is
  /// another pipeline's.
  void receive(const std::string& text);

  /// Of what was last loaded or saved. It rises with each change.
  uint64_t revision() const { return revision_; }

  bool exists() const;
  /// Whether someone else has saved it since the last load.
  bool changed() const { return file_stamp(path_) != stamp_; }

 private:
  FileLock take_lock() const;

  Path ddc_file_;
  bool is_far_;
  uint64_t revision_ = 0;
  Path path_;
  std::string stamp_;
};

}  // namespace adit
