#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/database_url.hpp"
#include "base/wait.hpp"
#include "config/registry.hpp"
#include "mine/load_sink.hpp"

/// What a source database must offer. A source knows no output: all that it finds goes to a Capture.
namespace adit {

class Capture;

struct SourceTable {
  TableName name;
  /// As in Table::object.
  uint64_t object = 0;
  /// Why it cannot be prepared, as the end of "it …"; empty if it can.
  std::string obstacle;
  /// What to do about that. Empty for what nobody would expect a prepared schema to take in.
  std::string cure;
  /// A stage table, or one of Adit's own.
  bool made_by_adit = false;
};

struct Listing {
  std::vector<std::string> schemas;
  std::vector<SourceTable> tables;
};

/// A transaction that has written to the source, and has not ended.
struct OpenTransaction {
  std::string id;
  /// Unset where the source does not tell.
  std::optional<Milliseconds> age;
  /// Whose it is, in words.
  std::string owner;
};

/// Changes to what is installed on a source. They are made as a whole or, if they fail, not at all.
struct Installation {
  /// Tables to begin capturing: entries of the registry, in which the source sets `from` and `object`.
  std::vector<TableId> added;
  /// Entries to stop capturing, in which the source sets `until`.
  std::vector<TableId> removed;
  /// Entries whose capture is to be put back if something has removed it.
  std::vector<TableId> mended;
  /// Entries with a new screening. Mine must know of it before it reads any commit that comes after this.
  std::vector<TableId> screened;
  /// Entries that are going to be loaded.
  std::vector<TableId> loaded;
  /// The registry asks for audit columns, and did not before.
  bool audit_begins = false;
  /// A source that numbers its own log numbers a new one above this.
  Scn floor = 0;
  Milliseconds lock_wait{0};
  /// For those of `added` that are prepared AS OF an SCN.
  std::map<TableId, Scn> as_of;
};

/// The source's log, open for reading.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Passes what the source has ready to the capture, for about `budget` at most. It may return within
  /// a transaction. True if the source has nothing more for now.
  virtual bool read(Milliseconds budget) = 0;
  /// Returns when there may be more to read, on timeout, or on a request to stop.
  virtual void wait(Milliseconds timeout) = 0;
  /// Lets the source release its log up to the capture's durable position. `last` is true before closing.
  virtual void confirm(bool last) = 0;
  /// Says that the caller is waiting to get to `log`, for a source that reports idle progress on request.
  virtual void aim_for(int64_t /*log*/) {}
  /// False while a heartbeat is overdue, so that silence need not mean that the source is idle.
  virtual bool answers() const { return true; }
  /// True while a table has yet to catch up on a part of the log that the position has passed.
  virtual bool has_arrears() const { return false; }
};

/// Counts a load's rows for another thread, which may also tell it to give up.
struct LoadProgress {
  std::atomic<uint64_t> rows = 0;
  /// The source's estimate; 0 if it has none.
  std::atomic<uint64_t> expected = 0;
  std::atomic<bool> cancelled = false;

  /// Throws a passing fault.
  void throw_if_cancelled(const Table& table) const {
    if (!cancelled) return;
    throw Error(Fault::Busy,
                "the load of " + table.name.text() +
                    " gave way to a statement that needs to lock it, or to a new rule",
                "load it again");
  }
};

/// The source's tables as of one point of its log. It has a connection of its own.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  /// It shows exactly the commits before this point.
  virtual int64_t log() const = 0;
  /// The commit SCN that suits a load there.
  virtual Scn scn() const = 0;
  /// `table` with the columns that it has there; nothing if it is gone.
  virtual std::optional<Table> shape(const Table& table) = 0;
  /// Writes the definition and every row, or throws. `table` is a result of `shape`. This is called on
  /// another thread, after which only `blocks_others` is called on the first.
  virtual void copy(Table table, LoadSink& out, LoadProgress& progress) = 0;
  /// Whether the application is waiting for a lock that `copy` holds.
  virtual bool blocks_others() = 0;
  /// The same snapshot on another connection, so that two tables can be copied at once; null if the source
  /// cannot share one. It is called before `copy`.
  virtual std::unique_ptr<Snapshot> twin() { return nullptr; }
};

class Source {
 public:
  virtual ~Source() = default;

  /// Comes before any other call, and again after a fault, once the stream and snapshot are gone.
  virtual void connect() = 0;

  /// Whether `other`, which has this engine, is this very database.
  virtual bool is_same_database(const DatabaseUrl& other) = 0;
  /// Whether this is the database on which the registry's capture was installed.
  virtual bool is_installed_here(const Registry& registry) = 0;
  virtual Listing list(const Registry& registry) = 0;
  /// Its present shape, without id or rules. Warns of columns that cannot be captured if `warn`.
  virtual Table describe(const SourceTable& table, bool warn) = 0;

  /// Whether capture can begin in the past, as PREPARE AS OF asks.
  virtual bool keeps_history() const { return false; }
  /// Throws if it can never give a snapshot, and so neither loads nor COMPARE.
  virtual void require_snapshots() const {}

  /// The oldest first; none if the source cannot see them.
  virtual std::vector<OpenTransaction> open_transactions() { return {}; }

  /// Runs the user's statements as one transaction, whose changes to rows this pipeline does not capture.
  /// Returns how many rows the last one changed. By default it refuses.
  virtual int64_t execute_local(const Registry& registry, const std::string& sql);

  /// Makes the changes and says what it did. If `registry.source` is empty it first installs capture
  /// anew, and sets `source` and `start`. The caller holds the registry's lock and saves it.
  virtual void install(Registry& registry, const Installation& installation) = 0;
  /// Removes all that is installed for the pipeline, as far as it is still there.
  virtual void uninstall(const Registry& registry, Milliseconds lock_wait) = 0;

  /// Opens the log at the capture's position. Throws if that would leave a gap.
  virtual std::unique_ptr<Stream> open_stream(Capture& capture) = 0;
  /// The position that takes in every transaction committed by now.
  virtual SourcePosition present(const Registry& registry) = 0;
  /// Throws a passing fault if it would take longer than `patience`, and calls `meanwhile` as it waits.
  virtual std::unique_ptr<Snapshot> take_snapshot(const Registry& registry, Milliseconds patience,
                                                  const std::function<void()>& meanwhile) = 0;
};

/// Throws if the registry's capture was installed on another database than `source`.
void require_same_source(Source& source, const Registry& registry);

/// Returns the source connected.
std::unique_ptr<Source> open_source(const DatabaseUrl& url);

}  // namespace adit
