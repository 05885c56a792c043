#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "change/change.hpp"

/// The records within a block. Each `put` appends a whole record; each `get` reads a record's body.
namespace adit::trail {

enum class Tag : char {
  Definition = 'T',
  Begin = 'B',
  Change = 'R',
  Event = 'E',
  /// Who made the changes that follow it in its transaction.
  Author = 'A',
  Commit = 'C',
  /// The source's position between transactions. Its body is that of a commit.
  Checkpoint = 'P',
  /// A whole transaction, whose rows are in a load stream.
  Load = 'L',
  /// The last record of a load stream: its rows count, or it has none that do.
  EndOfLoad = 'Z',
  Cancel = 'X',
};

struct Load {
  Transaction transaction;
  TableId table{};
  uint32_t stream = 0;
  /// Whether a truncation comes before the rows.
  bool truncates = false;

  bool operator==(const Load&) const = default;
};

struct Record {
  Tag tag;
  std::string_view body;
};

/// Throws on a tag that it does not know.
Record get_record(Cursor& block);

void put_definition(std::string& out, const Table& table);
Table get_definition(std::string_view body);

void put_begin(std::string& out, const Transaction& transaction);
Transaction get_begin(std::string_view body);

/// The SCN and time are stored relative to the transaction's.
void put_change(std::string& out, const Change& change, const Transaction& transaction);
/// The change's rows view `cells`, which view `body`.
Change get_change(std::string_view body, const Transaction& transaction, std::vector<Cell>& cells);

void put_author(std::string& out, const Author& author);
Author get_author(std::string_view body);

void put_event(std::string& out, const TableEvent& event);
TableEvent get_event(std::string_view body);

void put_load(std::string& out, const Load& load);
Load get_load(std::string_view body);
/// A record without a body.
void put_mark(std::string& out, Tag tag);

void put_position(std::string& out, Tag tag, const SourcePosition& position);
SourcePosition get_position(std::string_view body);

}  // namespace adit::trail
