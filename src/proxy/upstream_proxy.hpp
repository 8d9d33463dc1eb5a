// The company proxy, where that is the only way out.
#pragma once

#include "base/user.hpp"
#include "policy/rule.hpp"

namespace devs {

struct UpstreamProxy {
    Target where;
    std::string authorization;  // A whole header line, or empty.
};

class UpstreamProxies {
public:
    UpstreamProxies() = default;
    // `chosen` is `--upstream-proxy`; without it, the usual variables decide. Throws for a URL that we cannot use.
    UpstreamProxies(const std::optional<std::string>& chosen, const Variables& variables);

    // Null where the way is direct.
    const UpstreamProxy* for_target(const Target& target, bool plain_http) const;

private:
    std::optional<UpstreamProxy> for_http_;
    std::optional<UpstreamProxy> for_tunnels_;
    std::vector<Rule> direct_;
};

}  // namespace devs
