#include <map>
#include <set>

#include "tests/end_to_end/messages.hpp"
#include "tests/support/kafka_cluster.hpp"

namespace adit::test {
namespace {

struct KafkaPipeline {
  KafkaPipeline() { capture_item_for_messages(pipeline); }

  void publish(const std::string& topic, int partitions, const std::string& options = only_ids) const {
    kafka.add_topic(topic, partitions);
    pipeline.adit(fmt::format("PUBLISH TABLE item TO {}/{}{}", kafka.url(), topic, options));
  }

  // The first copy of each message of a topic with one partition.
  Lines distinct_bodies(const std::string& topic) const {
    std::set<std::string> seen;
    Lines bodies;
    for (const std::string& line : kafka.read(topic, "%h %s")) {
      if (seen.insert(line).second) bodies.push_back(line.substr(line.find(' ') + 1));
    }
    return bodies;
  }

  KafkaCluster kafka;
  Pipeline pipeline{sqlite_to_sqlite};
};

TEST_CASE_FIXTURE(KafkaPipeline, "Kafka's messages are keyed by primary key, and each has its position") {
  publish("spread", 4, " COLUMNS (stock) FORMAT DELIMITED '|'");
  publish("debezium", 1, " FORMAT DEBEZIUM");
  insert_item_range(pipeline, 1, 20);
  pipeline.source().execute(
      "UPDATE item SET stock = 1; UPDATE item SET stock = 2; DELETE FROM item WHERE id = 20");
  pipeline.adit("SYNC\nSYNC\nHEALTHCHECK");

  std::map<std::string, std::string> histories;
  std::set<char> partitions;
  for (const std::string& line : kafka.read("spread", "%p%k=%s")) {
    partitions.insert(line[0]);
    histories[line.substr(0, line.find('='))] += line.back();
  }
  CHECK(partitions.size() == 4);
  CHECK(histories.size() == 20);
  for (const auto& [key, history] : histories)
    CHECK(history == (key.ends_with(R"({"id":20})") ? "0122" : "012"));

  const Lines debezium = kafka.read("debezium", "%k %h %s");
  REQUIRE(debezium.size() == 62);
  CHECK(debezium[60] == Containing{R"("op":"d")"});
  CHECK(debezium[61] == Containing{R"({"id":20} Adit-Operation=D,Adit-Position=)"});
  CHECK(debezium[61] == Containing{".1,Adit-Table=main.item NULL"});
}

TEST_CASE_FIXTURE(KafkaPipeline, "Kafka loses nothing to kills, refusals and an outage") {
  publish("items", 1);
  insert_item_range(pipeline, 1, 5000);
  Command sync = pipeline.command({"SYNC"});
  sync.environment.emplace_back("ADIT_FAILPOINT=messages_stored:2");
  CHECK(run(sync) == Refusal{1, {"killed"}});
  constexpr int16_t produce_request = 0;
  rd_kafka_mock_push_request_errors(kafka.handle(), produce_request, 3,
                                    RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, RD_KAFKA_RESP_ERR_NO_ERROR,
                                    RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"authorization"}});

  const auto mine = pipeline.start("MINE");
  pipeline.adit("WAIT");
  kafka.set_up(false);
  insert_item(pipeline, 5001);
  CHECK(pipeline.try_adit("HEALTHCHECK") == Refusal{3, {"broker"}});
  kafka.set_up(true);
  pipeline.adit("WAIT");
  CHECK(mine->stop() == Success{});
  CHECK(break_in_count(distinct_bodies("items"), 5001) == "");
}

TEST_CASE_FIXTURE(KafkaPipeline,
                  "a message over Kafka's limit is an error, and trying again repeats nothing") {
  publish("items", 1, "?message.max.bytes=2000");
  pipeline.source().execute(
      "INSERT INTO item VALUES (1, '', 0), (2, '', 0), (3, hex(zeroblob(2000)), 0), (4, '', 0)");
  for (int tries = 0; tries < 2; ++tries)
    CHECK(pipeline.try_adit("SYNC") == Refusal{1, {"main.item", "max.message.bytes"}});
  pipeline.adit("PUBLISH TABLE item TO " + kafka.url() + "/items\nSYNC");
  CHECK(members_of(kafka.read("items", "%s"), {"/new/id"}) == Lines{"1", "2", "3", "4"});
}

TEST_CASE_FIXTURE(KafkaPipeline,
                  "options for TLS and SASL reach librdkafka, and their secrets nothing else") {
  const std::string start = "PUBLISH TABLE item TO " + kafka.url() + "/items?";
  check_refused(pipeline, start + "sasl.passwrd=1", {1, {"sasl.passwrd"}});
  check_refused(pipeline, start + "enable.idempotence=false", {1, {"cannot be set"}});
  check_refused(pipeline, start + "security.protocol=ssl&ssl.ca.location=none.pem", {1, {"ssl.ca.location"}});
  // The mock has no SASL, so a client that insists on it cannot connect.
  const std::string secured =
      start + "security.protocol=sasl_plaintext&sasl.mechanism=PLAIN&sasl.username=me&sasl.password=xyzzy";
  write_file(pipeline.ddc_file(), read_file(pipeline.ddc_file()) + secured + "\n");
  const Outcome outcome = pipeline.try_adit("LIST PUBLISH\nSYNC");
  CHECK(outcome == Refusal{1, {"SASL"}});
  CHECK(outcome.out == Containing{"sasl.password=***"});
  CHECK(outcome.describe() + pipeline.adit("LIST STATUS") + read_file(pipeline.data_dir() / "log/mine.log") !=
        Containing{"xyzzy"});
}

}  // namespace
}  // namespace adit::test
