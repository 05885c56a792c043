#pragma once

#include <doctest/doctest.h>

#include <ostream>

#include "tests/change/samples.hpp"
#include "tests/support/files.hpp"
#include "tests/support/temp_folder.hpp"
#include "trail/reader.hpp"
#include "trail/writer.hpp"

namespace adit::test {

/// An empty trail, and short ways to write and read it.
struct TrailFixture {
  static constexpr uint64_t no_rotation = uint64_t{1} << 30;

  /// Inserts a row that holds `text` in every column of table 1.
  static void insert(trail::Writer& writer, std::string_view text) {
    const std::vector<Cell> row(writer.tables().at(TableId{1}).columns.size(), text_cell(text));
    writer.add(Change{.table = TableId{1}, .new_row = row});
  }

  /// Commits one insert. The source's log position is the SCN.
  static void commit(trail::Writer& writer, Scn scn, std::string_view text) {
    if (writer.tables().empty()) writer.define(sample_table({"a"}));
    writer.begin({scn});
    insert(writer, text);
    writer.commit({1, scn, ""});
  }

  /// Appends what the reader gives before End: `I1:cells ` for change 1, `E:text ` for an event, and
  /// `C10 ` for commit 10. Each row must fit the definition that was last given.
  static void read_into(trail::Reader& reader, std::string& text) {
    std::map<TableId, size_t> widths;
    for (trail::Item item = reader.next(); item != trail::Item::End; item = reader.next()) {
      if (item == trail::Item::Definition) widths[reader.table().id] = reader.table().columns.size();
      if (item == trail::Item::Event) text += "E:" + reader.event().description + " ";
      if (item == trail::Item::Commit) text += "C" + std::to_string(reader.commit_scn()) + " ";
      if (item != trail::Item::Change) continue;
      const Change& change = reader.change();
      text += static_cast<char>(change.operation) + std::to_string(reader.sequence()) + ":" +
              spell_cells(change.new_row) + " ";
      if (!change.new_row.empty()) REQUIRE(widths[change.table] == change.new_row.size());
    }
  }

  std::string read(Scn after = 0, const std::string& name = "APPLY") const {
    trail::Reader reader(folder, name, after);
    std::string text;
    read_into(reader, text);
    reader.acknowledge();
    return text;
  }

  TempFolder temp;
  trail::Folder folder{temp.path(), "0123456789abcdef"};
};

}  // namespace adit::test
