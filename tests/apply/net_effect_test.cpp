#include "apply/mirror/net_effect.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "tests/base/property.hpp"

namespace adit::mirror {
namespace {

using test::any_between;

/// A row is a key and a value, each one letter.
std::string any_small_row() {
  std::string row;
  for (const int choices : {3, 1})
    append_cell(row, {Form::Text, std::string(1, static_cast<char>('a' + any_between(0, choices)))});
  return row;
}

struct ModelTable {
  bool keyed;
  std::multiset<std::string> rows;

  bool has_key_of(Row row) const {
    return keyed && std::ranges::any_of(rows, [&](const std::string& other) {
             return prefix_of(other, 1) == prefix_of(row, 1);
           });
  }
  bool remove(Row row) { return row.empty() || !rows.extract(std::string(row)).empty(); }
  bool insert(Row row) { return row.empty() || (!has_key_of(row) && rows.emplace(row) != rows.end()); }

  /// In the order of a batch's statements.
  bool apply(const NetEffect& effect) {
    bool fits = true;
    for (const NetEffect::Entry& entry : effect.entries()) {
      if (keyed && entry.before.empty() && entry.after.empty()) fits = fits && !has_key_of(entry.passer);
    }
    for (const NetEffect::Entry& entry : effect.entries()) {
      for (int64_t copy = 0; copy < (keyed ? 1 : entry.removed); ++copy) fits = fits && remove(entry.before);
    }
    for (const NetEffect::Entry& entry : effect.entries()) {
      for (int64_t copy = 0; copy < (keyed ? 1 : entry.added); ++copy) fits = fits && insert(entry.after);
    }
    return fits;
  }
};

TEST_CASE("a net effect fits a table exactly if its changes do one by one, and leaves the same rows") {
  test::check_property(2000, [] {
    const Shape shape{.key_size = static_cast<size_t>(any_between(0, 1)), .every_change = test::any_flag()};
    ModelTable source{shape.key_size == 1};
    for (int count = 0; count < 3; ++count) source.insert(any_small_row());
    ModelTable singly = source;
    if (test::any_flag()) singly.remove(any_small_row()) || singly.insert(any_small_row());
    ModelTable batched = singly;

    NetEffect effect(shape);
    std::deque<std::string> rows;
    bool fits = true;
    for (Scn scn = 1; scn <= 8; ++scn) {
      const bool has_old = !source.rows.empty() && any_between(0, 2) > 0;
      const Row old_row = rows.emplace_back(
          has_old ? *std::next(source.rows.begin(), any_between(0, std::ssize(source.rows) - 1)) : "");
      source.remove(old_row);
      Row new_row = rows.emplace_back(any_between(0, 2) > 0 ? any_small_row() : "");
      if (!source.insert(new_row)) new_row = {};
      if (old_row.empty() && new_row.empty()) continue;
      if (!effect.add({.key = {scn, 1}, .old_row = old_row, .new_row = new_row})) {
        RC_ASSERT(shape.every_change);
        break;
      }
      fits = fits && singly.remove(old_row) && singly.insert(new_row);
    }
    RC_ASSERT(batched.apply(effect) == fits);
    RC_ASSERT(!fits || batched.rows == singly.rows);
  });
}

TEST_CASE("a held row gives back its cells, in the order of the shape") {
  test::check_property(200, [] {
    std::deque<std::string> bytes;
    std::vector<Cell> cells(any_between(1, 5));
    Shape shape;
    for (Cell& cell : cells) {
      const auto form = static_cast<Form>(any_between(0, form_count - 1));
      cell = {form, bytes.emplace_back(test::any_bytes(size_of(form) == variable_size ? any_between(0, 200)
                                                                                      : size_of(form)))};
      shape.columns.push_back({cells.size() - 1 - shape.columns.size()});
    }
    std::string row;
    const bool whole = append_row(row, cells, shape);
    RC_ASSERT(whole == (std::ranges::count(cells, Form::NotSent, &Cell::form) == 0));
    RC_ASSERT(whole == is_whole(row, cells.size()));
    std::vector<Cell> read(cells.size());
    read_row(row, read);
    RC_ASSERT(std::equal(read.begin(), read.end(), cells.rbegin()));
  });
}

}  // namespace
}  // namespace adit::mirror
