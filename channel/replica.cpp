#include "channel/replica.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.hpp"
#include "trail/load.hpp"

namespace adit::channel {
namespace {

/// Nothing if it is missing, or its header is damaged.
std::optional<trail::BlockFile> open_if_sound(const Path& path, const std::string& pipeline,
                                              uint32_t number) {
  try {
    return trail::BlockFile(path, pipeline, number);
  } catch (const Error& error) {
    if (error.fault() != Fault::Gap && error.fault() != Fault::Damaged) throw;
    return std::nullopt;
  }
}

/// Of the load in that file; 0 if there is none.
Scn scn_of_load(const Path& path, const std::string& pipeline) {
  const std::optional<trail::BlockFile> file = open_if_sound(path, pipeline, 1);
  return file ? file->header().previous_scn : 0;
}

}  // namespace

Replica::Replica(trail::Folder folder, Scn wanted_after, AwaitReaders await_readers)
    : folder_(std::move(folder)), await_readers_(std::move(await_readers)), status_(folder_.mine_status()) {
  std::vector<uint32_t> numbers = folder_.files();
  for (; !numbers.empty() && !recover(numbers.back()); numbers.pop_back())
    std::filesystem::remove(folder_.file(numbers.back()));
  if (numbers.empty()) holding_ = {.commit_scn = wanted_after};
  recover_loads();
  status_.write(settled_);
}

bool Replica::discard_if_late(const trail::Folder& folder, Scn position) {
  const std::vector<uint32_t> numbers = folder.files();
  if (numbers.empty()) return false;
  const auto oldest = open_if_sound(folder.file(numbers.front()), folder.pipeline(), numbers.front());
  if (oldest && (oldest->header().previous_scn <= position || oldest->header().restart)) return false;
  discard(folder);
  return true;
}

void Replica::discard(const trail::Folder& folder) {
  trail::ProgressFile(folder.mine_status()).write({});
  std::filesystem::remove_all(folder.stream().parent_path());
}

bool Replica::recover(uint32_t number) {
  std::optional<trail::BlockFile> file = open_if_sound(folder_.file(number), folder_.pipeline(), number);
  if (!file) return false;
  holding_.enter(file->header());
  for (const uint64_t size = file->size(); file->read(holding_.place.offset, size);) {
    holding_.pass(file->block());
    if (file->settled()) note_settled();
  }
  if (settled_.place.file == 0) return false;
  file_ = File::open_to_write(folder_.file(number));
  file_->truncate(holding_.place.offset);
  return true;
}

void Replica::recover_loads() {
  std::erase_if(holding_.loads, [&](const Holding::Load& load) {
    const Path path = folder_.load_file(load.stream);
    return scn_of_load(path, folder_.pipeline()) >= load.scn ||
           scn_of_load(trail::draft_of(path), folder_.pipeline()) > load.scn;
  });
  for (const uint32_t stream : folder_.load_streams()) {
    const Path path = folder_.load_file(stream);
    if (!std::filesystem::exists(path) &&
        std::ranges::count(holding_.loads, stream, &Holding::Load::stream) == 0)
      std::filesystem::remove_all(path.parent_path());
  }
  for (const Holding::Load& load : holding_.loads) begin_load(load);
  if (holding_.loads.empty()) return;

  const uint32_t stream = holding_.loads.front().stream;
  const Path draft = trail::draft_of(folder_.load_file(stream));
  trail::BlockFile file(draft, folder_.pipeline(), 1);
  for (const uint64_t size = file.size(); file.read(holding_.loads.front().offset, size);) {
    if (holding_.pass_of_load(file.block())) return finish_load(stream);
  }
  File::open_to_write(draft).truncate(holding_.loads.front().offset);
}

const Holding& Replica::resume() {
  std::string().swap(partial_);
  return holding_;
}

void Replica::take_file(std::string_view header) {
  const trail::FileHeader next = trail::decode_header(header, "a trail file from the other machine");
  if (next.number <= holding_.place.file) return;
  if (next.pipeline != folder_.pipeline()) throw_malformed("a file of another pipeline has arrived");
  if (holding_.place.file != 0 && !next.restart && (!holding_.leads_to(next) || !holding_.loads.empty())) {
    throw gap(fmt::format("the trail file {:08x} does not follow what has arrived of {:08x}", next.number,
                          holding_.place.file));
  }
  // The rest of the old trail will never come.
  for (const Holding::Load& load : holding_.loads) trail::LoadWriter::cancel(folder_, load.stream);
  if (file_) {
    file_->truncate(settled_.place.offset);
    file_->sync();
  }
  file_.reset();
  partial_.clear();
  header_ = header;
  holding_.enter(next);
}

void Replica::take_piece(const Piece& piece) {
  const bool loading = !holding_.loads.empty();
  const Scn load = loading ? holding_.loads.front().scn : 0;
  trail::Place end = loading ? trail::Place{1, holding_.loads.front().offset} : holding_.place;
  end.offset += partial_.size();
  const trail::Place piece_end{piece.place.file, piece.place.offset + piece.bytes.size()};
  const bool had = piece.load == load ? end.reaches(piece_end)
                   : piece.load == 0  ? holding_.place.reaches(piece_end)
                                      : piece.load <= (loading ? load : holding_.commit_scn);
  if (had) return;
  if (piece.load != load || piece.place != end)
    throw gap(fmt::format("a part of the trail file {:08x} was lost on the way", holding_.place.file));

  std::string_view block = piece.bytes;
  if (!partial_.empty() || trail::size_of_block(block) != block.size()) block = partial_.append(block);
  if (block.size() < trail::size_of_block(block)) return;
  end.offset -= block.size() - piece.bytes.size();
  if (!trail::is_sound_block(block, end))
    throw_malformed(
        fmt::format("a block of the trail file {:08x} was damaged on the way", holding_.place.file));
  loading ? take_block_of_load(block) : take_block(block);
  partial_.clear();
  if (partial_.capacity() > 4 * largest_piece) partial_.shrink_to_fit();
  failpoint("replica_written");
}

void Replica::take_block(std::string_view block) {
  Holding after = holding_;
  after.pass(block);
  // A reader takes a load without a draft for one that is gone.
  for (const Holding::Load& load : after.loads) begin_load(load);
  if (file_) {
    file_->write_at(holding_.place.offset, block);
  } else {
    make_folders(folder_.stream());
    replace_file(folder_.file(holding_.place.file), header_.append(block));
    file_ = File::open_to_write(folder_.file(holding_.place.file));
  }
  holding_ = std::move(after);
  if (!trail::is_settled_block(block)) return;
  note_settled();
  status_.write(settled_);
}

void Replica::take_block_of_load(std::string_view block) {
  const Holding::Load load = holding_.loads.front();
  File::open_to_write(trail::draft_of(folder_.load_file(load.stream))).write_at(load.offset, block);
  if (holding_.pass_of_load(block)) finish_load(load.stream);
}

void Replica::begin_load(const Holding::Load& load) const {
  const Path path = folder_.load_file(load.stream);
  if (scn_of_load(trail::draft_of(path), folder_.pipeline()) == load.scn) return;
  // Mine uses a stream's number again once it has deleted the stream.
  if (const Scn earlier = scn_of_load(path, folder_.pipeline()); earlier != 0 && earlier < load.scn)
    await_readers_(earlier);
  std::filesystem::remove(path);
  make_folders(path.parent_path());
  replace_file(trail::draft_of(path), trail::encode_header({folder_.pipeline(), 1, load.scn}));
}

void Replica::finish_load(uint32_t stream) const {
  const Path path = folder_.load_file(stream);
  File::open_to_write(trail::draft_of(path)).sync();
  rename_file(trail::draft_of(path), path);
  sync_folder(path.parent_path());
  trail::ProgressFile(folder_.mine_status()).write(settled_);  // Wakes the readers.
}

void Replica::note_settled() {
  settled_ = {holding_.place, holding_.commit_scn, holding_.source};
}

}  // namespace adit::channel
