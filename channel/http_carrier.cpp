#include <fmt/core.h>
#include <httplib.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "change/table_json.hpp"
#include "channel/carrier.hpp"
#include "channel/http.hpp"
#include "channel/packing.hpp"

namespace adit::channel {
namespace {

/// A connection that is being made, or a receipt, cannot be interrupted, and so holds up a stop this long.
constexpr Milliseconds longest_short_wait{5000};
constexpr size_t longest_refusal = 64 << 10;

class HttpCarrier : public Carrier {
 public:
  explicit HttpCarrier(const Settings& settings) : timeout_(settings.duration("NETWORK_TIMEOUT")) {
    std::string url = settings.text("APPLY_FROM");
    secure_ = lower(url).starts_with("https:");
    url.erase(0, url.find("://") + 3);
    if (url.ends_with('/')) url.pop_back();
    if (url.find_first_of("@?/") != std::string::npos) {
      throw Error(Fault::BadUrl, "APPLY_FROM has more than a host and a port",
                  "write https://host:port, and put the token into NETWORK_TOKEN");
    }
    address_ = Address::parse(url, "the host in APPLY_FROM", secure_ ? 443 : 80);
    shown_ = (secure_ ? "https://" : "http://") + address_.text();
    if (!secure_ && !address_.is_loopback()) {
      throw Error(Fault::BadUrl, "http:// would send the token and the rows to another machine in the clear",
                  "write https://");
    }
    if (settings.has("NETWORK_TOKEN")) token_ = settings.secret("NETWORK_TOKEN");
    if (settings.has("NETWORK_CERTIFICATE")) trusted_ = settings.folder("NETWORK_CERTIFICATE");
    stream_ = client(timeout_);
    receipts_ = client(std::min(timeout_, longest_short_wait));
    receipts_->set_keep_alive(true);
  }

  Greeting greet(bool asks_source) override {
    std::string body;
    exchange(*client(timeout_), "GET",
             fmt::format("{}{}", http::greeting_path, asks_source ? "?present=1" : ""), "",
             [&](std::string_view bytes) { return body.append(bytes).size() < size_t{1} << 30; });
    try {
      const nlohmann::json answer = nlohmann::json::parse(body);
      require_version(answer.at("version").get<int64_t>(), channel_version, shown_);
      Greeting greeting{answer.at("registry").get<std::string>(), answer.at("head").get<Head>()};
      if (answer.contains("present"))
        greeting.present = {answer["present"].at("epoch").get<uint32_t>(),
                            answer["present"].at("log").get<int64_t>()};
      return greeting;
    } catch (const nlohmann::json::exception&) {
      throw stranger("its answer is not a greeting");
    }
  }

  void carry(const Holding& from, const Take& take) override {
    Unpacker unpacker;
    bool wanted = true;
    const Take take_parcel = [&](std::string_view parcel) {
      if (parcel.front() == http::failure_parcel) throw refusal(500, parcel.substr(1));
      return take(parcel);
    };
    exchange(*stream_, "POST", http::parcels_path, to_text(from),
             [&](std::string_view bytes) { return wanted = unpacker.add(bytes, take_parcel); });
    if (wanted) throw outage("mine has closed the connection");
  }

  void acknowledge(const Receipt& receipt) override {
    exchange(*receipts_, "POST", http::receipt_path, to_text(receipt), [](std::string_view) { return true; });
  }

  void interrupt() override { stream_->stop(); }

 private:
  std::unique_ptr<httplib::ClientImpl> client(Milliseconds timeout) const {
    std::unique_ptr<httplib::ClientImpl> made;
    if (secure_) {
      auto secure = std::make_unique<httplib::SSLClient>(address_.host, address_.port);
      SSL_CTX_set_min_proto_version(secure->ssl_context(), TLS1_2_VERSION);
      // OpenSSL's check of the name is stricter than the library's own, and says what was wrong.
      X509_VERIFY_PARAM* checks = ::SSL_CTX_get0_param(secure->ssl_context());
      is_ip_address(address_.host) ? ::X509_VERIFY_PARAM_set1_ip_asc(checks, address_.host.c_str())
                                   : ::X509_VERIFY_PARAM_set1_host(checks, address_.host.c_str(), 0);
      ::X509_VERIFY_PARAM_set_flags(checks, X509_V_FLAG_PARTIAL_CHAIN);
      secure->enable_server_certificate_verification(true);
      if (!trusted_.empty()) secure->set_ca_cert_path(trusted_);
      made = std::move(secure);
    } else {
      made = std::make_unique<httplib::ClientImpl>(address_.host, address_.port);
    }
    if (!token_.empty()) made->set_bearer_token_auth(token_);
    made->set_tcp_nodelay(true);
    made->set_connection_timeout(std::min(timeout, longest_short_wait));
    made->set_read_timeout(timeout);
    made->set_write_timeout(timeout);
    return made;
  }

