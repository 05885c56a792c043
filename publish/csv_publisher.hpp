#pragma once

#include <atomic>
#include <exception>
#include <thread>

#include "config/settings.hpp"

namespace adit {

/// The name under which the CSV writer reads the trail.
constexpr const char* csv_reader_name = "CSV";

/// Writes the files of CSV_FORMAT from the trail, on a thread of its own. If that fails, it requests a stop
/// of the process, and `finish` throws the reason.
class CsvPublisher {
 public:
  /// Throws at once if CSV_DIR cannot be used, or the trail does not join up with the files written.
  explicit CsvPublisher(const Settings& settings);
  CsvPublisher(const CsvPublisher&) = delete;
  CsvPublisher& operator=(const CsvPublisher&) = delete;
  ~CsvPublisher();

  /// Asks for the files now rather than at their age, so that the trail can be released.
  void hurry() { hurried_ = true; }
  /// Publishes all that is in the trail, or, if a stop was requested, all that has been read.
  void finish();

 private:
  class Worker;

  std::atomic<bool> finishing_ = false;
  std::atomic<bool> hurried_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

/// The last commit that is in published CSV files.
int64_t csv_position(const Settings& settings, const std::string& pipeline);

}  // namespace adit
