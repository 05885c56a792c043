#pragma once

#include "apply/mesh/awaited.hpp"
#include "apply/mesh/membership.hpp"
#include "base/retry.hpp"
#include "config/registry.hpp"
#include "trail/reader.hpp"

namespace adit::mesh {

/// What an apply does beyond mirroring when its target is itself mined.
///
/// It marks each transaction with its origin, and with the SCN that it brings the link to. It passes over
/// what other links have applied to its own source, since each node sends its own changes to all the others.
///
/// A change can then overtake one that it followed. But this node's log has the peers' transactions too, in
/// their true order, and the target has each link's position. So before a transaction that shares a token
/// with a peer's earlier one, the link commits, and waits until the target has that one. It only ever waits
/// for what had committed earlier, and holds nothing as it waits, so links cannot wait for each other in a
/// cycle.
class Link {
 public:
  /// One for each connection, to PostgreSQL; null if the apply can be no link.
  static std::unique_ptr<Link> of(Target& target, const Settings& settings, const std::string& apply,
                                  const std::string& pipeline, const Supervision& supervision);

  Link(Target& target, const Settings& settings, std::string apply, std::string pipeline,
       const Supervision& supervision);

  /// Between transactions, for each Applier. `mirrors` says whether it has mirror tables.
  void begin_pass(bool mirrors);
  /// While apply is idle: now and then, finds out whether the target has become a node.
  void look_around(bool mirrors);
  /// Whether changes also go the other way. It may ask the target.
  bool in_mesh();

  /// At a transaction's first item: returns once it may be applied. `commit` ends the target's transaction,
  /// where the link has to wait or to ask.
  void admit(const trail::Reader& reader, trail::Item item, const Registry& registry,
             const std::function<void()>& commit);
  /// For each of its changes: whether it is not to be applied. A stage table takes them all.
  bool passes(const trail::Reader& reader, const Registry& registry);
  void redefine(TableId table);
  /// For each of its events.
  void note_event(const Table& table, const Registry& registry);

  /// After a source transaction: whether the target's should end. Local writers wait for its locks, and the
  /// more it takes in, the likelier a deadlock; so after each new connection it starts with one.
  bool is_full() const;
  bool is_needed(bool mirrors) const { return mirrors || joined_; }
  /// If it is needed: within the target's transaction, once that has all rows. Throws a passing fault if the
  /// target has come to be mined, and the transaction lacks its mark.
  void before_commit(Scn scn);

 private:
  bool comes_directly(const std::string& peer, const std::function<void()>& commit);
  void await_earlier(const trail::Reader& reader, trail::Item item, const std::function<void()>& commit);
  bool is_mirrored(const Table& table, const Registry& registry) const;
  bool would_overwrite(const Table& table);
  void refresh();
  /// Until `obstacle` gives no more.
  void wait(const std::function<std::optional<Error>()>& obstacle);

  Target& target_;
  const Settings& settings_;
  std::string apply_;
  std::string pipeline_;
  const Supervision& supervision_;
  std::optional<Inbound> joined_;

  std::map<std::string, Inbound> others_;
  /// For each pipeline whose mark has been met: whether the target has its changes without this link.
  std::map<std::string, bool> direct_;
  std::map<std::string, Awaited> awaited_;
  std::optional<Tokens> tokens_;
  Interval refreshes_{Milliseconds(1000)};
  Interval key_readings_{Milliseconds(60'000)};

  /// Of the transaction at hand. `tracked_` is null unless the target may still lack it.
  bool passing_ = false;
  Awaited* tracked_ = nullptr;
  Scn peer_scn_ = 0;
  /// The tables that it has made in place of earlier ones.
  std::set<TableId> remade_;

  int64_t changes_ = 0;
  int64_t room_ = 1;
};

}  // namespace adit::mesh
