#include "base/broker_url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/database_url.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

constexpr std::string_view host_letters = "abcdefghijklmnopqrstuvwxyz0123456789.-_";
constexpr size_t longest_queue_name = 249;

/// The URL is not repeated: where it is malformed, nobody can tell which part of it is secret.
Error bad_broker_url(const std::string& reason) {
  return {Fault::BadUrl, "the broker's URL is not valid: " + reason,
          "write nats://host:port/subject or kafka://host:port/topic, with %XX for a mark in a password"};
}

std::vector<std::string> pieces_of(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t at = 0; at <= text.size();) {
    const size_t end = std::min(text.find(separator, at), text.size());
    pieces.emplace_back(text.substr(at, end - at));
    at = end + 1;
  }
  return pieces;
}

std::string checked_host(const std::string& typed, const std::string& scheme) {
  if (typed.find("${") != std::string::npos) return typed;
  const std::string host = lower(typed);
  const bool bracketed = host.starts_with('[') && host.find(']') != std::string::npos;
  const size_t end = bracketed ? host.find(']') + 1 : std::min(host.find(':'), host.size());
  const std::string name = host.substr(0, end);
  if (name.empty() || name.find_first_not_of(bracketed ? "[]:.0123456789abcdef" : host_letters) < end)
    throw bad_broker_url("a host is missing or malformed");
  if (end == host.size()) return name + (scheme == "nats" ? ":4222" : ":9092");
  const int64_t port = host[end] == ':' ? to_integer(host.substr(end + 1)).value_or(0) : 0;
  if (port < 1 || port > 65535) throw bad_broker_url("a port is not a number from 1 to 65535");
  return fmt::format("{}:{}", name, port);
}

void check_queue_name(const std::string& name, const std::string& scheme) {
  if (name.size() > longest_queue_name) throw bad_broker_url("its subject or topic is longer than 249 bytes");
  if (scheme == "kafka") {
    if (lower(name).find_first_not_of(host_letters) == std::string::npos && name != "." && name != "..")
      return;
    throw bad_broker_url("a topic has only letters, digits, dots, hyphens and underscores");
  }
  const auto unfit = [](char c) { return static_cast<uint8_t>(c) <= ' ' || c == '\x7f'; };
  if (name.find_first_of("*>$@%") != std::string::npos || std::ranges::any_of(name, unfit) ||
      ("." + name + ".").find("..") != std::string::npos)
    throw bad_broker_url("a subject is words with dots between them, without spaces or any of * > $ @ %");
}

void take_options(BrokerUrl& url, std::string_view query) {
  const std::vector<std::string> nats_options = {"tls",   "ca",       "cert",     "key",
                                                 "creds", "replicas", "exclusive"};
  for (const std::string& pair : pieces_of(query, '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    const std::string name = lower(pair.substr(0, equals));
    if (equals == std::string::npos || name.empty() ||
        name.find_first_not_of(host_letters) != std::string::npos)
      throw bad_broker_url("an option is not written name=value");
    if (url.scheme == "nats" && std::ranges::count(nats_options, name) == 0)
      throw bad_broker_url("the options for NATS are " + join(nats_options, ", "));
    const std::string value = lower(url.options[name] = pair.substr(equals + 1));
    if (url.scheme != "nats" || (value.find("${") != std::string::npos && name != "exclusive")) continue;
    if ((name == "tls" || name == "exclusive") && value != "true" && value != "false")
      throw bad_broker_url(fmt::format("the option {} is neither true nor false", name));
    if (name == "replicas" && (value.size() != 1 || value < "1" || value > "5"))
      throw bad_broker_url("the option replicas is not a number from 1 to 5");
  }
}

}  // namespace

BrokerUrl BrokerUrl::parse(const std::string& text) {
  const size_t slashes = text.find("://");
  BrokerUrl url{.scheme = lower(text.substr(0, slashes)), .shown = mask_secrets(text)};
  if (slashes == std::string::npos || (url.scheme != "nats" && url.scheme != "kafka"))
    throw bad_broker_url("it begins with neither nats:// nor kafka://");
  std::string_view rest = std::string_view(text).substr(slashes + 3);
  if (const size_t mark = rest.find('?'); mark != std::string_view::npos) {
    take_options(url, rest.substr(mark + 1));
    rest = rest.substr(0, mark);
  }
  if (const size_t slash = rest.find('/'); slash != std::string_view::npos) {
    url.queue = rest.substr(slash + 1);
    if (!url.queue.empty()) check_queue_name(url.queue, url.scheme);
    rest = rest.substr(0, slash);
  }
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    const size_t colon = std::min(rest.find(':'), at);
    url.user = rest.substr(0, colon);
    if (colon < at) url.password = rest.substr(colon + 1, at - colon - 1);
    rest.remove_prefix(at + 1);
  }
  for (const std::string& host : pieces_of(rest, ',')) url.hosts.push_back(checked_host(host, url.scheme));
  return url;
}

std::string BrokerUrl::resolved(const std::string& part) const {
  std::string text;
  for (size_t at = 0; at < part.size(); ++at) {
    const char* digits = part.data() + at + 1;
    uint8_t byte = 0;
    if (part[at] == '%' && at + 2 < part.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      text += static_cast<char>(byte);
      at += 2;
    } else if (const size_t end = part.find('}', at);
               part.compare(at, 2, "${") == 0 && end != std::string::npos) {
      const std::string name = part.substr(at + 2, end - at - 2);
      const char* content = std::getenv(name.c_str());
      if (content == nullptr) {
        throw Error(
            Fault::BadSetting,
            fmt::format("the URL of {} uses ${{{}}}, which is not in the environment", broker(), name),
            "export it before running adit");
      }
      text += content;
      at = end;
    } else {
      text += part[at];
    }
  }
  return text;
}

std::string BrokerUrl::resolved_hosts() const {
  std::vector<std::string> all;
  for (const std::string& host : pieces_of(resolved(join(hosts, ",")), ','))
    all.push_back(checked_host(host, scheme));
  return join(all, ",");
}

std::string BrokerUrl::broker() const {
  std::vector<std::string> sorted = hosts;
  std::ranges::sort(sorted);
  return scheme + "://" + join(sorted, ",");
}

std::string BrokerUrl::scrubbed(std::string text) const {
  std::vector<std::string> secrets = {password.empty() && scheme == "nats" ? user : password};
  for (const auto& [name, value] : options) {
    if (names_a_secret(name)) secrets.push_back(value);
  }
  for (const std::string& secret : secrets) {
    if (const std::string plain = resolved(secret); !plain.empty()) text = replace_all(text, plain, "***");
  }
  return text;
}

}  // namespace adit
