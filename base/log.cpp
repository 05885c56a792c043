#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <mutex>
#include <utility>

#include "base/text.hpp"

namespace adit::log {
namespace {

constexpr const char* line_pattern = "%Y-%m-%d %H:%M:%S.%e %n %l: %v";

Listener* current_listener = nullptr;
/// Its sinks are the file and the terminal.
std::unique_ptr<spdlog::logger> logger;
std::mutex logger_mutex;
std::string log_path;

void write_line(spdlog::level::level_enum level, const std::string& message) {
  const std::lock_guard lock(logger_mutex);
  logger->log(level, spdlog::string_view_t(message));
}

}  // namespace

Listener* listen(Listener* listener) {
  return std::exchange(current_listener, listener);
}

void to_file(const std::filesystem::path& path, const std::string& process, bool chatty,
             const Options& options) {
  auto terminal = std::make_shared<spdlog::sinks::stderr_sink_st>();
  terminal->set_level(chatty ? spdlog::level::debug : spdlog::level::warn);
  logger = std::make_unique<spdlog::logger>(process, spdlog::sinks_init_list{terminal, terminal});
  logger->flush_on(spdlog::level::debug);
  log_path = path;
  configure(options);
}

void configure(const Options& options) {
  const std::lock_guard lock(logger_mutex);
  logger->sinks().front() = std::make_shared<spdlog::sinks::rotating_file_sink_st>(
      log_path, options.file_size, options.file_count - 1);
  logger->set_pattern(line_pattern);
  logger->set_level(spdlog::level::from_str(lower(options.level)));
  for (uint64_t number = options.file_count;
       std::filesystem::remove(spdlog::sinks::rotating_file_sink_st::calc_filename(log_path, number));)
    ++number;
}

void debug(const std::string& message) {
  if (logger) write_line(spdlog::level::debug, message);
}

void info(const std::string& message) {
  if (logger) return write_line(spdlog::level::info, message);
  if (current_listener != nullptr) return current_listener->hear(false, message);
  fmt::print("{}\n", message);
  std::fflush(stdout);
}

void warn(const std::string& message) {
  if (logger) return write_line(spdlog::level::warn, message);
  if (current_listener != nullptr) return current_listener->hear(true, message);
  fmt::print(stderr, "Warning: {}\n", message);
}

bool progress(const std::string& line) {
  if (::isatty(STDERR_FILENO) == 0) return false;
  fmt::print(stderr, "\r\033[K{}\r", line);
  return true;
}

void fatal(const std::string& message) {
  if (!logger) return;
  logger->sinks().back()->set_level(spdlog::level::off);
  write_line(spdlog::level::err, message);
}

}  // namespace adit::log
