#include "console/cyfile/login.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <sodium.h>

#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "config/settings.hpp"

namespace adit::cyfile {
namespace {

// A value is the base64 of: a version byte, a salt, a nonce, and the sealed password.
constexpr unsigned char cipher_version = 1;
constexpr size_t salt_at = 1;
constexpr size_t nonce_at = salt_at + crypto_pwhash_argon2id_SALTBYTES;
constexpr size_t sealed_at = nonce_at + crypto_secretbox_NONCEBYTES;
/// Passwords are padded to a multiple of this, which hides their length.
constexpr size_t padding_block = 32;
constexpr int base64_variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

using Octets = std::vector<unsigned char>;
using Parameters = std::map<std::string, std::string>;

void start_sodium() {
  if (sodium_init() < 0) throw Error(Fault::Internal, "libsodium cannot start", "check its installation");
}

Octets stretched(const std::string& key, const unsigned char* salt) {
  Octets secret(crypto_secretbox_KEYBYTES);
  if (crypto_pwhash(secret.data(), secret.size(), key.data(), key.size(), salt, 2, size_t{64} << 20,
                    crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw Error(Fault::Limit, "there is too little memory to use --key", "free 64 MB");
  }
  return secret;
}

/// Leaves what is plain readable, since the URL is shown in messages.
std::string url_part(std::string_view text) {
  std::string part;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '_' || c == '-' || c == '.';
    part += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return part;
}

std::string url_of(Parameters parameters) {
  std::string url = "postgresql:///" + url_part(parameters["dbname"]);
  parameters.erase("dbname");
  char separator = '?';
  for (const auto& [name, value] : parameters)
    url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, url_part(value));
  return url;
}

Parameters parameters_of(const DatabaseUrl& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.address.c_str(), nullptr), &PQconninfoFree);
  Parameters parameters;
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val != nullptr) parameters[option->keyword] = option->val;
  }
  return parameters;
}

/// A URL's own host and port stay.
void add_address(Parameters& parameters, const GroupConf& group) {
  if (parameters.contains("host") || parameters.contains("hostaddr")) return;
  const std::string host = group.text("HOST_IP");
  const bool tcp = group.text("PROTOCOL") == "TCP";
  if (tcp && (host.empty() || host.starts_with('/')))
    throw Error(Fault::BadSetting, "PROTOCOL is TCP, but HOST_IP names no host",
                "give it a name or an address");
  if (tcp || host.starts_with('/')) {
    parameters["host"] = host;
  } else if (!host.empty()) {
    log::warn(
        fmt::format("[{}] HOST_IP is not used unless PROTOCOL = TCP; using the local socket", group.name));
  }
  if (group.has("HOST_PORT")) parameters.try_emplace("port", group.text("HOST_PORT"));
}

void add_user(Parameters& parameters, const GroupConf& group, const std::optional<std::string>& key) {
  if (group.has("USER_ID")) parameters["user"] = group.text("USER_ID");
  if (group.has("USER_PW")) parameters["password"] = group.text("USER_PW");
  if (!group.has("USER_ENCRYPT_PW")) return;
  if (!key) {
    throw Error(Fault::NotConfigured, "USER_ENCRYPT_PW cannot be opened without its key",
                "add --key, with the key that --encrypt was given");
  }
  parameters["password"] = decrypt_password(group.text("USER_ENCRYPT_PW"), *key);
}

}  // namespace

std::string encrypt_password(const std::string& password, const std::string& key) {
  start_sodium();
  Octets padded(password.begin(), password.end());
  padded.resize((password.size() / padding_block + 1) * padding_block);
  sodium_pad(nullptr, padded.data(), password.size(), padding_block, padded.size());
  Octets bytes(sealed_at + crypto_secretbox_MACBYTES + padded.size(), cipher_version);
  randombytes_buf(&bytes[salt_at], sealed_at - salt_at);
  crypto_secretbox_easy(&bytes[sealed_at], padded.data(), padded.size(), &bytes[nonce_at],
                        stretched(key, &bytes[salt_at]).data());
  std::string text(sodium_base64_encoded_len(bytes.size(), base64_variant), '\0');
  return sodium_bin2base64(text.data(), text.size(), bytes.data(), bytes.size(), base64_variant);
}

std::string decrypt_password(const std::string& value, const std::string& key) {
  start_sodium();
  Octets bytes(value.size() + 1);
  size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), value.data(), value.size(), nullptr, &size, nullptr,
                        base64_variant) != 0 ||
      size < sealed_at + crypto_secretbox_MACBYTES + padding_block || bytes[0] != cipher_version) {
    throw Error(Fault::BadSetting, "USER_ENCRYPT_PW is not a value that this Adit has made",
                "make one with adit cyfile --encrypt PASSWORD --key KEY");
  }
  Octets padded(size - sealed_at - crypto_secretbox_MACBYTES);
  if (crypto_secretbox_open_easy(padded.data(), &bytes[sealed_at], size - sealed_at, &bytes[nonce_at],
                                 stretched(key, &bytes[salt_at]).data()) != 0 ||
      sodium_unpad(&size, padded.data(), padded.size(), padding_block) != 0) {
    throw Error(Fault::BadSetting, "--key does not open USER_ENCRYPT_PW",
                "give the key that --encrypt was given, or encrypt the password again");
  }
  return {reinterpret_cast<const char*>(padded.data()), size};
}

Login login_of(const GroupConf& group, const Path& conf_file, const std::optional<std::string>& key) {
  const std::string dsn = group.text("DSN");
  Parameters parameters = {{"dbname", dsn}};
  if (dsn.find_first_of(":{") != std::string::npos) {
    Settings settings(conf_file);
    settings.set("MINE_DATABASE", dsn);
    const DatabaseUrl url = settings.source();
    if (url.engine == "sqlite") return {url.shown, url.shown};
    if (url.engine != "postgresql") {
      throw Error(Fault::BadUrl, "DSN is neither a PostgreSQL nor an SQLite database",
                  "for another source, write a DDC file with SET CSV_FORMAT CYFILE");
    }
    parameters = parameters_of(url);
  } else if (dsn.find_first_of("=@") != std::string::npos) {
    throw Error(Fault::BadUrl, "DSN is neither a URL nor a database's name",
                "write postgresql://user@host:port/database");
  }
  add_address(parameters, group);
  add_user(parameters, group, key);
  if (group.has("TRANS_SORT_AREA_SIZE")) {
    std::string& options = parameters["options"];
    options += fmt::format("{}-c logical_decoding_work_mem={}MB", options.empty() ? "" : " ",
                           group.text("TRANS_SORT_AREA_SIZE"));
  }
  Login login{url_of(parameters)};
  std::erase_if(parameters, [](const auto& entry) { return entry.first.ends_with("password"); });
  login.public_url = url_of(parameters);
  return login;
}

}  // namespace adit::cyfile
