#include "mine/postgresql/wal/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit::wal {
namespace {

/// A type without a codec does no harm in a column that mine does not read.
void require_codecs(const Layout& layout, const Table& table, postgresql::Catalog& catalog) {
  auto described = layout.relation.columns.begin();
  for (const Layout::Attribute& attribute : layout.attributes) {
    if (!attribute.sent) continue;
    const pgoutput::Relation::Column& column = *described++;
    if (attribute.storage->codec != Storage::Codec::Unknown) continue;
    const auto known = std::ranges::find(table.columns, column.name, &Column::name);
    if (known != table.columns.end() && !table.screening.needs(*known)) continue;
    throw Obstacle(fmt::format("{}.{} has the type {}, which only the server decodes",
                               layout.relation.name.text(), column.name,
                               catalog.value("SELECT $1::oid::regtype", {std::to_string(column.type)})));
  }
}

}  // namespace

Engine::Engine(Capture& capture, postgresql::Catalog& catalog, postgresql::Types& types, bool& needs_text)
    : capture_(capture),
      catalog_(catalog),
      types_(types),
      needs_text_(needs_text),
      name_(postgresql::object_name(capture.registry().pipeline)),
      format_(inspect_server(catalog)),
      slot_(check_slot(catalog, name_, capture.position().log)),
      descriptors_(read_descriptors(catalog, name_, format_)),
      validity_(descriptors_, slot_.catalog_xmin),
      feed_(catalog.url(), format_, slot_.restart),
      keeper_(catalog, name_, slot_),
      assembler_(capture.settings().data_dir()) {
  resume();
}

void Engine::suspend() {
  feed_.disconnect();
  capture_.sync(true);
  keeper_.settle(capture_.durable_log(), false);
}

void Engine::resume() {
  owed_ = 0;
  stretch_found_ = false;
  review_tables();
  renew_player();
  feed_.connect(check_slot(catalog_, name_, capture_.position().log).flushed);
}

/// A table's partitions change only with an announcement of its shape, and so only in a stretch.
void Engine::review_tables() {
  capture_.refresh(true);
  for (const CapturedTable& entry : capture_.registry().tables) {
    if (entry.until && *entry.until <= capture_.position().log) continue;
    const Table& table = capture_.latest_shape(entry);
    for (const uint64_t part : table.parts) {
      const auto found = descriptors_.layouts.find(static_cast<Oid>(part));
      found == descriptors_.layouts.end() ? validity_.await_snapshot(descriptors_.read_at)
                                          : require_codecs(found->second, table, catalog_);
    }
  }
}

/// As on a new connection to the slot, each table is described before its next row.
void Engine::renew_player() {
  changes_.emplace(capture_, catalog_, types_, needs_text_);
  player_.emplace(descriptors_, assembler_.spill(),
                  [this](pgoutput::Message& message, int64_t lsn) { changes_->take(message, lsn); });
}

bool Engine::read(Milliseconds budget) {
  const Clock::time_point deadline = Clock::now() + budget;
  // The caller has work that must wait for the end of a transaction.
  if (playing_) {
    play(deadline);
    return false;
  }
  for (uint32_t count = 1;; ++count) {
    const Record* record = feed_.next();
    if (record != nullptr) take(*record);
    if (playing_ && !play(deadline)) return false;
    if (record != nullptr && count % 512 != 0 && !stretch_found_) continue;

    const bool caught_up = record == nullptr && !feed_.is_behind();
    if (owed_ == 0) {
      capture_.reach(feed_.passed());
      if (caught_up) return true;
    } else {
      stretch_found_ = stretch_found_ || caught_up;
    }
    if (stretch_found_ || Clock::now() >= deadline || stop_requested()) return false;
    if (record == nullptr) feed_.wait(budget);
  }
}

bool Engine::play(Clock::time_point deadline) {
  for (bool first = true; player_->play(); first = false) {
    if (!first && Clock::now() >= deadline) return false;
  }
  rows_ += player_->take_count();
  assembler_.forget(outcome_);
  playing_ = false;
  return true;
}

void Engine::take(const Record& record) {
  validity_.see(record);
  try {
    assembler_.take(record, descriptors_);
    if (const std::optional<Running> running = read_running(record)) {
      validity_.see(*running);
      assembler_.forget_before(running->oldest);
      keeper_.pass_restart_point(record.end, running->oldest);
    }
    if (record.manager != Manager::Transaction || !read_outcome(record, format_, outcome_)) return;
  } catch (const Error& error) {
    if (error.fault() != Fault::Damaged) throw;
    throw Obstacle(fmt::format("the record at SCN {} cannot be read: {}", record.lsn, error.cause()));
  }
  if (outcome_.committed) take_commit();
  if (!playing_) assembler_.forget(outcome_);
}

void Engine::take_commit() {
  const bool changes_members = !outcome_.invalidations.empty() && follow_catalogue();
  Pending* pending = assembler_.find(outcome_);
  const bool decodable =
      validity_.covers(outcome_.xid) && !changes_members &&
      (pending == nullptr ||
       (!pending->unreadable && (outcome_.origin == 0 || descriptors_.origins.contains(outcome_.origin))));
  validity_.see(outcome_);
  if (outcome_.database != descriptors_.database || outcome_.lsn < capture_.position().log) return;
  if (owed_ == 0 && decodable) {
    playing_ = pending != nullptr;
    if (playing_) player_->begin(outcome_, *pending);
    return;
  }
  if (owed_ == 0) capture_.reach(outcome_.lsn);
  owed_ = outcome_.end;
  // One stretch should also serve the transactions that are open now.
  assembler_.forget(outcome_);
  const std::optional<Xid> oldest = validity_.holds() ? assembler_.oldest_open() : std::nullopt;
  stretch_found_ = validity_.holds() && (!oldest || validity_.covers(*oldest));
}

/// Reads the descriptors again if the commit has changed them. True if it may have changed a publication's
/// members.
bool Engine::follow_catalogue() {
  const Touched touched(outcome_, descriptors_, format_);
  if (descriptors_.unseen.has_ended(outcome_.xid) || (!touched.general && touched.relations.empty()))
    return touched.membership;
  catalog_.set_streamed(outcome_.xid);
  catalog_.await_streamed();
  Descriptors next =
      read_descriptors(catalog_, name_, format_, touched.general ? std::set<Oid>() : touched.relations);
  const auto is_same = [&](Oid relation) {
    return next.authors[relation] == descriptors_.authors.at(relation);
  };
  if (touched.general ? next.authors == descriptors_.authors
                      : std::ranges::all_of(touched.relations, is_same))
    return touched.membership;
  descriptors_ = touched.general ? std::move(next) : read_descriptors(catalog_, name_, format_);
  validity_.await_snapshot(descriptors_.read_at);
  review_tables();
  renew_player();
  return touched.membership;
}

void Engine::confirm(bool last) {
  if (last) {
    feed_.disconnect();
    keeper_.settle(capture_.durable_log(), true);
  } else {
    feed_.keep_alive();
    keeper_.keep(capture_.durable_log());
  }
}

}  // namespace adit::wal
