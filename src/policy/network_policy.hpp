#pragma once

#include "policy/config.hpp"
#include "policy/policy.hpp"

namespace devs {

// The configured rules, and those that `--host-port` and `--secret` imply. `secret_hosts` are inspected. A secret's
// host is allowed only where no rule covers it, so that a token does not lift a preset's method limit.
SharedPolicy make_policy(const Config& config, const std::vector<Rule>& secret_hosts, bool learning);

// The loopback ports that rules name, for which the sandbox's own loopback must lead to the host's.
std::vector<Endpoint> loopback_endpoints(const Policy& policy);

}  // namespace devs
