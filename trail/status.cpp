#include "trail/status.hpp"

#include "base/bytes.hpp"
#include "base/checksum.hpp"
#include "base/copied_file.hpp"
#include "change/table_json.hpp"

namespace adit::trail {
namespace {

constexpr std::string_view status_magic = "ADITFCS\n";
constexpr uint32_t status_version = 1;

File open_with_folder(const Path& path) {
  make_folders(path.parent_path());
  return File::open_to_write(path);
}

}  // namespace

std::optional<Progress> read_progress(const Path& path) {
  // The file is rewritten in place, so a read can catch half of a write.
  for (int tries = 0; tries < 5; ++tries) {
    const std::string bytes = read_file(path).value_or("");
    if (!bytes.starts_with(status_magic) || bytes.size() < status_magic.size() + sizeof(uint64_t))
      return std::nullopt;
    const std::string_view body(bytes.data(), bytes.size() - sizeof(uint64_t));
    if (checksum(body) != load<uint64_t>(body.data() + body.size())) continue;
    Cursor cursor(body.substr(status_magic.size()));
    require_version(cursor.get<uint32_t>(), status_version, path.string());
    return Progress{{cursor.get<uint32_t>(), cursor.get<uint64_t>()},
                    cursor.get<int64_t>(),
                    {cursor.get<uint32_t>(), cursor.get<int64_t>(), ""},
                    cursor.get<uint32_t>(),
                    cursor.done() ? 0 : cursor.get<uint64_t>()};
  }
  return std::nullopt;
}

ProgressFile::ProgressFile(const Path& path)
    : dated_second_(written_second(path)), file_(open_with_folder(path)) {}

void ProgressFile::write(const Progress& progress) {
  if (progress == written_) return;
  std::string bytes(status_magic);
  put(bytes, status_version);
  put(bytes, progress.place.file);
  put(bytes, progress.place.offset);
  put(bytes, progress.commit_scn);
  put(bytes, progress.source.epoch);
  put(bytes, progress.source.log);
  put(bytes, progress.awaited_load);
  if (progress.revision != 0) put(bytes, progress.revision);
  put(bytes, checksum(bytes));
  file_.write_at(0, bytes);
  if (!written_ || progress.revision < written_->revision) file_.truncate(bytes.size());
  written_ = progress;
  dated_ = false;
}

void ProgressFile::date_anew() {
  if (std::exchange(dated_, true)) return;
  date_after(file_.path(), std::max(dated_second_, written_second(file_.path())));
  dated_second_ = written_second(file_.path());
}

}  // namespace adit::trail
