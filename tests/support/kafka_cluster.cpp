#include "tests/support/kafka_cluster.hpp"

#include <stdexcept>

#include "tests/support/process.hpp"

namespace adit::test {

KafkaCluster::KafkaCluster() {
  rd_kafka_conf_t* configuration = rd_kafka_conf_new();
  rd_kafka_conf_set_log_cb(configuration, nullptr);
  char complaint[256] = "";
  rd_kafka_t* owner = rd_kafka_new(RD_KAFKA_PRODUCER, configuration, complaint, sizeof complaint);
  if (owner == nullptr) throw std::runtime_error(complaint);
  owner_.reset(owner, rd_kafka_destroy);
  cluster_.reset(rd_kafka_mock_cluster_new(owner, 1), rd_kafka_mock_cluster_destroy);
}

void KafkaCluster::add_topic(const std::string& name, int partitions) const {
  rd_kafka_mock_topic_create(handle(), name.c_str(), partitions, 1);
}

void KafkaCluster::set_up(bool up) const {
  (up ? rd_kafka_mock_broker_set_up : rd_kafka_mock_broker_set_down)(handle(), 1);
}

Lines KafkaCluster::read(const std::string& topic, const std::string& format) const {
  return split_lines(run_or_throw({.words = {"/usr/bin/kcat", "-C", "-b", address(), "-t", topic, "-e", "-q",
                                             "-Z", "-X", "fetch.wait.max.ms=10", "-f", format + "\\n"}}));
}

}  // namespace adit::test
