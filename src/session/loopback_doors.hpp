// A container has no route to redirect, only its loopback. So each allowed name is answered with a loopback
// address of its own, and we listen there on the ports that the rules give that name.
#pragma once

#include <set>

#include "policy/policy.hpp"

namespace devs {

// A rule for every port, and `learn`, get the well-known ones; the proxy variables serve the rest.
std::set<Port> ports_for(const Policy& policy, const HostName& name);

// Whether some rule can be used only through the explicit proxy.
bool needs_proxy_variables(const Policy& policy);

}  // namespace devs
