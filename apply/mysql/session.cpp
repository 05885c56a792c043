#include "apply/mysql/session.hpp"

#include <soci/mysql/soci-mysql.h>
#include <soci/session.h>

#include <array>
#include <mutex>
#include <utility>

namespace adit::mysql {
namespace {

/// The client library's interface for connection plugins. Its own header for that, mysql/client_plugin.h,
/// includes a file that is not installed.
struct ConnectionPlugin {
  static constexpr int type = 103;
  static constexpr unsigned version = 0x0100;

  st_mysql_client_plugin header;
  MYSQL* (*connect)(MYSQL*, const char*, const char*, const char*, const char*, unsigned, const char*,
                    unsigned long);
  void (*close)(MYSQL*);
  std::array<void*, 4> unused;
};

}  // namespace

std::unique_ptr<soci::session> unconnected_session() {
  // The client library leaves a host of the form NAME://… to the connection plugin of that name.
  static ConnectionPlugin idle{};
  static std::once_flag registered;
  std::call_once(registered, [] {
    idle.header.type = ConnectionPlugin::type;
    idle.header.interface_version = ConnectionPlugin::version;
    idle.header.name = "idle";
    idle.connect = [](MYSQL* handle, const char*, const char*, const char*, const char*, unsigned,
                      const char*, unsigned long) { return handle; };
    idle.close = [](MYSQL*) {};
    const std::unique_ptr<MYSQL, Release> handle(mysql_init(nullptr));
    mysql_client_register_plugin(handle.get(), &idle.header);
  });
  return std::make_unique<soci::session>(soci::mysql, "host='idle://'");
}

Loan::Loan(soci::session& session, Connection& connection)
    : slot_(static_cast<soci::mysql_session_backend*>(session.get_backend())->conn_),
      own_(std::exchange(slot_, connection.handle())) {}

}  // namespace adit::mysql
