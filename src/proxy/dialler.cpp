#include "proxy/dialler.hpp"

#include <ifaddrs.h>
#include <netinet/in.h>

#include "io/sockets.hpp"
#include "proxy/forwarder.hpp"

namespace devs {
namespace {

constexpr Duration proxy_reply_limit = std::chrono::seconds(30);

// Alternates the families, so that one that is down costs one head start and no more.
void order(std::vector<Endpoint>& endpoints, const std::optional<Address>& preferred) {
    const auto first_ipv6 = std::ranges::find_if(endpoints, [](const auto& each) { return !each.address.is_ipv4(); });
    if (first_ipv6 != endpoints.end() && first_ipv6 != endpoints.begin()) {
        std::iter_swap(endpoints.begin() + 1, first_ipv6);
    }
    const auto chosen = std::ranges::find(endpoints, preferred, &Endpoint::address);
    if (chosen != endpoints.end()) std::rotate(endpoints.begin(), chosen, chosen + 1);
}

Task<> open_tunnel(Loop& loop, Stream& stream, const UpstreamProxy& proxy, const Target& target) {
    bool late = false;
    const Alarm alarm(loop, proxy_reply_limit, [&] {
        late = true;
        stream.socket().close();
    });
    int status = 0;
    try {
        const auto request =
            cat("CONNECT ", target.text(), " HTTP/1.1\r\nHost: ", target.text(), "\r\n", proxy.authorization, "\r\n");
        co_await stream.write(request);
        const auto size = co_await await_head(stream, max_response_head, 502);
        if (!size) fail("it closed the connection");
        status = ResponseHead(stream.buffered().substr(0, *size), true).status;
        stream.consume(*size);
    } catch (const std::exception& error) {
        throw UpstreamError(late ? 504 : 502, cat("the upstream proxy failed: ", late ? "no answer" : error.what()));
    }
    if (status / 100 != 2) throw proxy_refusal(status);
}

}  // namespace

UpstreamError proxy_refusal(int status) {
    const auto* hint = status == 407 ? "; check the user and password in its URL" : "";
    return {status == 504 ? 504 : 502, cat("the upstream proxy answered ", status, hint)};
}

bool Dialler::is_own(const Address& address) {
    if (Clock::now() >= own_addresses_expiry_) {
        ifaddrs* first = nullptr;
        if (::getifaddrs(&first) != 0) throw UpstreamError(502, "cannot list the host's own addresses");
        const Owned<ifaddrs, ::freeifaddrs> list(first);
        own_addresses_.clear();
        for (const auto* entry = first; entry != nullptr; entry = entry->ifa_next) {
            const int family = entry->ifa_addr == nullptr ? AF_UNSPEC : entry->ifa_addr->sa_family;
            if (family != AF_INET && family != AF_INET6) continue;
            SocketAddress own;
            std::memcpy(own.get(), entry->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
            own_addresses_.insert(Address::from_bytes(own.bytes()));
        }
        own_addresses_expiry_ = Clock::now() + Duration(250);
    }
    return own_addresses_.contains(address) || own_addresses_.contains(address.unwrapped());
}

std::optional<Blocked> Dialler::objection(const Route& route) {
    auto verdict = policy_->decide(route.target);
    if (auto* blocked = std::get_if<Blocked>(&verdict)) return std::move(*blocked);
    for (const auto& alias : route.aliases) {
        if (auto denied = policy_->denial(alias, route.target.port)) return denied;
    }
    if (!route.peer) return std::nullopt;
    return policy_->guard(*route.peer, std::get<Allowed>(verdict), is_own(route.peer->address));
}

Task<Dialled> Dialler::dial(Target target, bool plain_http, std::optional<Address> preferred) {
    Route route{target};
    if (target.address() != nullptr) route.peer = Endpoint{*target.address(), target.port};
    if (auto blocked = objection(route)) throw Refused{*std::move(blocked)};

    Dialled dialled;
    if (const auto* proxy = proxies_.for_target(target, plain_http)) {
        dialled = co_await dial_through(*proxy, target, plain_http);
    } else if (route.peer) {
        std::vector<Endpoint> endpoints{*route.peer};
        // To a client, `localhost` is either loopback; it can no longer try the other itself.
        const Endpoint other{Address::loopback(!route.peer->address.is_ipv4()), target.port};
        if (route.peer->address == Address::loopback(route.peer->address.is_ipv4()) &&
            !objection(Route{{other.address, other.port}, other})) {
            endpoints.push_back(other);
        }
        auto connected = co_await connect_to_first(loop_, std::move(endpoints), make_socket_);
        dialled.stream = std::make_unique<Stream>(loop_, std::move(connected.socket));
        dialled.route = std::move(route);
    } else {
        dialled = co_await dial_name(target, preferred);
    }
    // The policy may have changed while we waited.
    if (auto blocked = objection(dialled.route)) throw Refused{*std::move(blocked)};
    co_return dialled;
}

void Dialler::add_candidates(const Target& target, const Resolution& resolution, Candidates& candidates) {
    if (const auto* blocked = std::get_if<DnsBlocked>(&resolution)) throw Refused{blocked->why};
    const auto* resolved = std::get_if<Resolved>(&resolution);
    candidates.timed_out = candidates.timed_out || resolved == nullptr;
    if (resolved == nullptr) return;
    std::ranges::copy(resolved->answer->aliases, std::back_inserter(candidates.aliases));
    for (const auto& record : resolved->answer->records) {
        const Route route{target, Endpoint{Address::from_bytes(record), target.port}, candidates.aliases};
        if (auto blocked = objection(route)) {
            if (!candidates.refusal) candidates.refusal = std::move(blocked);
        } else {
            candidates.endpoints.push_back(*route.peer);
        }
    }
}

// IPv6 is asked for only when IPv4 fails or the answer is at hand, so a server that drops
// those queries slows nobody down.
Task<Dialled> Dialler::dial_name(Target target, std::optional<Address> preferred) {
    const auto& name = *target.name();
    Candidates candidates;
    std::optional<UpstreamError> failure;
    auto ipv6 = resolver_.resolve_now(name, RecordType::aaaa);
    const auto ipv4 = co_await resolver_.resolve(name, RecordType::a);
    add_candidates(target, ipv4, candidates);
    for (bool last = false; !last;) {
        if (ipv6) add_candidates(target, *ipv6, candidates);
        last = ipv6.has_value() || candidates.timed_out;
        if (!candidates.endpoints.empty()) {
            order(candidates.endpoints, preferred);
            try {
                auto connected = co_await connect_to_first(loop_, candidates.endpoints, make_socket_);
                Dialled dialled{std::make_unique<Stream>(loop_, std::move(connected.socket)),
                                Route{target, connected.peer, std::move(candidates.aliases)}};
                co_return dialled;
            } catch (const UpstreamError& error) {
                if (!failure) failure = error;
            }
            candidates.endpoints.clear();
        }
        if (!last) ipv6 = co_await resolver_.resolve(name, RecordType::aaaa);
    }
    if (failure) throw UpstreamError(*failure);
    if (candidates.refusal) throw Refused{*candidates.refusal};
    if (candidates.timed_out) throw UpstreamError(504, cat(DnsTimeout::code, ": the DNS server gave no answer"));
    throw UpstreamError(502, "the name has no address");
}

Task<Dialled> Dialler::dial_through(const UpstreamProxy& proxy, Target target, bool plain_http) {
    std::vector<Endpoint> endpoints;
    if (const auto* address = proxy.where.address()) endpoints.push_back({*address, proxy.where.port});
    for (const auto type : std::array{RecordType::a, RecordType::aaaa}) {
        if (proxy.where.name() == nullptr || !endpoints.empty()) break;
        const auto resolution = co_await resolver_.resolve_for_supervisor(*proxy.where.name(), type);
        const auto* resolved = std::get_if<Resolved>(&resolution);
        if (resolved == nullptr) break;
        for (const auto& record : resolved->answer->records) {
            endpoints.push_back({Address::from_bytes(record), proxy.where.port});
        }
    }
    Dialled dialled{nullptr, Route{target}};
    try {
        if (endpoints.empty()) throw UpstreamError(502, "the name has no address");
        auto connected = co_await connect_to_first(loop_, std::move(endpoints), make_socket_);
        dialled.stream = std::make_unique<Stream>(loop_, std::move(connected.socket));
    } catch (const UpstreamError& error) {
        throw UpstreamError(error.code(), cat("the upstream proxy ", proxy.where.text(), ": ", error.what()));
    }
    // Proxies commonly refuse CONNECT to port 80.
    if (plain_http) {
        dialled.route.takes_requests = &proxy;
    } else {
        co_await open_tunnel(loop_, *dialled.stream, proxy, target);
    }
    co_return dialled;
}

}  // namespace devs
