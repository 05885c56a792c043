#pragma once

#include <fmt/core.h>

#include "tests/end_to_end/items.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

// A pipeline whose target is served by a second DDC file, `far/adit.ddc`, which names no source and no table.
struct SplitPipeline : Pipeline {
  explicit SplitPipeline(const Route& route) : Pipeline(route) {
    adit("SET APPLY_DATABASE ''\nSET CSV_FILE_AGE 20ms");
    const bool is_file = target().url().starts_with("sqlite:");
    write_file(path("far/adit.ddc"), "SET APPLY_DATABASE " +
                                         quote_text(is_file ? "sqlite:../target.db" : target().url()) +
                                         "\nSET READER_NAME Warehouse\n");
  }
  SplitPipeline(const SplitPipeline&) = delete;
  SplitPipeline& operator=(const SplitPipeline&) = delete;
  ~SplitPipeline() { try_far("SHUTDOWN ALL"); }

  Command far_command(const std::vector<std::string>& arguments, const std::string& script = "") const {
    Command far = command(arguments);
    far.folder = path("far");
    far.input = script + "\n";
    return far;
  }
  std::string far(const std::string& script) const { return run_or_throw(far_command({"--daemon"}, script)); }
  Outcome try_far(const std::string& script) const { return run(far_command({"--daemon"}, script)); }

  std::string token() const {
    const std::string text = read_file(ddc_file());
    return text.substr(text.find("NETWORK_TOKEN ") + 14, 64);
  }

  // Sets both sides up as the manual says. Returns the URL.
  std::string connect_by_https(const std::string& host = "127.0.0.1") const {
    const std::string address = fmt::format("{}:{}", host, free_port());
    adit(fmt::format("SET MINE_LISTEN_INTERFACE {}\nCREATE CERTIFICATE", address));
    far(fmt::format("SET APPLY_FROM https://{}\nSET NETWORK_TOKEN {}\nSET NETWORK_CERTIFICATE ../adit.crt",
                    address, token()));
    return "https://" + address;
  }

  void start_mine() const { run_or_throw(command({"--daemon", "START", "MINE"})); }

  // So many rows, with text that does not compress.
  void insert_noise(int first, int count, int bytes) {
    source().execute(fmt::format(R"(
      WITH RECURSIVE n (i) AS (SELECT {} UNION ALL SELECT i + 1 FROM n WHERE i < {})
      INSERT INTO item SELECT i, hex(randomblob({})), i FROM n)",
                                 first, first + count - 1, bytes));
  }
};

}  // namespace adit::test
