#include "base/database_url.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "base/error.hpp"
#include "base/mysql_url.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

constexpr size_t nowhere = std::string::npos;
constexpr const char* url_forms =
    "write sqlite:PATH, postgresql://user@host:port/database, mysql://user@host:port/database, "
    "odbc:CONNECTION-STRING or oracle-redo:FOLDER";

/// Returns where the text after the secret now begins.
size_t mask(std::string& text, size_t begin, size_t end) {
  const std::string_view secret = std::string_view(text).substr(begin, end - begin);
  if (secret.starts_with("${") && secret.find('}') == secret.size() - 1) return begin + secret.size();
  text.replace(begin, secret.size(), "***");
  return begin + 3;
}

/// In `user:password@host`, where the password may hold any character.
void mask_user_password(std::string& text) {
  const size_t slashes = text.find("//");
  const size_t colon = text.find(':', slashes == nowhere ? 0 : slashes + 2);
  const size_t query = text.find('?', text.find('/', colon));
  size_t at = text.rfind('@');
  if (at == nowhere || colon > at) return;
  // An @ in a parameter belongs to no password; but it is one only after a host, or a port of digits.
  if (text.find('=', query) < at) {
    const size_t earlier = text.rfind('@', query);
    const size_t port_end = text.find_first_not_of("0123456789", colon + 1);
    if (earlier != nowhere) at = earlier;
    if (earlier == nowhere && port_end > colon + 1 && (text[port_end] == '/' || text[port_end] == ','))
      return;
  }
  if (colon < at) mask(text, colon + 1, at);
}

/// In `nats://token@host`.
void mask_token(std::string& text) {
  const std::string scheme = "nats://";
  const size_t start = lower(text).find(scheme);
  if (start == nowhere) return;
  const size_t begin = start + scheme.size();
  const size_t at = text.rfind('@');
  if (at != nowhere && at > begin && text.find(':', begin) > at) mask(text, begin, at);
}

/// Where the value of an ODBC attribute that begins at `begin` ends. In braces it may hold `;`, and `}}`
/// stands for `}`. What follows up to the next `key=` counts too, as a `;` may have been meant as part of it.
size_t end_of_attribute(const std::string& text, size_t begin) {
  size_t at = text.find_first_not_of(' ', begin);
  if (at != nowhere && text[at] == '{') {
    // A brace that should have been doubled ends nothing, unless a `;` follows it.
    while ((at = text.find('}', at)) != nowhere && text.compare(at, 2, "};") != 0)
      at += text.compare(at, 2, "}}") == 0 ? 2 : 1;
  }
  const size_t next_equals = text.find('=', text.find(';', at));
  if (next_equals != nowhere) return text.rfind(';', next_equals);
  return std::max(begin, text.find_last_not_of(';') + 1);
}

void mask_attributes(std::string& text) {
  for (size_t equals = text.find('='); equals != nowhere; equals = text.find('=', equals + 1)) {
    const size_t start = text.find_last_of(";:{ ", text.find_last_not_of(" =", equals)) + 1;
    const std::string key = lower(trim(std::string_view(text).substr(start, equals - start)));
    const size_t end = end_of_attribute(text, equals + 1);
    std::string value = text.substr(equals + 1, end - equals - 1);
    if (names_a_secret(key) || key.find("token") != nowhere || key.starts_with("pass") ||
        key.ends_with("key")) {
      equals = mask(text, equals + 1, end) - 1;
    } else if (value.find("://") != nowhere) {
      mask_user_password(value);
      text.replace(equals + 1, end - equals - 1, value);
    }
  }
}

void check_with_libpq(const std::string& url, const std::string& shown) {
  char* complaint = nullptr;
  PQconninfoOption* options = PQconninfoParse(url.c_str(), &complaint);
  // libpq quotes the URL, or the part of it that it dislikes, so its words are safe only up to there.
  std::string reason(trim(complaint != nullptr ? complaint : ""));
  if (url != shown) reason.resize(std::min(reason.size(), reason.find(": \"")));
  PQfreemem(complaint);
  // libpq ends the password at the first @ or /, and would name the rest of it as a host in its errors.
  const size_t authority = url.find("://") + 3;
  const size_t last_at = url.rfind('@', url.find('?', url.find('/', authority)));
  if (url != shown && last_at != nowhere && url.find_first_of("@/", authority) < last_at) {
    reason = "its password holds @ or /, which must be written %40 and %2F";
  }
  PQconninfoFree(options);
  if (options == nullptr || !reason.empty()) {
    throw Error(Fault::BadUrl, fmt::format("{} is not a valid URL: {}", shown, reason), url_forms);
  }
}

}  // namespace

DatabaseUrl DatabaseUrl::parse(const std::string& text, const Path& folder) {
  const size_t colon = text.find(':');
  const std::string scheme = lower(text.substr(0, colon));
  const std::string rest = colon == nowhere ? "" : text.substr(colon + 1);
  if (scheme == "sqlite" && !rest.empty()) {
    if (rest == ":memory:") {
      throw Error(Fault::BadUrl, "an in-memory database cannot be shared between processes", "name a file");
    }
    const std::string path = (folder / rest).lexically_normal();
    return {"sqlite", path, "sqlite:" + path};
  }
  if ((scheme == "postgresql" || scheme == "postgres") && rest.starts_with("//")) {
    const std::string url = scheme + ":" + rest;
    check_with_libpq(url, mask_secrets(url));
    return {"postgresql", url, mask_secrets(url)};
  }
  if ((scheme == "mysql" || scheme == "mariadb") && rest.starts_with("//")) {
    const std::string url = scheme + ":" + rest;
    return {"mysql", mysql::Login::parse(url, folder).url(), mask_secrets(url)};
  }
  if (scheme == "odbc" && rest.find('=') != nowhere) return {"odbc", rest, mask_secrets("odbc:" + rest)};
  if (scheme == "oracle-redo" && !rest.empty()) {
    const std::string path = (folder / rest / "").lexically_normal().parent_path();
    return {"oracle", path, "oracle-redo:" + path};
  }
  throw Error(Fault::BadUrl, fmt::format("'{}' is not a database URL that Adit knows", mask_secrets(text)),
              suggestion(scheme, {"postgresql", "postgres", "mysql", "mariadb", "oracle-redo"}) + url_forms);
}

bool names_a_secret(std::string_view option) {
  for (const char* part : {"password", "pwd", "secret", "key.pem", "jaas.config", "oauthbearer.config",
                           "oauthbearer.extensions"}) {
    if (option.find(part) != nowhere) return true;
  }
  return false;
}

std::string mask_secrets(std::string_view url) {
  std::string text(url);
  if (lower(text).starts_with("sqlite:") || lower(text).starts_with("oracle-redo:")) return text;
  if (lower(text).find("odbc:") < text.find("://")) {
    mask_attributes(text);
    return text;
  }
  mask_user_password(text);
  mask_token(text);
  for (size_t equals = text.find('='); equals != nowhere; equals = text.find('=', equals + 1)) {
    const size_t start = text.find_last_of("?&;:", equals) + 1;
    const std::string key = lower(std::string_view(text).substr(start, equals - start));
    // libpq decodes a parameter's name, so an encoded one may be a password's.
    if (names_a_secret(key) || key.find('%') != nowhere) {
      equals = mask(text, equals + 1, text.find("://") == nowhere ? nowhere : text.find('&', equals)) - 1;
    }
  }
  return text;
}

}  // namespace adit
