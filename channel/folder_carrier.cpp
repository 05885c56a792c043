#include "base/text.hpp"
#include "channel/carrier.hpp"
#include "channel/far_readers.hpp"
#include "channel/sender.hpp"
#include "config/registry.hpp"

namespace adit::channel {
namespace {

/// Reads a copy or a mount of mine's trail, or of its whole DATA_DIR.
class FolderCarrier : public Carrier {
 public:
  explicit FolderCarrier(Path folder) : folder_(std::move(folder)) {}

  Greeting greet(bool /*asks_source*/) override {
    const Path trail = root();
    Greeting greeting;
    greeting.head.progress = trail::known_progress(trail::Folder::at(trail, "").mine_status());
    const auto registry = SharedRegistry::parse(read_file(SharedRegistry::path_in(trail)).value_or(""));
    if (registry) greeting.registry = registry->text;
    if (!registry) greeting.head.awaited = SharedRegistry::path_in(trail);
    return greeting;
  }

  void carry(const Holding& from, const Take& take) override {
    try {
      const Path trail = root();
      Sender(trail, Sender::Of::Copy, from).run(take, [&](Head&) {
        if (root() != trail)
          throw Error(Fault::Unreachable, trail.string() + " has come or gone", "check the mount");
      });
    } catch (const std::exception& failure) {
      const Error error = Error::from(failure);
      if (error.fault() != Fault::File || error.cause().find(folder_ / "") == std::string::npos) throw;
      // A mount comes and goes, and some tools make a file before they give it its permissions.
      throw Error(Fault::Unreachable, error.cause(), "check the mount and the files' permissions");
    }
  }

  void acknowledge(const Receipt& receipt) override {
    // Where a mount is gone, nothing is to be written under its mount point.
    const Path trail = root();
    if (std::filesystem::exists(SharedRegistry::path_in(trail)))
      store_receipt(trail::Folder::at(trail, receipt.pipeline), receipt, false);
  }

 private:
  Path root() const {
    std::error_code absent;
    return std::filesystem::is_directory(folder_ / "trail", absent) ? folder_ / "trail" : folder_;
  }

  const Path folder_;
};

}  // namespace

std::unique_ptr<Carrier> open_folder_carrier(const Settings& settings) {
  const Path folder = settings.folder("APPLY_FROM");
  const std::string typed = settings.text("APPLY_FROM");
  if (const size_t colon = typed.rfind(':');
      colon != std::string::npos && typed.find('/') == std::string::npos &&
      to_integer(typed.substr(colon + 1)) && !std::filesystem::exists(folder)) {
    throw Error(Fault::BadUrl, "APPLY_FROM looks like a host and a port",
                "put https:// before it, or ./ for a folder");
  }
  const Path real = std::filesystem::weakly_canonical(folder);
  const Path own = std::filesystem::weakly_canonical(settings.data_dir());
  if (real == own || real == own / "trail") {
    throw Error(Fault::BadSetting, "APPLY_FROM names this DDC file's own DATA_DIR",
                "give DATA_DIR another folder: apply keeps there what has arrived whole");
  }
  if (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder))
    throw Error(Fault::BadSetting, folder.string() + " is not a folder",
                "name the copy of mine's DATA_DIR/trail");
  return std::make_unique<FolderCarrier>(folder);
}

}  // namespace adit::channel
