#include "apply/etl/row_matcher.hpp"

#include <map>

#include "tests/base/property.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test {
namespace {

using etl::RowMatcher;
using MatchedRow = std::vector<std::pair<Form, std::string>>;

MatchedRow matched_row(const std::vector<Cell>& cells) {
  MatchedRow row;
  for (const Cell& cell : cells) row.emplace_back(cell.form, cell.bytes);
  return row;
}

TEST_CASE("the matcher reports exactly the rows that one side has more often, however it spills") {
  check_property(60, [] {
    const TempFolder folder;
    const auto key_size = static_cast<size_t>(any_between(0, 1));
    RowMatcher matcher(folder.path() / "buckets", key_size, any_of<size_t>({1, 40, 1 << 20}));
    std::map<MatchedRow, int64_t> balances;
    const int64_t rows = any_between(0, 40);
    for (int64_t count = 0; count < rows; ++count) {
      const std::array texts = {any_text({"a", std::string(1, '\0')}, 0, 2), any_text({"a"}, 0, 1)};
      const std::vector<Cell> cells = {{Form::Text, texts[0]},
                                       any_flag() ? Cell{} : Cell{Form::Text, texts[1]}};
      const bool from_source = any_flag();
      matcher.add(from_source ? RowMatcher::Side::Source : RowMatcher::Side::Target, cells);
      balances[matched_row(cells)] += from_source ? 1 : -1;
    }
    int64_t matched = 0;
    const auto take = [&](const RowMatcher::Mismatch& mismatch) {
      const bool paired = !mismatch.source.empty() && !mismatch.target.empty();
      const bool rightly = !paired || (key_size == 1 && mismatch.source[0] == mismatch.target[0] &&
                                       mismatch.source != mismatch.target);
      RC_ASSERT(rightly);
      if (!mismatch.source.empty()) balances[matched_row(mismatch.source)] -= mismatch.copies;
      if (!mismatch.target.empty()) balances[matched_row(mismatch.target)] += mismatch.copies;
    };
    matcher.finish(take, [&](int64_t so_far) { matched = so_far; });
    for (const auto& entry : balances) RC_ASSERT(entry.second == 0);
    RC_ASSERT(matched == rows);
  });
}

}  // namespace
}  // namespace adit::test
