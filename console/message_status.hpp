#pragma once

#include "base/finding.hpp"
#include "console/status.hpp"

/// What LIST STATUS, HEALTHCHECK, SYNC and WAIT know of brokers and subscribers.
namespace adit {

/// A line for each broker that is published to, in the state of `mine`, and for each subscriber.
std::vector<ProcessStatus> message_statuses(const Settings& settings, const trail::Folder& folder,
                                            const ProcessStatus& mine);

/// Why a mapping gives fewer messages or columns than it asks for; empty if it does not.
std::string mapping_note(const Publication& publication, const NameIndex& names, const Registry& registry,
                         const trail::Tail& tail);

/// One of `message_statuses`: its trouble and its lag.
void check_message_reader(const Settings& settings, const ProcessStatus& status, Findings& findings);

/// Asks each broker, and looks at the mappings.
void check_messages(const Config& config, const Registry& registry, Findings& findings);

/// A subscriber that is not running, and for which the oldest trail file is kept.
std::optional<Error> idle_holder_of_trail(const Settings& settings, const trail::Folder& folder);

/// Waits until a running mine has published the trail up to `end`. `rest` is called between two looks, with
/// what is awaited; it returns false to give up. Returns why an output cannot get there: at once for a fault
/// that needs a person, and after `patience` for an outage.
std::optional<Error> wait_for_brokers(const Config& config, const trail::Folder& folder,
                                      const trail::Place& end, std::optional<Milliseconds> patience,
                                      const std::function<bool(const std::string&)>& rest);

}  // namespace adit
