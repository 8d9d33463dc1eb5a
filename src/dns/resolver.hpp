// The only way from a name to addresses. The policy is asked first, every time, so a name that is not
// allowed reaches neither the cache nor the upstream, and a new policy needs no flush.
#pragma once

#include "dns/address_book.hpp"
#include "dns/hosts_file.hpp"
#include "io/loop.hpp"
#include "policy/config.hpp"
#include "policy/policy.hpp"

namespace devs {

struct Resolved {
    std::shared_ptr<const Answer> answer;
    std::uint32_t ttl = 0;  // Seconds left.
};

struct DnsBlocked {
    static constexpr std::string_view code = "DNS_BLOCKED";
    Blocked why;
};

struct DnsTimeout {
    static constexpr std::string_view code = "DNS_TIMEOUT";
};

using Resolution = std::variant<Resolved, DnsBlocked, DnsTimeout>;

class IsolatedDnsResolver {
public:
    using Now = std::function<Clock::time_point()>;

    IsolatedDnsResolver(Loop& loop, const SharedPolicy& policy, DnsConfig config, Now now = Clock::now,
                        Path hosts_file = "/etc/hosts");

    Task<Resolution> resolve(HostName name, RecordType type);

    // What `resolve` would give, where that takes no waiting.
    std::optional<Resolution> resolve_now(const HostName& name, RecordType type);

    // For a name from the user's own settings, such as their proxy's. The command never chooses it.
    Task<Resolution> resolve_for_supervisor(HostName name, RecordType type);

    AddressBook& book() { return book_; }

private:
    struct Cached {
        std::shared_ptr<const Answer> answer;
        Clock::time_point expiry;
    };
    struct Flight {
        explicit Flight(Loop& loop) : landed(loop) {}
        Notifier landed;
        std::optional<Resolution> result;
    };

    std::optional<Resolved> known(const HostName& name, RecordType type);
    Resolved store(const HostName& name, RecordType type, Answer answer);
    Resolution check_aliases(Resolution resolution) const;

    Loop& loop_;
    const SharedPolicy& policy_;
    DnsConfig config_;
    Now now_;
    HostsFile hosts_;
    RecentlyUsed<Cached> cache_;
    std::unordered_map<std::string, std::shared_ptr<Flight>> flights_;
    AddressBook book_;
};

}  // namespace devs
