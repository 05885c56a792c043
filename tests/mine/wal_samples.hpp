#pragma once

#include <string>
#include <vector>

#include "tests/mine/wal_writer.hpp"

/// The seeds of the physical log's fuzzer.
namespace adit::test::physical {

/// Inputs for `decode_wal`, all sound.
inline std::vector<std::string> wal_samples() {
  const std::vector<Step> steps = {{"abc", 3, 20}, {"d", 9, 4}, {"and so it ends"}};
  const size_t size = expanded(steps).size();
  std::vector<std::string> inputs;
  std::vector<Datum> values;
  for (const Sample& sample : sample_values()) {
    const std::shared_ptr<const wal::Storage> storage = storage_of(sample.type);
    const size_t type = values.size();
    inputs.push_back(packed('V', u8(type)) + values.emplace_back(datum(*storage, sample.stored)).bytes);
    if (storage->element) continue;
    inputs.push_back(packed('V', u8(128 + type)) +
                     long_varlena(stored_array({{2}}, {datum(*storage, sample.stored, true), {}})));
    if (sample.type != "text") continue;
    for (const std::string& stored : {pglz(steps), lz4(steps)})
      inputs.push_back(packed('V', u8(type)) + long_varlena(stored, true));
  }
  inputs.push_back('T' + stored_row(values));
  inputs.push_back('T' + stored_row({values[0], {}, values[2]}));

  const auto pointing = [&](size_t stored_size) {
    return stored_row({{packed(1), 4}, {toast_pointer(9, size, stored_size)}});
  };
  const auto chunk = [](int32_t sequence, const std::string& bytes) {
    return heap_insert(30, chunk_row(9, sequence, bytes), items_toast);
  };
  Draft imaged = heap_update(30, item_row(1, "a"), pointing(size));
  imaged.blocks = {{items, pointing(size), "image", 5}, {items, "", "image", 1}};
  const std::vector<std::vector<Draft>> histories = {
      {heap_insert(30, stored_row(values), all_types), commit(30)},
      {imaged, heap_delete(30, item_row(1)), multi_insert(30, {item_row(2, "b"), item_row(3)}), commit(30)},
      {chunk(0, expanded(steps).substr(0, 9)), chunk(1, expanded(steps).substr(9)),
       heap_insert(30, pointing(size)), chunk(0, pglz(steps)), heap_insert(30, pointing(pglz(steps).size())),
       commit(30)},
      {under(30, speculative_insert(31, item_row(1))), speculation_end(31, true),
       under(30, speculative_insert(32, item_row(2))), speculation_end(32, false), rollback(32),
       commit(30, {31})},
      {logical_message(30, "adit", "{}"),
       {.info = 0x40},
       running_transactions({30}, 31),
       ending({true, 0, 0, 30, own_database, 1, 1, 2, {}, {{-2, own_database, 7}}}, {1, 1, "name"})}};
  for (const std::vector<Draft>& history : histories) {
    LogWriter writer;
    std::string records = "R";
    const auto add = [&](const Draft& draft) {
      writer.add(draft);
      put_sized(records += packed(u8(draft.xid), draft.info, draft.manager), draft.body());
    };
    writer.add_torn(1);
    // The descriptors hold once the last of their authors has committed.
    add(commit(11));
    std::ranges::for_each(history, add);
    inputs.push_back(records);
    inputs.push_back('L' + writer.bytes());
  }
  return inputs;
}

}  // namespace adit::test::physical
