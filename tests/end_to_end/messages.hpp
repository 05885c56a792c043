#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/end_to_end/items.hpp"
#include "tests/support/nats_client.hpp"
#include "tests/support/nats_server.hpp"

namespace adit::test {

// Leaves the pipeline with its source alone, and the table `item` prepared.
inline void capture_item_for_messages(Pipeline& pipeline) {
  write_file(pipeline.ddc_file(), "SET MINE_DATABASE " + pipeline.source().url() + "\n");
  capture_item(pipeline);
}

// In one transaction.
inline void insert_item_range(Pipeline& pipeline, int first, int last) {
  pipeline.source().execute(
      fmt::format("WITH RECURSIVE n(id) AS (SELECT {} UNION ALL SELECT id + 1 FROM n WHERE id < {}) "
                  "INSERT INTO item SELECT id, 'n', 0 FROM n",
                  first, last));
}

inline Lines bodies_of(const std::vector<StoredMessage>& messages) {
  Lines bodies;
  for (const StoredMessage& message : messages) bodies.push_back(message.body);
  return bodies;
}

// Of each JSON text, the members at those pointers, joined by `|`, with `-` for one that is absent.
inline Lines members_of(const Lines& texts, const std::vector<std::string>& pointers) {
  Lines lines;
  for (const std::string& text : texts) {
    const auto document = nlohmann::json::parse(text);
    std::string line;
    for (const std::string& pointer : pointers) {
      const nlohmann::json::json_pointer place(pointer);
      const nlohmann::json value = document.contains(place) ? document.at(place) : "-";
      line.append(line.empty() ? "" : "|")
          .append(value.is_string() ? value.get<std::string>() : value.dump());
    }
    lines.push_back(line);
  }
  return lines;
}

// Empty if the lines are the numbers from 1 to `last`; otherwise where they first are not.
inline std::string break_in_count(const Lines& lines, size_t last) {
  for (size_t index = 0; index < lines.size(); ++index) {
    if (lines[index] != std::to_string(index + 1))
      return fmt::format("number {} is {}", index + 1, lines[index]);
  }
  return lines.size() == last ? "" : fmt::format("there are {}", lines.size());
}

// After the URL: each message is the id alone.
inline constexpr const char* only_ids = " COLUMNS (id) FORMAT DELIMITED '|'";

}  // namespace adit::test