  /// Gives `take` the answer's body as it comes, until that returns false.
  void exchange(httplib::ClientImpl& client, const char* method, const std::string& path, std::string body,
                const Take& take) const {
    httplib::Request request;
    request.method = method;
    request.path = path;
    request.body = std::move(body);
    request.set_header("Content-Type", "application/json");
    int status = 0;
    std::string refused;
    std::exception_ptr failure;
    request.response_handler = [&](const httplib::Response& response) {
      return (status = response.status) != 0;
    };
    request.content_receiver = [&](const char* bytes, size_t size, uint64_t, uint64_t) {
      try {
        return status == 200 ? take({bytes, size}) : refused.append(bytes, size).size() < longest_refusal;
      } catch (const std::exception&) {
        failure = std::current_exception();  // The library would be left in mid-request.
        return false;
      }
    };
    const Clock::time_point begun = Clock::now();
    const httplib::Result result = client.send(request);
    if (failure) std::rethrow_exception(failure);
    if (!result) pause_or_give_up({});  // It may have been interrupted.
    if (result) status = result->status;
    if (status != 0 && status != 200) throw refusal(status, refused);
    if (!result && result.error() != httplib::Error::Canceled)
      throw failure_of(client, result.error(), status == 0 && Clock::now() - begun < Milliseconds(900));
  }

  Error failure_of(const httplib::ClientImpl& client, httplib::Error error, bool at_once) const {
    using Kind = httplib::Error;
    if (error == Kind::SSLLoadingCerts) {
      return {Fault::BadSetting,
              fmt::format("NETWORK_CERTIFICATE, {}, cannot be read as PEM", trusted_.string()),
              "copy mine's certificate there"};
    }
    if (error == Kind::SSLServerVerification) {
      const long reason = static_cast<const httplib::SSLClient&>(client).get_openssl_verify_result();
      return {Fault::Identity,
              fmt::format("the certificate of {} is not trusted: {}", shown_,
                          ::X509_verify_cert_error_string(reason == X509_V_OK ? X509_V_ERR_HOSTNAME_MISMATCH
                                                                              : reason)),
              fmt::format(
                  "set NETWORK_CERTIFICATE to a copy of mine's, which must be valid for {0}; there, CREATE "
                  "CERTIFICATE FOR {0} REPLACE makes one",
                  address_.host)};
    }
    if (error == Kind::Connection || error == Kind::ConnectionTimeout)
      return outage("no connection could be made");
    if (error == Kind::SSLConnection) return outage("the TLS handshake failed; has mine a certificate?");
    return outage(!secure_ && at_once ? "it hung up; does it want https://?"
                                      : "the connection was lost, or was silent for NETWORK_TIMEOUT");
  }

  Error outage(const std::string& reason) const {
    return {Fault::Unreachable, fmt::format("cannot reach mine at {}: {}", shown_, reason),
            "check that mine is started there with this MINE_LISTEN_INTERFACE, and the network"};
  }

  Error stranger(const std::string& reason) const {
    return {Fault::BadUrl, fmt::format("{} is not Adit's trail service: {}", shown_, reason),
            "set APPLY_FROM to mine's MINE_LISTEN_INTERFACE"};
  }

  Error refusal(int status, std::string_view body) const {
    try {
      const nlohmann::json error = nlohmann::json::parse(body).at("error");
      return Error(error.at("number").get<Fault>(), error.at("cause").get<std::string>(),
                   error.at("cure").get<std::string>())
          .within("mine at " + shown_);
    } catch (const nlohmann::json::exception&) {
      // A proxy answers so while mine is down.
      const std::string reason = fmt::format("it answers with status {}", status);
      return status >= 500 ? outage(reason) : stranger(reason);
    }
  }

  const Milliseconds timeout_;
  bool secure_ = true;
  Address address_;
  std::string shown_;
  std::string token_;
  Path trusted_;
  std::unique_ptr<httplib::ClientImpl> stream_;
  std::unique_ptr<httplib::ClientImpl> receipts_;
};

}  // namespace

std::unique_ptr<Carrier> open_http_carrier(const Settings& settings) {
  return std::make_unique<HttpCarrier>(settings);
}

}  // namespace adit::channel
