#pragma once

#include <map>
#include <memory>
#include <string>
#include <thread>

namespace httplib {
class Server;
}

namespace adit::test {

using HttpHeaders = std::map<std::string, std::string>;

struct HttpAnswer {
  int status = 0;  // 0 if nothing answered
  std::string body;
  HttpHeaders headers;
};

// One request to a loopback port, which follows no redirection. A body is sent as JSON, unless `headers` name
// another type.
HttpAnswer http(int port, const std::string& method, const std::string& path, const HttpHeaders& headers = {},
                const std::string& body = "");

// Serves one empty page on loopback, as a site that is not Adit's.
class OtherSite {
 public:
  OtherSite();
  ~OtherSite();
  OtherSite(const OtherSite&) = delete;
  OtherSite& operator=(const OtherSite&) = delete;

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_) + "/"; }

 private:
  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::thread thread_;
};

}  // namespace adit::test
