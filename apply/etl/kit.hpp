#pragma once

#include <optional>
#include <vector>

#include "apply/etl/consumers.hpp"
#include "ddlgen/etl/kept_table.hpp"

namespace adit::etl {

/// A pipeline's stage tables in one target, as the ETL kit finds them. It needs neither the source nor the
/// trail. Adit's own tables must exist.
class Kit {
 public:
  Kit(Target& target, std::string pipeline);

  Target& target() { return target_; }
  Consumers& consumers() { return consumers_; }
  const std::string& pipeline() const { return pipeline_; }
  /// In the order of their source tables' names. One that apply has not seen since an upgrade has revision 0.
  const std::vector<Stage>& stages() const { return stages_; }

  TableName kept_name_of(const Stage& stage, Kept kind) const;
  /// Throws if a table of that name exists and is not kept from this stage table.
  KeptTable kept(const Stage& stage, Kept kind);

  /// The highest SCN from `after` to `until` up to which no commit after `after` is later than `time`, in any
  /// table. Commit times can step backwards, so later commits may still be earlier than `time`.
  Scn position_at(int64_t time, Scn after, Scn until, const Target::Reading& reading = {});
  /// Whether any table has a row from a commit after `after`, up to and including `until`.
  bool has_rows(Scn after, Scn until);

  /// Throws what the step would refuse with.
  void check(const Step& step);
  /// Checks and runs each step. After a failure the connection must be closed, which rolls back.
  void run(const Script& script, const Target::Reading& reading = {});

 private:
  std::optional<Scn> first_commit(const Stage& stage, Scn after, Scn until, const std::string& condition,
                                  const Target::Reading& reading);

  Target& target_;
  std::string pipeline_;
  Consumers consumers_;
  std::vector<Stage> stages_;
  /// The stage tables' names, by schema.
  std::map<std::string, std::set<std::string>> names_;
};

/// The tables in groups that one transaction can hold: a server has only so many locks.
std::vector<std::vector<KeptTable>> in_transactions(const std::vector<KeptTable>& tables);

}  // namespace adit::etl
