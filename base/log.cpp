#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

namespace adit::log {
namespace {

constexpr size_t file_size = size_t{20} << 20;
constexpr size_t older_files = 4;

std::unique_ptr<spdlog::logger> logger;

}  // namespace

void to_file(const std::filesystem::path& path, const std::string& process, bool chatty) {
  auto file = std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path.string(), file_size, older_files);
  auto terminal = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  terminal->set_level(chatty ? spdlog::level::info : spdlog::level::warn);
  logger = std::make_unique<spdlog::logger>(process, spdlog::sinks_init_list{file, terminal});
  logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %n %l: %v");
  logger->flush_on(spdlog::level::info);
}

void info(const std::string& message) {
  if (logger) return logger->log(spdlog::level::info, spdlog::string_view_t(message));
  fmt::print("{}\n", message);
  std::fflush(stdout);
}

void warn(const std::string& message) {
  if (logger) return logger->log(spdlog::level::warn, spdlog::string_view_t(message));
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
  logger->log(spdlog::level::err, spdlog::string_view_t(message));
}

}  // namespace adit::log
