#include "publish/cyfile_control.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include "base/failpoint.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

constexpr size_t control_size = 512;
constexpr std::string_view control_version = "00000000";
constexpr size_t crc_at = 8;
constexpr size_t sequence_at = 16;
constexpr size_t offset_at = 24;

void store_little(std::string& bytes, size_t at, uint64_t value, size_t size) {
  for (size_t index = 0; index < size; ++index) bytes[at + index] = static_cast<char>(value >> (8 * index));
}

int64_t load_little(std::string_view bytes, size_t at) {
  uint64_t value = 0;
  for (size_t index = 8; index-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[at + index]);
  return static_cast<int64_t>(value);
}

std::optional<CyfileMark> read_control(const Path& path) {
  const std::optional<File> file = File::open_if_present(path);
  std::string bytes;
  if (file) file->read_at(0, control_size + 1, bytes);
  return decode_control(bytes);
}

/// In place, since a reader may keep the file open.
void write_control(const Path& path, CyfileMark mark) {
  if (!std::filesystem::exists(path)) return replace_file(path, encode_control(mark));
  File file = File::open_to_write(path);
  file.write_at(0, encode_control(mark));
  if (file.size() > control_size) file.truncate(control_size);
  failpoint("cyfile_control_written");
  file.sync();
}

}  // namespace

std::string encode_control(CyfileMark mark) {
  std::string bytes(control_version);
  bytes.resize(control_size);
  store_little(bytes, sequence_at, mark.sequence, 8);
  store_little(bytes, offset_at, mark.offset, 8);
  store_little(bytes, crc_at, ::crc32(0, reinterpret_cast<const Bytef*>(bytes.data() + sequence_at), 16), 4);
  return bytes;
}

std::optional<CyfileMark> decode_control(std::string_view bytes) {
  if (bytes.size() != control_size) return std::nullopt;
  const CyfileMark mark{load_little(bytes, sequence_at), load_little(bytes, offset_at)};
  if (mark.sequence < 1 || mark.offset < 0 || encode_control(mark) != bytes) return std::nullopt;
  return mark;
}

Path CyfileNames::data(int64_t sequence) const {
  return fmt::format("{}_{}.dat", stem.string(), sequence);
}

std::vector<int64_t> CyfileNames::sequences() const {
  std::vector<int64_t> found;
  for (const std::string& name : list_folder(stem.parent_path())) {
    const std::string bare = Path(name).stem();
    const std::optional<int64_t> sequence = to_integer(bare.substr(bare.rfind('_') + 1));
    if (sequence && data(*sequence).filename() == name) found.push_back(*sequence);
  }
  return found;
}

std::optional<CyfileMark> read_mark(const CyfileNames& names) {
  return std::max(read_control(names.control()), read_control(names.mirror()));
}

int64_t last_commit_in(const CyfileNames& names) {
  // Only table and give-up records, which hold no values, follow the last commit record.
  constexpr std::string_view lead = "\nX,C,\"";
  constexpr uint64_t most_read = uint64_t{16} << 20;
  const CyfileMark mark = read_mark(names).value_or(CyfileMark{});
  std::string tail;
  for (int64_t sequence = mark.sequence; sequence > 0; --sequence) {
    const std::optional<File> file = File::open_if_present(names.data(sequence));
    if (!file) break;
    const uint64_t end = sequence == mark.sequence ? mark.offset : file->size();
    file->read_at(end - std::min(end, most_read), std::min(end, most_read), tail);
    const size_t at = tail.rfind(lead);
    if (at == std::string::npos) continue;
    const std::string_view rest = std::string_view(tail).substr(at + lead.size());
    return to_integer(rest.substr(0, rest.find('"'))).value_or(0);
  }
  return 0;
}

void write_mark(const CyfileNames& names, CyfileMark mark) {
  write_control(names.control(), mark);
  write_control(names.mirror(), mark);
}

void mend_mark(const CyfileNames& names, CyfileMark mark) {
  const bool mirror_is_sound = read_control(names.mirror()).has_value();
  if (!read_control(names.control()) && (mirror_is_sound || std::filesystem::exists(names.control()))) {
    log::warn(fmt::format("{} was damaged or missing, and is mended{}", names.control().string(),
                          mirror_is_sound ? " from its mirror" : ""));
  }
  // While one is written the other must be sound and durable, which a killed process may not have left so.
  if (std::filesystem::exists(names.control())) File::open_to_write(names.control()).sync();
  if (mirror_is_sound) {
    File::open_to_write(names.mirror()).sync();
  } else {
    write_control(names.mirror(), mark);
  }
  sync_folder(names.stem.parent_path());
  write_mark(names, mark);
}

}  // namespace adit
