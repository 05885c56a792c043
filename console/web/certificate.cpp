#include "console/web/certificate.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "base/network.hpp"
#include "base/text.hpp"

namespace adit::web {
namespace {

constexpr int certificate_days = 3653;

template <typename Object, typename Result>
std::unique_ptr<Object, Result (*)(Object*)> owned(Object* object, Result (*free)(Object*),
                                                   const std::string& failure) {
  if (object == nullptr) throw tls_error(failure);
  return {object, free};
}

template <typename Write>
std::string pem_text(const Write& write) {
  const auto memory = owned(::BIO_new(::BIO_s_mem()), ::BIO_free, "cannot write a certificate");
  if (write(memory.get()) != 1) throw tls_error("cannot write a certificate");
  char* bytes = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(memory.get(), &bytes));
  return {bytes, size};
}

auto open_pem(const Settings& settings, const std::string& key) {
  const Path path = settings.folder(key);
  BIO* file = ::BIO_new_file(path.c_str(), "r");
  if (file == nullptr) throw_file_error("read " + key, path);
  return owned(file, ::BIO_free, "");
}

}  // namespace

Certificate make_certificate(const std::vector<std::string>& hosts) {
  const std::string failure = "cannot make a certificate";
  const auto key = owned(::EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), ::EVP_PKEY_free, failure);
  const auto made = owned(::X509_new(), ::X509_free, failure);
  X509* certificate = made.get();
  const auto serial = owned(::BN_new(), ::BN_free, failure);
  ::BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY);
  ::BN_to_ASN1_INTEGER(serial.get(), ::X509_get_serialNumber(certificate));
  ::X509_set_version(certificate, X509_VERSION_3);
  // From yesterday, for a machine whose clock is behind.
  ::X509_time_adj_ex(::X509_getm_notBefore(certificate), -1, 0, nullptr);
  ::X509_time_adj_ex(::X509_getm_notAfter(certificate), certificate_days, 0, nullptr);
  ::X509_set_pubkey(certificate, key.get());
  X509_NAME* name = ::X509_get_subject_name(certificate);
  const std::string subject(cut_to("Adit on " + hosts.front(), ub_common_name));
  ::X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1, 0);
  ::X509_set_issuer_name(certificate, name);

  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const std::string& host : hosts) names.push_back((is_ip_address(host) ? "IP:" : "DNS:") + host);
  X509V3_CTX context{};
  ::X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  for (const auto& [kind, value] : {std::pair{NID_subject_alt_name, join(names, ",")},
                                    {NID_basic_constraints, "critical,CA:FALSE"},
                                    {NID_ext_key_usage, "serverAuth"},
                                    {NID_subject_key_identifier, "hash"}}) {
    const auto extension =
        owned(::X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), ::X509_EXTENSION_free, failure);
    ::X509_add_ext(certificate, extension.get(), -1);
  }
  if (::X509_sign(certificate, key.get(), ::EVP_sha256()) == 0) throw tls_error(failure);
  return {pem_text([&](BIO* out) { return ::PEM_write_bio_X509(out, certificate); }), pem_text([&](BIO* out) {
            return ::PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::chrono::hours certificate_expiry(const Settings& settings, bool with_key) {
  const auto certificate =
      owned(::PEM_read_bio_X509(open_pem(settings, "NETWORK_CERTIFICATE").get(), nullptr, nullptr, nullptr),
            ::X509_free, "NETWORK_CERTIFICATE holds no certificate in PEM");
  if (with_key) {
    char no_phrase[] = "";  // Otherwise OpenSSL would ask for one on the terminal.
    const auto key =
        owned(::PEM_read_bio_PrivateKey(open_pem(settings, "NETWORK_KEY").get(), nullptr, nullptr, no_phrase),
              ::EVP_PKEY_free, "NETWORK_KEY holds no key in PEM without a pass phrase");
    if (::X509_check_private_key(certificate.get(), key.get()) != 1)
      throw tls_error("NETWORK_KEY is not the key of NETWORK_CERTIFICATE");
  }
  int days = 0;
  int seconds = 0;
  ::ASN1_TIME_diff(&days, &seconds, nullptr, ::X509_get0_notAfter(certificate.get()));
  return std::chrono::floor<std::chrono::hours>(std::chrono::days(days) + std::chrono::seconds(seconds));
}

Error tls_error(const std::string& what) {
  const char* reason = ::ERR_reason_error_string(::ERR_peek_last_error());
  ::ERR_clear_error();
  return {Fault::BadSetting, reason == nullptr ? what : fmt::format("{} ({})", what, reason),
          "name the right files, or run CREATE CERTIFICATE on mine's machine"};
}

}  // namespace adit::web
