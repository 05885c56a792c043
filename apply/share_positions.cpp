#include "apply/share_positions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

std::string division_text(int64_t count) {
  return count == 1 ? "one apply for all tables" : fmt::format("{} shares", count);
}

/// Oracle reserves the word.
std::string share_column(const Target& target) {
  return target.dialect().sql_name("share");
}

}  // namespace

std::vector<Scn> SharePositions::all() const {
  std::vector<Scn> positions;
  if (target_.columns_of({"", "adit_shares"}).empty()) return positions;
  for (const auto& row : target_.query(
           "SELECT applied_scn FROM adit_shares WHERE pipeline = :1 ORDER BY " + share_column(target_), 1,
           {pipeline_}))
    positions.push_back(to_integer(row[0]).value_or(0));
  return positions;
}

void SharePositions::divide(int64_t count, Scn position, const std::string& apply) const {
  const std::vector<Scn> earlier = all();
  const int64_t earlier_count = std::max<int64_t>(std::ssize(earlier), 1);
  const std::string change = fmt::format("the target has had {}, and APPLY_SHARE asks for {}",
                                         division_text(earlier_count), division_text(count));
  try {
    for (int64_t number = 1; number <= earlier_count; ++number)
      target_.claim(Share{number, earlier_count}.claim_key(pipeline_));
  } catch (const Error& error) {
    if (error.fault() != Fault::Busy) throw;
    throw Error(Fault::Identity, change + ", but one of those is still at work",
                "correct APPLY_SHARE; or, to change the number, stop them all first");
  }
  const Scn scn = earlier.empty() ? position : earlier.front();
  const std::string level = std::to_string(scn);
  // Each statement fails to match if an apply that could not be kept out has moved meanwhile.
  const bool level_now =
      target_.execute("DELETE FROM adit_shares WHERE pipeline = :1 AND applied_scn = :2",
                      {pipeline_, level}) == std::ssize(earlier) &&
      target_.execute(
          "UPDATE adit_position SET apply = :1, applied_scn = :2 WHERE pipeline = :3 AND applied_scn <= :4",
          {count == 1 ? apply : owner, level, pipeline_, level}) == 1;
  if (!level_now) {
    throw Error(
        Fault::Identity,
        fmt::format("{}, but those stand at different commits ({})", change, fmt::join(earlier, ", ")),
        "stop mine, and run SYNC APPLY for each with its earlier APPLY_SHARE; then change it");
  }
  for (int64_t number = 1; count > 1 && number <= count; ++number) {
    target_.execute(
        fmt::format("INSERT INTO adit_shares (pipeline, {}, shares, applied_scn) VALUES (:1, :2, :3, :4)",
                    share_column(target_)),
        {pipeline_, std::to_string(number), std::to_string(count), level});
  }
  log::info(fmt::format("after SCN {}, the target has {}", scn, division_text(count)));
}

void SharePositions::begin_after(Scn scn) const {
  target_.begin();
  target_.lock_schema();
  if (std::ranges::all_of(all(), [](Scn position) { return position == 0; }))
    target_.execute("UPDATE adit_shares SET applied_scn = :1 WHERE pipeline = :2",
                    {std::to_string(scn), pipeline_});
  target_.commit();
}

bool SharePositions::commit_at(const Share& share, Scn before, Scn scn) const {
  return target_.commit_with(fmt::format("UPDATE adit_shares SET applied_scn = :1 WHERE pipeline = :2 AND {} "
                                         "= :3 AND shares = :4 AND applied_scn = :5",
                                         share_column(target_)),
                             {std::to_string(scn), pipeline_, std::to_string(share.number),
                              std::to_string(share.count), std::to_string(before)});
}

void SharePositions::follow_slowest() const {
  // Apart from the share's own transaction: of two that commit together, neither would see the other's row.
  target_.execute(
      "UPDATE adit_position SET applied_scn = (SELECT min(applied_scn) FROM adit_shares WHERE pipeline = :1) "
      "WHERE pipeline = :2 AND applied_scn < (SELECT min(applied_scn) FROM adit_shares WHERE pipeline = :3)",
      {pipeline_, pipeline_, pipeline_});
}

}  // namespace adit
