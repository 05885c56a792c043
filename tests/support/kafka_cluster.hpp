#pragma once

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <memory>
#include <string>

#include "tests/support/text.hpp"

namespace adit::test {

// librdkafka's mock cluster: one broker on a loopback port, within the test program. It speaks Kafka's
// protocol, without TLS or SASL, and keeps about 5 MB of each partition.
class KafkaCluster {
 public:
  KafkaCluster();

  std::string url() const { return "kafka://" + address(); }
  // For injecting faults.
  rd_kafka_mock_cluster_t* handle() const { return cluster_.get(); }

  void add_topic(const std::string& name, int partitions) const;
  void set_up(bool up) const;

  // All of a topic as kcat prints it, a line in that format for each message. A null key or value is `NULL`.
  Lines read(const std::string& topic, const std::string& format) const;

 private:
  std::string address() const { return rd_kafka_mock_cluster_bootstraps(handle()); }

  std::shared_ptr<rd_kafka_t> owner_;
  std::shared_ptr<rd_kafka_mock_cluster_t> cluster_;
};

}  // namespace adit::test
