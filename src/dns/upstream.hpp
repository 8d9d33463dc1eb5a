#pragma once

#include "dns/message.hpp"
#include "io/loop.hpp"
#include "policy/config.hpp"

namespace devs {

// Sends a query built afresh, from a new port. Nothing on a timeout or any failure.
Task<std::optional<Answer>> ask_upstream(Loop& loop, const DnsConfig& config, HostName name, RecordType type);

}  // namespace devs
