// The only way out. Whatever a front end has already checked, `dial` asks the policy itself,
// resolves the name itself, and guards every address before a packet goes to it.
#pragma once

#include "dns/resolver.hpp"
#include "proxy/connector.hpp"
#include "proxy/stream.hpp"
#include "proxy/upstream_proxy.hpp"

namespace devs {

// Thrown where the policy says no, as distinct from a fault.
struct Refused {
    Blocked why;
};

inline Allowed require_allowed(Verdict verdict) {
    if (auto* blocked = std::get_if<Blocked>(&verdict)) throw Refused{std::move(*blocked)};
    return std::get<Allowed>(std::move(verdict));
}

// How a connection was made, so that a new policy can judge it again.
struct Route {
    Target target;
    std::optional<Endpoint> peer;  // None behind an upstream proxy.
    std::vector<HostName> aliases;
    const UpstreamProxy* takes_requests = nullptr;  // Set where we speak to that proxy, not through it.
};

struct Dialled {
    std::unique_ptr<Stream> stream;
    Route route;
};

// What we tell the client when the upstream proxy answers with `status` for itself.
UpstreamError proxy_refusal(int status);

class Dialler {
public:
    Dialler(Loop& loop, const SharedPolicy& policy, IsolatedDnsResolver& resolver, const UpstreamProxies& proxies)
        : loop_(loop), policy_(policy), resolver_(resolver), proxies_(proxies) {}

    // `preferred` is tried first if the name still leads to it. Throws Refused or UpstreamError.
    Task<Dialled> dial(Target target, bool plain_http, std::optional<Address> preferred);

    // Why the current policy would refuse this route.
    std::optional<Blocked> objection(const Route& route);

private:
    struct Candidates {
        std::vector<Endpoint> endpoints;
        std::vector<HostName> aliases;
        std::optional<Blocked> refusal;
        bool timed_out = false;
    };

    Task<Dialled> dial_name(Target target, std::optional<Address> preferred);
    Task<Dialled> dial_through(const UpstreamProxy& proxy, Target target, bool plain_http);
    void add_candidates(const Target& target, const Resolution& resolution, Candidates& candidates);
    bool is_own(const Address& address);

    Loop& loop_;
    const SharedPolicy& policy_;
    IsolatedDnsResolver& resolver_;
    const UpstreamProxies& proxies_;
    MakeSocket make_socket_ = make_host_socket;
    std::set<Address> own_addresses_;
    Clock::time_point own_addresses_expiry_;
};

}  // namespace devs
