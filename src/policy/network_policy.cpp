#include "policy/network_policy.hpp"

#include <algorithm>

namespace devs {

SharedPolicy make_policy(const Config& config, const std::vector<Rule>& secret_hosts, bool learning) {
    PolicyRules rules{config.offline ? std::vector<Rule>() : config.allow, config.deny, secret_hosts,
                      learning && !config.offline};
    for (const auto port : config.host_ports) {
        for (const bool ipv4 : {true, false}) {
            rules.allow.push_back({.host = Address::loopback(ipv4), .port = port, .origin = "--host-port"});
        }
    }
    for (const auto& use : config.secrets) {
        const auto& host = use.host;
        const auto is_in_use = [&](const Rule& each) { return each.text() == host.text(); };
        if (config.offline || std::ranges::none_of(secret_hosts, is_in_use)) continue;
        const auto covers = [&](const Rule& rule) {
            const Target target{host.host, host.port != 0 ? host.port : Port{443}};
            return !host.any_port &&
                   (host.subdomains ? rule.subdomains && rule.host == host.host : rule.covers_target(target));
        };
        if (std::ranges::none_of(rules.allow, covers)) rules.allow.push_back(host);
    }
    return std::make_shared<const Policy>(std::move(rules));
}

std::vector<Endpoint> loopback_endpoints(const Policy& policy) {
    std::vector<Endpoint> endpoints;
    for (const auto& rule : policy.allow_rules()) {
        const auto* address = std::get_if<Address>(&rule.host);
        if (address == nullptr || !address->is_loopback() || rule.bits != 128 || rule.port == 0) continue;
        const Endpoint endpoint{*address, rule.port};
        if (std::ranges::count(endpoints, endpoint) == 0) endpoints.push_back(endpoint);
    }
    return endpoints;
}

}  // namespace devs
