#include "console/web/sign_in.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/report.hpp"
#include "console/web/access.hpp"
#include "schemas/embedded.hpp"

namespace adit::web {
namespace {

constexpr std::chrono::minutes ticket_life{10};
constexpr std::chrono::days session_life{7};

constexpr const char* page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
/// The form cannot load a style sheet, since that needs a pass.
constexpr const char* form_policy =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'";

std::string signature(const std::string& token, const std::string& message) {
  std::array<unsigned char, 32> digest{};
  if (::HMAC(::EVP_sha256(), token.data(), static_cast<int>(token.size()),
             reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data(),
             nullptr) == nullptr) {
    throw Error(Fault::Internal, "OpenSSL cannot sign with SHA-256", "check its configuration");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string pass_until(const std::string& token, Pass purpose, int64_t expiry) {
  return fmt::format("{}.{}", expiry,
                     signature(token, fmt::format("adit pass {} {}", static_cast<int>(purpose), expiry)));
}

/// A link from another site may open the page; nothing else from there is answered.
bool is_from_another_site(const Request& request) {
  const std::string site = request.header("sec-fetch-site");
  const std::string origin = request.header("origin");
  if (site.empty()) return !origin.empty() && !origin.ends_with("://" + request.header("host"));
  return site != "same-origin" && site != "none" &&
         (request.method == "POST" || request.header("sec-fetch-dest") != "document");
}

Response refused(int status, const Error& error) {
  return {status, "application/json", json_line({{"error", error_json(error)}})};
}

/// `notice` is Adit's own text.
Response sign_in_form(const std::string& notice) {
  return {401,
          "text/html; charset=utf-8",
          replace_all(embedded_files().at("web/sign_in.html"), "<!-- notice -->", notice),
          {{"Content-Security-Policy", form_policy}}};
}

Response without_pass(const Request& request) {
  if (request.header("accept").starts_with("text/html")) return sign_in_form("");
  return refused(401, {Fault::BadSetting, "the token is missing or wrong",
                       "send NETWORK_TOKEN as a bearer token, or open the link that WEB LINK prints"});
}

}  // namespace

std::string make_pass(const std::string& token, Pass purpose, WallTime now) {
  const WallTime expiry = purpose == Pass::Ticket ? now + ticket_life : now + session_life;
  return pass_until(token, purpose, std::chrono::system_clock::to_time_t(expiry));
}

bool is_valid_pass(const std::string& token, Pass purpose, std::string_view pass, WallTime now) {
  const int64_t expiry = to_integer(pass.substr(0, pass.find('.'))).value_or(0);
  const std::string sound = pass_until(token, purpose, expiry);
  return expiry > std::chrono::system_clock::to_time_t(now) && pass.size() == sound.size() &&
         ::CRYPTO_memcmp(pass.data(), sound.data(), sound.size()) == 0;
}

std::string sign_in_link(const Settings& settings) {
  return fmt::format("{}/sign-in?ticket={}", listener_url(settings),
                     make_pass(access_token(settings), Pass::Ticket, std::chrono::system_clock::now()));
}

Gate::Gate(const Site& site)
    : token_(access_token(site.settings())),
      // Pipelines on one host share a browser's cookies, so each needs a name of its own.
      cookie_name_("adit_" + signature(token_, "adit cookie name").substr(0, 8)),
      secure_(uses_tls(site.settings())),
      site_(&site) {}

bool Gate::admits(Audience audience, const Request& request) const {
  const WallTime now = std::chrono::system_clock::now();
  if (audience == Audience::Anyone || request.has_token ||
      is_valid_pass(token_, Pass::Key, request.header("x-adit-key"), now))
    return true;
  const std::string cookies = request.header("cookie");
  const size_t name = cookies.find(cookie_name_ + "=");
  if (audience != Audience::Cookie || name == std::string::npos) return false;
  const size_t start = name + cookie_name_.size() + 1;
  return is_valid_pass(token_, Pass::Cookie, cookies.substr(start, cookies.find(';', start) - start), now);
}

Route Gate::guard(Audience audience, Route route) const {
  route.open = true;
  route.answer = [gate = *this, audience, answer = std::move(route.answer)](const Request& request) {
    Response response =
        is_from_another_site(request)
            ? refused(403, {Fault::Refused, "the request comes from another site", "use Adit's own page"})
        : gate.admits(audience, request) ? answer(request)
                                         : without_pass(request);
    if (response.status == 401) response.headers.emplace("WWW-Authenticate", "Bearer");
    if (!response.headers.contains("Content-Security-Policy"))
      response.headers.emplace("Content-Security-Policy", page_policy);
    response.headers.insert({{"Cache-Control", "no-store"},
                             {"Cross-Origin-Resource-Policy", "same-origin"},
                             {"Referrer-Policy", "same-origin"},
                             {"X-Content-Type-Options", "nosniff"}});
    return response;
  };
  return route;
}

std::string Gate::cookie(const std::string& value, std::chrono::seconds life) const {
  return fmt::format("{}={}; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name_, value, life.count(),
                     secure_ ? "; Secure" : "");
}

Response Gate::sign_in(bool allowed, const std::string& refusal) const {
  if (!allowed) return sign_in_form(refusal);
  const WallTime now = std::chrono::system_clock::now();
  // A fragment is sent to no server.
  return {.status = 303,
          .headers = {{"Location", "./#key=" + make_pass(token_, Pass::Key, now)},
                      {"Set-Cookie", cookie(make_pass(token_, Pass::Cookie, now), session_life)}}};
}

std::vector<Route> Gate::routes() const {
  const auto by_link = [gate = *this](const Request& request) {
    const std::string ticket = request.param("ticket");
    return gate.sign_in(is_valid_pass(gate.token_, Pass::Ticket, ticket, std::chrono::system_clock::now()),
                        ticket.empty() ? "" : "That link has expired, or is for another token.");
  };
  const auto by_token = [gate = *this](const Request& request) {
    return gate.sign_in(gate.site_->is_token(trim(request.param("token"))), "That is not the token.");
  };
  const auto sign_out = [gate = *this](const Request&) {
    return Response{200, "application/json", "{}\n", {{"Set-Cookie", gate.cookie("", {})}}};
  };
  return {guard(Audience::Anyone, {"GET", "/sign-in", by_link}),
          guard(Audience::Anyone, {"POST", "/sign-in", by_token}),
          guard(Audience::Cookie, {"POST", "/sign-out", sign_out})};
}

}  // namespace adit::web
