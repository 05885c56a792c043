#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/database_url.hpp"
#include "ddlgen/layout.hpp"

/// What a target database must offer. A target knows no source.
namespace adit {

/// Puts rows into one stage table, within the target's open transaction. It must not outlive the target,
/// nor a change of the table's shape.
class Inserter {
 public:
  virtual ~Inserter() = default;

  /// `row` has a value or NULL for each live column. Returns how many bytes that adds to the buffer.
  virtual size_t add(std::span<const Cell> row) = 0;
  /// Sends what is buffered. The target may still be at work on it: the connection's next use must be
  /// `Target::await_rows`. A row that the target refuses throws here or there.
  virtual void send() = 0;
  /// Whether `send` would only queue the rows. More that are queued, or `Target::commit_with`, may then
  /// follow without waiting, and may throw their refusal.
  virtual bool would_queue() const { return false; }
};

class Target {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  /// Takes a statement's result as it comes. Each part may be unset, and may throw to end the statement.
  struct Reading {
    std::function<void(const std::vector<std::string>&)> names;
    /// The cells are as `as_stored` gives them, and live until it returns.
    std::function<void(std::span<const Cell>)> row;
    /// Called a few times a second or more, while the target is at work.
    std::function<void()> waiting;
  };

  virtual ~Target() = default;

  virtual const Dialect& dialect() const = 0;
  /// Where Adit's own tables lie, and stage tables that have no schema.
  virtual const std::string& default_schema() const = 0;

  /// Values stand as :1, :2 and so on, each once. Returns how many rows were changed.
  virtual int64_t execute(const std::string& sql, const std::vector<std::string>& values = {}) = 0;
  /// Rows of `width` values as text, with NULL as empty.
  virtual Rows query(const std::string& sql, size_t width, const std::vector<std::string>& values = {}) = 0;

  /// One statement, just as it is written, in bounded memory. Returns how many rows it changed. A request to
  /// stop cancels it; after that, or a throw from `reading`, the connection can only be closed.
  virtual int64_t run(const std::string& sql, const Reading& reading = {}) = 0;

  /// A commit is durable when it returns. Closing the target rolls back.
  virtual void begin() = 0;
  void commit() { execute("COMMIT"); }
  /// Runs an UPDATE, and commits if that changes exactly one row. If not, the transaction is lost.
  virtual bool commit_with(const std::string& update, const std::vector<std::string>& values);
  virtual void roll_back() { execute("ROLLBACK"); }
  /// Within a transaction: keeps other pipelines from making tables until it ends.
  virtual void lock_schema() = 0;
  /// Keeps other applies of the pipeline out for as long as this connection lasts, where the target can.
  /// Throws a passing fault if one is in.
  virtual void claim(const std::string& pipeline) = 0;

  /// Where no statement can do it: keeps that table's triggers, other than those of capture, from firing
  /// until `wake_triggers` or `roll_back`. No other table may be written meanwhile. False if this target
  /// cannot.
  virtual bool silence_triggers(const TableName& /*table*/) { return false; }
  virtual void wake_triggers() {}

  virtual bool has_schema(const std::string& schema) = 0;
  /// Each column's type, spelled as the dialect would; nothing if there is no such table.
  virtual std::map<std::string, std::string> columns_of(const TableName& table) = 0;
  virtual std::unique_ptr<Inserter> inserter(const Layout& layout) = 0;
  virtual void await_rows() = 0;
};

std::unique_ptr<Target> open_target(const DatabaseUrl& url);

/// The live columns' names, for a statement.
std::string column_list(const Layout& layout, const Dialect& dialect);

}  // namespace adit
