#include "dns/resolver.hpp"

#include "dns/upstream.hpp"

namespace devs {
namespace {

constexpr std::size_t max_flights = 1024;

std::string key_of(const HostName& name, RecordType type) {
    return cat(name.text(), static_cast<char>(type));
}

std::uint32_t whole_seconds(Clock::duration time) {
    return static_cast<std::uint32_t>(std::chrono::floor<std::chrono::seconds>(time).count());
}

}  // namespace

IsolatedDnsResolver::IsolatedDnsResolver(Loop& loop, const SharedPolicy& policy, DnsConfig config, Now now,
                                         Path hosts_file)
    : loop_(loop),
      policy_(policy),
      config_(std::move(config)),
      now_(std::move(now)),
      hosts_(std::move(hosts_file)),
      cache_(config_.cache_size) {}

std::optional<Resolution> IsolatedDnsResolver::resolve_now(const HostName& name, RecordType type) {
    auto verdict = policy_->decide_lookup(name);
    if (auto* blocked = std::get_if<Blocked>(&verdict)) return DnsBlocked{std::move(*blocked)};
    if (!is_served(type)) return Resolved{std::make_shared<const Answer>()};
    if (auto resolved = known(name, type)) return check_aliases(*std::move(resolved));
    return std::nullopt;
}

Task<Resolution> IsolatedDnsResolver::resolve(HostName name, RecordType type) {
    if (auto ready = resolve_now(name, type)) co_return *std::move(ready);
    auto resolution = co_await resolve_for_supervisor(std::move(name), type);
    co_return check_aliases(std::move(resolution));
}

Task<Resolution> IsolatedDnsResolver::resolve_for_supervisor(HostName name, RecordType type) {
    if (auto resolved = known(name, type)) co_return *std::move(resolved);
    const auto key = key_of(name, type);
    if (const auto found = flights_.find(key); found != flights_.end()) {
        const auto flight = found->second;
        while (!flight->result) co_await flight->landed.wait();
        co_return *flight->result;
    }
    if (flights_.size() >= max_flights) co_return DnsTimeout();

    const auto flight = flights_[key] = std::make_shared<Flight>(loop_);
    auto answer = co_await ask_upstream(loop_, config_, name, type);
    flight->result = answer ? Resolution(store(name, type, *std::move(answer))) : DnsTimeout();
    flights_.erase(key);
    flight->landed.notify();
    co_return *flight->result;
}

std::optional<Resolved> IsolatedDnsResolver::known(const HostName& name, RecordType type) {
    const auto* cached = cache_.find(key_of(name, type));
    if (const auto now = now_(); cached != nullptr && now < cached->expiry) {
        return Resolved{cached->answer, whole_seconds(cached->expiry - now)};
    }
    if (auto listed = hosts_.find(name, type)) return store(name, type, *std::move(listed));
    return std::nullopt;
}

Resolved IsolatedDnsResolver::store(const HostName& name, RecordType type, Answer answer) {
    const auto life = std::min<Duration>(config_.cache_ttl, std::chrono::seconds(answer.ttl));
    auto shared = std::make_shared<const Answer>(std::move(answer));
    if (life.count() > 0) cache_.put(key_of(name, type), {shared, now_() + life});
    return {std::move(shared), whole_seconds(life)};
}

Resolution IsolatedDnsResolver::check_aliases(Resolution resolution) const {
    const auto* resolved = std::get_if<Resolved>(&resolution);
    if (resolved == nullptr) return resolution;
    for (const auto& alias : resolved->answer->aliases) {
        if (auto denied = policy_->denial(alias, 0)) return DnsBlocked{*std::move(denied)};
    }
    return resolution;
}

}  // namespace devs
