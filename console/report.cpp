#include "console/report.hpp"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

namespace adit {
namespace {

bool write_to(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size();
}

Error lost_output(int number) {
  return {Fault::File, fmt::format("cannot write to standard output: {}", std::strerror(number)),
          number == EPIPE ? "have the next program in the pipe read to the end"
                          : "check the free space where it goes"};
}

void write_result(std::string_view text) {
  if (!write_to(stdout, text)) throw lost_output(errno);
}

}  // namespace

Report::Report(Style style)
    : style_(style), document_(std::make_unique<Json>(Json::object())), outer_(log::listen(this)) {}

Report::~Report() {
  log::listen(outer_);
}

void Report::print(const std::string& text) const {
  if (style_ != Style::Document) write_result(text);
}

void Report::put(const std::string& field, Json value) {
  if (style_ == Style::Document) (*document_)[field] = std::move(value);
}

void Report::row(const std::string& field, Json element, const std::string& line) {
  if (style_ == Style::Document) (*document_)[field].push_back(std::move(element));
  print(line + "\n");
}

void Report::stream(const std::string& field, const Json& element) {
  if (style_ != Style::Document) return;
  const std::string line = json_line(element);
  document_->erase(field);
  write_result(std::exchange(streaming_, true) ? "," : fmt::format("{{{}:[", Json(field).dump()));
  write_result(std::string_view(line).substr(0, line.size() - 1));
}

void Report::flush_with(const std::string& text) {
  if ((!write_to(stdout, text) || std::fflush(stdout) != 0) && errno != EPIPE) lost_ = lost_output(errno);
}

void Report::hear(bool warning, const std::string& message) {
  if (style_ == Style::Document) (*document_)[warning ? "warnings" : "messages"].push_back(message);
  flush_with(!warning && style_ == Style::Text ? message + "\n" : "");
  if (warning) write_to(stderr, "Warning: " + message + "\n");
}

int Report::finish(const Error* error) {
  put("ok", error == nullptr);
  if (error != nullptr) put("error", error_json(*error));
  flush_with(is_document() ? (streaming_ ? "]," : "{") + json_line(*document_).substr(1) : "");
  if (error == nullptr && lost_) error = &*lost_;
  if (error == nullptr) return 0;
  write_to(stderr, fmt::format("{}\n", error->what()));
  return error->exit_status();
}

Json error_json(const Error& error) {
  return {{"number", static_cast<int>(error.fault())}, {"cause", error.cause()}, {"cure", error.cure()}};
}

std::string json_line(const Json& document) {
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace adit
