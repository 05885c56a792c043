#include "console/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace adit {

Report::Report(Style style)
    : style_(style), document_(std::make_unique<Json>(Json::object())), outer_(log::listen(this)) {}

Report::~Report() {
  log::listen(outer_);
}

void Report::print(const std::string& text) const {
  if (style_ != Style::Document) fmt::print("{}", text);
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
  fmt::print("{}{}", std::exchange(streaming_, true) ? "," : fmt::format("{{{}:[", Json(field).dump()),
             std::string_view(line).substr(0, line.size() - 1));
}

void Report::hear(bool warning, const std::string& message) {
  if (style_ == Style::Document) (*document_)[warning ? "warnings" : "messages"].push_back(message);
  if (!warning && style_ == Style::Text) fmt::print("{}\n", message);
  std::fflush(stdout);
  if (warning) fmt::print(stderr, "Warning: {}\n", message);
}

int Report::finish(const Error* error) {
  put("ok", error == nullptr);
  if (error != nullptr) put("error", error_json(*error));
  if (style_ == Style::Document) fmt::print("{}{}", streaming_ ? "]," : "{", json_line(*document_).substr(1));
  std::fflush(stdout);
  if (error == nullptr) return 0;
  fmt::print(stderr, "{}\n", error->what());
  return error->exit_status();
}

Json error_json(const Error& error) {
  return {{"number", static_cast<int>(error.fault())}, {"cause", error.cause()}, {"cure", error.cure()}};
}

std::string json_line(const Json& document) {
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace adit
