#include "publish/cyfile_folder.hpp"

#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "publish/cyfile_records.hpp"

namespace adit {
namespace {

constexpr size_t cyfile_write_size = size_t{256} << 10;

}  // namespace

CyfileFolder::CyfileFolder(const Settings& settings)
    : settings_(settings), names_(cyfile_names(settings)), state_(CyfileState::load(settings)) {
  sync_folder(settings.data_dir());  // A killed predecessor's last state may be in the page cache only.
  make_folders(names_.stem.parent_path());
  lock();
  find_mark();
  mend_mark(names_, state_.mark);
  for (const int64_t sequence : names_.sequences()) {
    if (sequence > state_.mark.sequence) std::filesystem::remove(names_.data(sequence));
  }
  sequence_ = state_.mark.sequence;
  written_ = state_.mark.offset;
  const std::optional<File> last = File::open_if_present(names_.data(sequence_));
  if ((last ? last->size() : 0) < written_) {
    log::warn(fmt::format("{} was taken away or cut short before it was full, so the next file is begun",
                          names_.data(sequence_).string()));
    ++sequence_;
    written_ = 0;
  }
  open_file();
}

/// Not a FileLock, which each write of the mirror would release as it closes the file.
void CyfileFolder::lock() {
  lock_ = File::open_to_write(names_.mirror());
  if (::flock(lock_->descriptor(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) throw_file_error("lock", names_.mirror());
  throw Error(Fault::Identity, "another pipeline is writing " + names_.control().string(),
              "give each a folder or a file name of its own");
}

void CyfileFolder::find_mark() {
  const std::optional<CyfileMark> found = read_mark(names_);
  const bool moved = found && state_.names.stem.filename() == names_.stem.filename() &&
                     !std::filesystem::exists(state_.names.control());
  if (state_.names.stem == names_.stem || moved) {
    if (found > state_.mark) {
      throw Error(Fault::Identity,
                  fmt::format("{} is ahead of {}: another pipeline has written these files, or this one was "
                              "restored from a backup",
                              names_.control().string(), CyfileState::path(settings_).string()),
                  "give each a folder or a file name of its own; or move the files away");
    }
    state_.names = names_;
    return;
  }
  state_.catch_up_control();
  // Without a control file, nothing says that the data files that are there may be cut.
  const std::vector<int64_t> others = names_.sequences();
  state_.mark = found.value_or(CyfileMark{others.empty() ? 1 : std::ranges::max(others) + 1, 0});
  state_.names = names_;
  state_.heading.clear();
  state_.save(settings_);
}

void CyfileFolder::open_file() {
  file_ = File::open_to_write(names_.data(sequence_));
  file_->truncate(written_);
  sync_folder(names_.stem.parent_path());
}

void CyfileFolder::append(std::string_view records) {
  buffer_ += records;
  if (buffer_.size() >= cyfile_write_size) flush();
}

void CyfileFolder::flush() {
  file_->write_at(written_, buffer_);
  written_ += buffer_.size();
  buffer_.clear();
}

void CyfileFolder::next_file() {
  append(cyfile_end_record);
  flush();
  file_->sync();
  ++sequence_;
  written_ = 0;
  open_file();
  failpoint("cyfile_file_made");
}

void CyfileFolder::publish(Scn scn) {
  const CyfileMark mark{sequence_, static_cast<int64_t>(size())};
  const bool grown = mark != state_.mark;
  if (!grown && scn == state_.scn) return;
  flush();
  failpoint("cyfile_written");
  if (grown) file_->sync();
  state_.scn = scn;
  state_.mark = mark;
  state_.save(settings_);
  failpoint("cyfile_saved");
  if (grown) write_mark(names_, mark);
}

}  // namespace adit
