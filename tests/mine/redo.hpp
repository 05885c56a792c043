#pragma once

#include <fmt/core.h>

#include "base/text.hpp"
#include "mine/oracle/assembler.hpp"
#include "mine/oracle/redo/blocks.hpp"

namespace adit::test {

/// As `I a|-|?` or `U a|b > a|c`, with `-` for NULL and `?` for what the log lacks; or `! what` for a
/// refusal.
inline std::string spell_change(const oracle::RowChange& change) {
  if (change.head.refused) return "! " + std::string(change.refusal);
  const auto spell = [](std::span<const oracle::Stored> row) {
    std::vector<std::string> values;
    for (const oracle::Stored& value : row) {
      values.emplace_back(value.state != oracle::Stored::State::Known ? "?"
                          : value.bytes.empty()                       ? "-"
                                                                      : value.bytes);
    }
    return join(values, "|");
  };
  if (change.head.statement == oracle::Statement::Insert) return "I " + spell(change.new_row);
  if (change.head.statement == oracle::Statement::Delete) return "D " + spell(change.old_row);
  return fmt::format("U {} > {}", spell(change.old_row), spell(change.new_row));
}

/// Gives the records of a log to the assembler, and returns the changes that are committed.
inline std::vector<std::string> changes_in_log(std::string_view log, oracle::Assembler& assembler) {
  const oracle::LogHeader header = oracle::LogHeader::parse(log).value();
  std::vector<std::string> changes;
  oracle::Group group;
  for (uint32_t number = oracle::LogHeader::first_block; number < header.blocks;) {
    const oracle::Place place{header.sequence, number};
    group.begin(header, number);
    for (bool whole = false; !whole; ++number) {
      const std::string_view block = log.substr(size_t{number} * header.block_size, header.block_size);
      if (state_of_block(block, header, number) != oracle::BlockState::Sound)
        throw_malformed("a block is unsound");
      whole = group.add(block);
    }
    for (const oracle::Record& record : group.records()) {
      if (assembler.take(record, header.format, place) == nullptr) continue;
      while (const oracle::RowChange* change = assembler.next_change())
        changes.push_back(spell_change(*change));
    }
  }
  return changes;
}

}  // namespace adit::test
