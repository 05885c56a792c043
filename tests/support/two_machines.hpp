#pragma once

#include <memory>
#include <string>

#include "tests/support/process.hpp"

namespace adit::test {

// Two network namespaces with a cable between them, and no other way out. They share the files. It needs no
// root, but a kernel that lets users make namespaces.
class TwoMachines {
 public:
  static constexpr const char* near_address = "10.77.0.1";

  TwoMachines();

  // The command, as it is run on that machine.
  Command near(Command command) const { return inside(near_id_, std::move(command)); }
  Command far(Command command) const { return inside(far_id_, std::move(command)); }

  // While the cable is cut, packets vanish, and neither end is told.
  void cut() const;
  // With a `rate` such as "8mbit", no faster than that from near to far.
  void mend(const std::string& rate = "") const;

  // From near to far, so far.
  std::int64_t bytes_sent() const;

 private:
  static Command inside(const std::string& id, Command command);

  std::unique_ptr<Process> near_;
  std::unique_ptr<Process> far_;
  std::string near_id_;
  std::string far_id_;
};

}  // namespace adit::test
