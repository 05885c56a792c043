#include "trail/load.hpp"

#include <fmt/core.h>

#include "base/failpoint.hpp"

namespace adit::trail {

Path draft_of(const Path& load_file) {
  return load_file.parent_path() / ".draft";
}

LoadOutcome load_outcome(const Folder& folder, uint32_t stream) {
  const Path path = folder.load_file(stream);
  // The draft is looked for first, since it may become the file at any moment.
  if (std::filesystem::exists(draft_of(path))) return LoadOutcome::Running;
  if (!std::filesystem::exists(path)) return LoadOutcome::Absent;
  sync_folder(path.parent_path());  // Nobody may act on an outcome that a power cut could take back.
  BlockFile file(path, folder.pipeline(), 1);
  if (!file.read(file_header_size, file.size())) file.throw_damaged(file_header_size);
  return file.records().starts_with(static_cast<char>(Tag::Cancel)) ? LoadOutcome::Cancelled
                                                                    : LoadOutcome::Finished;
}

bool waits_for_load(const Folder& folder, const Progress& reader) {
  return reader.awaited_load != 0 && load_outcome(folder, reader.awaited_load) == LoadOutcome::Running;
}

uint32_t free_load_stream(const Folder& folder) {
  const std::vector<uint32_t> streams = folder.load_streams();
  return streams.empty() ? 1 : streams.back() + 1;
}

LoadWriter::LoadWriter(const Folder& folder, const Load& load)
    : path_(folder.load_file(load.stream)), load_(load), buffer_(block_header_size, '\0') {
  make_folders(path_.parent_path());
  replace_file(draft_of(path_), encode_header({folder.pipeline(), 1, load.transaction.commit_scn}));
}

void LoadWriter::add(std::span<const Cell> row) {
  const Transaction& transaction = load_.transaction;
  put_change(buffer_,
             {load_.table, Operation::Load, transaction.commit_scn, transaction.commit_time, {}, row},
             transaction);
  if (buffer_.size() >= usual_block_size) write_block();
}

void LoadWriter::cancel(const Folder& folder, uint32_t stream) {
  const Scn scn = BlockFile(draft_of(folder.load_file(stream)), folder.pipeline(), 1).header().previous_scn;
  LoadWriter(folder, {.transaction = {scn}, .stream = stream}).close(Tag::Cancel);
}

void LoadWriter::write_block() {
  seal_block(buffer_.data(), buffer_.size(), {1, offset_}, false);
  // Opened for each block, since a thousand tables may be waiting their turn.
  File::open_to_write(draft_of(path_)).write_at(offset_, buffer_);
  offset_ += buffer_.size();
  buffer_.resize(block_header_size);
  failpoint("load_written");
}

void LoadWriter::close(Tag last) {
  put_mark(buffer_, last);
  write_block();
  std::string().swap(buffer_);
  File::open_to_write(draft_of(path_)).sync();
  rename_file(draft_of(path_), path_);
  sync_folder(path_.parent_path());
  failpoint("load_closed");
}

LoadReader::LoadReader(const Folder& folder, const Load& load)
    : file_(folder.load_file(load.stream), folder.pipeline(), 1) {
  if (file_.header().previous_scn == load.transaction.commit_scn) return;
  throw gap(
      fmt::format("the rows of the load at SCN {} are no longer in the trail", load.transaction.commit_scn));
}

Record LoadReader::next() {
  while (records_.done()) {
    offset_ = next_offset_;
    if (!file_.read(offset_, file_.size())) file_.throw_damaged(offset_);
    next_offset_ += file_.block_size();
    records_ = Cursor(file_.records());
  }
  return get_record(records_);
}

}  // namespace adit::trail
