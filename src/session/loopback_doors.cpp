#include "session/loopback_doors.hpp"

#include <algorithm>

namespace devs {

std::set<Port> ports_for(const Policy& policy, const HostName& name) {
    std::set<Port> ports{22, 80, 443, 3306, 5432, 6379, 8080, 8443, 9418, 27017};
    for (const auto* rule : policy.allow_rules_for(name)) ports.insert(rule->port);
    std::erase_if(ports,
                  [&](Port port) { return port == 0 || std::holds_alternative<Blocked>(policy.decide({name, port})); });
    return ports;
}

bool needs_proxy_variables(const Policy& policy) {
    return std::ranges::any_of(policy.allow_rules(), [](const Rule& rule) {
        const auto* address = std::get_if<Address>(&rule.host);
        return rule.any_port || (address != nullptr && !address->is_loopback());
    });
}

}  // namespace devs
