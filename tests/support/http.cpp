#include "tests/support/http.hpp"

#include <httplib.h>

#include "tests/support/wait.hpp"

namespace adit::test {

HttpAnswer http(int port, const std::string& method, const std::string& path, const HttpHeaders& headers,
                const std::string& body) {
  httplib::Client client("127.0.0.1", port);
  client.set_read_timeout(patience);
  httplib::Request request;
  request.method = method;
  request.path = path;
  request.headers = {headers.begin(), headers.end()};
  request.body = body;
  if (!body.empty() && !request.has_header("Content-Type"))
    request.set_header("Content-Type", "application/json");
  const httplib::Result result = client.send(request);
  if (!result) return {};
  return {result->status, result->body, {result->headers.begin(), result->headers.end()}};
}

OtherSite::OtherSite()
    : server_(std::make_unique<httplib::Server>()), port_(server_->bind_to_any_port("127.0.0.1")) {
  server_->set_keep_alive_max_count(1);
  server_->set_keep_alive_timeout(1);
  server_->Get("/", [](const httplib::Request&, httplib::Response& response) {
    response.set_content("<!DOCTYPE html><title>Elsewhere</title>", "text/html");
  });
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  wait_until("the other site runs", [this] { return server_->is_running(); });
}

OtherSite::~OtherSite() {
  server_->stop();
  thread_.join();
}

}  // namespace adit::test
