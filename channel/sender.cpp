#include "channel/sender.hpp"

#include <fmt/core.h>

#include "config/registry.hpp"
#include "trail/load.hpp"

namespace adit::channel {
namespace {

/// Only mine's own status file wakes a sender. All else is looked for this often.
constexpr Milliseconds look_period{100};
constexpr Milliseconds look_period_for_load{10};
constexpr Milliseconds head_period{250};

}  // namespace

std::optional<std::string_view> Sender::next() {
  if (!rest_.bytes.empty()) {
    cut_piece();
    return parcel_;
  }
  if ((awaited_.empty() && step()) || look_again() || (awaited_.empty() && step())) return parcel_;
  return std::nullopt;
}

void Sender::wait() {
  const Path status = folder().mine_status().parent_path();
  if (!watch_ && std::filesystem::is_directory(status)) {
    watch_.emplace(status);
    return;  // What was written before the watch began would not wake it.
  }
  const Milliseconds period =
      kind_ == Of::Original && !holding_.loads.empty() ? look_period_for_load : look_period;
  watch_ ? watch_->wait(period) : wait_readable(-1, period);
}

void Sender::run(const Take& take, const std::function<void(Head&)>& complete) {
  for (Clock::time_point head_due;;) {
    const std::optional<std::string_view> parcel = next();
    if (!take(parcel.value_or(""))) return;
    if (Clock::now() >= head_due) {
      Head head{.progress = trail::known_progress(folder().mine_status()), .awaited = awaited_};
      complete(head);
      if (!take(static_cast<char>(Parcel::Head) + to_text(head))) return;
      head_due = Clock::now() + head_period;
    }
    if (!parcel) wait();
  }
}

bool Sender::look_again() {
  awaited_.clear();
  // In this order, the original's rules are never older than its status.
  const std::optional<trail::Progress> status = trail::read_progress(folder().mine_status());
  const Path path = SharedRegistry::path_in(root_);
  std::optional<SharedRegistry> registry;
  // A mount may have cached the stamp, but looks again when the file is opened.
  if (const std::string stamp = file_stamp(path);
      stamp != registry_stamp_ || (kind_ == Of::Copy && status && status->revision > revision_)) {
    registry = SharedRegistry::parse(read_file(path).value_or(""));
    if (registry) registry_stamp_ = stamp;
  }
  const bool is_new = registry && (registry->revision > revision_ || registry->pipeline != pipeline_);
  if (is_new) {
    pipeline_ = registry->pipeline;
    revision_ = registry->revision;
    parcel_ = static_cast<char>(Parcel::Registry) + registry->text;
  }
  if (pipeline_.empty() || (kind_ == Of::Copy && status && status->revision > revision_)) {
    awaited_ = path;
  } else if (status) {
    end_ = status->place;
  }
  return is_new;
}

bool Sender::step() {
  if (end_.file == 0) return false;
  if (!holding_.loads.empty()) return step_in_load();
  if (holding_.place.file == 0) return seek();
  const trail::Place place = holding_.place;
  if (place.file < end_.file && !following_) {
    const std::optional<trail::BlockFile> following = open(folder().file(place.file + 1), place.file + 1);
    if (!following) return lacks(place.file + 1);
    following_ = following->header();
  }
  if (following_ && holding_.leads_to(*following_)) return enter(*following_);
  // A copy's status may be older than the one before it.
  if (kind_ == Of::Copy && place.reaches(end_)) return false;
  if (!file_ && !open_current()) return lacks(place.file);
  if (place.reaches(end_)) return false;
  if (!file_->read(place.offset, following_ ? following_->previous_size : end_.offset))
    return lacks(place.file);
  rest_ = {0, place, file_->block()};
  holding_.pass(file_->block());
  cut_piece();
  return true;
}

bool Sender::open_current() {
  file_ = open(folder().file(holding_.place.file), holding_.place.file);
  if (!file_ || holding_.last_block == 0) return file_.has_value();
  if (file_->read(holding_.last_block, holding_.place.offset) &&
      load<uint64_t>(file_->block().data()) == holding_.last_checksum) {
    return true;
  }
  if (kind_ == Of::Copy) return false;
  throw gap(fmt::format(
      "{} is not the file that the other machine has had, so the trail was restored from a backup",
      folder().file(holding_.place.file).string()));
}

bool Sender::step_in_load() {
  const Holding::Load load = holding_.loads.front();
  const Path path = folder().load_file(load.stream);
  if (!load_ || load_->header().previous_scn != load.scn) {
    // The draft is looked for first, since it may become the file at any moment.
    if (kind_ == Of::Original && std::filesystem::exists(trail::draft_of(path))) return false;
    load_ = open(path, 1);
  }
  // A stream's number is used again once it has been deleted.
  if (!load_ || load_->header().previous_scn != load.scn || !load_->read(load.offset, load_->size())) {
    if (lacks(path, holding_.place.file)) return true;
    // So that a load that takes long is seen to move.
    if (const std::optional<File> draft = File::open_if_present(trail::draft_of(path)))
      awaited_ += fmt::format(" (mine has written {} bytes of it)", draft->size());
    return false;
  }
  rest_ = {load.scn, {1, load.offset}, load_->block()};
  holding_.pass_of_load(load_->block());
  cut_piece();
  return true;
}

/// Any file that begins early enough will do. The oldest one here need not be the oldest that mine has.
bool Sender::seek() {
  const uint32_t first = folder().first_file();
  const std::vector<uint32_t> numbers = folder().files();
  for (size_t index = numbers.size(); index-- > 0;) {
    const uint32_t number = numbers[index];
    const std::optional<trail::BlockFile> file =
        number <= end_.file ? open(folder().file(number), number) : std::nullopt;
    if (!file) continue;
    const trail::FileHeader& header = file->header();
    // At the first, the far side's reader names the gap, if there is one.
    if (header.previous_scn <= holding_.commit_scn || header.restart || number == first) return enter(header);
  }
  if (kind_ == Of::Original && !numbers.empty()) {
    if (const auto oldest = open(folder().file(numbers.front()), numbers.front()))
      return enter(oldest->header());
  }
  return lacks(first);
}

bool Sender::enter(const trail::FileHeader& header) {
  parcel_ = static_cast<char>(Parcel::File) + trail::encode_header(header);
  holding_.enter(header);
  following_.reset();
  file_.reset();
  load_.reset();
  return true;
}

bool Sender::lacks(uint32_t number) {
  return lacks(folder().file(number), number);
}

/// `path` is missing or damaged. It would be deleted with the file `number`.
bool Sender::lacks(const Path& path, uint32_t number) {
  // Next time each is opened anew, since a tool may replace it.
  following_.reset();
  file_.reset();
  load_.reset();
  const uint32_t first = folder().first_file();
  const std::optional<trail::BlockFile> oldest = open(folder().file(first), first);
  if (number < first && oldest && oldest->header().restart) return enter(oldest->header());
  const bool deleted = number < first && !std::filesystem::exists(path);
  if (kind_ == Of::Copy && !(deleted && oldest)) {
    awaited_ = deleted ? folder().file(first) : path;
    return false;
  }
  if (!std::filesystem::exists(path))
    throw gap(fmt::format("the other machine needs {}, which mine no longer has", path.string()));
  throw malformed(fmt::format(
      "the trail file {} is damaged, or is not the one that the other machine has had", path.string()));
}

std::optional<trail::BlockFile> Sender::open(const Path& path, uint32_t number) const {
  try {
    return trail::BlockFile(path, pipeline_, number);
  } catch (const Error& error) {
    const bool stale = kind_ == Of::Copy && error.fault() == Fault::Identity;
    if (error.fault() != Fault::Gap && error.fault() != Fault::Damaged && !stale) throw;
    return std::nullopt;
  }
}

void Sender::cut_piece() {
  const size_t size = std::min(rest_.bytes.size(), largest_piece);
  put_piece(parcel_, {rest_.load, rest_.place, rest_.bytes.substr(0, size)});
  rest_.bytes.remove_prefix(size);
  rest_.place.offset += size;
}

}  // namespace adit::channel
