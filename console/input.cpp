#include "console/input.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/database_url.hpp"
#include "base/wait.hpp"
#include "console/words.hpp"

namespace adit {

bool Script::read_more() {
  buffer_.erase(0, std::exchange(start_, 0));
  require_short_line(buffer_);
  while (!wait_readable(descriptor_, std::chrono::hours(1))) pause_or_give_up({});
  char bytes[16384];
  const ssize_t size = ::read(descriptor_, bytes, sizeof bytes);
  if (size < 0) throw_file_error("read", name_.empty() ? "standard input" : name_);
  buffer_.append(bytes, size);
  return size > 0;
}

std::optional<std::string> Script::next() {
  ++number_;
  if (std::exchange(after_return_, false) && (start_ < buffer_.size() || read_more()) &&
      buffer_[start_] == '\n')
    ++start_;
  size_t end = 0;
  while ((end = buffer_.find_first_of("\r\n", start_)) == std::string::npos) {
    if (read_more()) continue;
    if (buffer_.empty()) return std::nullopt;
    buffer_ += '\n';
  }
  after_return_ = buffer_[end] == '\r';
  const size_t start = std::exchange(start_, end + 1);
  return std::string(without_mark(std::string_view(buffer_).substr(start, end - start)));
}

std::string Script::place() const {
  return fmt::format("{}{}line {}", name_, name_.empty() ? "" : ", ", number_);
}

std::optional<std::string> Script::answer(const std::string& question, bool secret) {
  if (echo_) fmt::print("{}", question);
  std::fflush(stdout);
  std::optional<std::string> line = next();
  if (echo_) fmt::print("{}\n", secret ? "" : mask_secrets(line.value_or("")));
  return line;
}

}  // namespace adit
