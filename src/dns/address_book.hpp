// Which names led to which address. Kept apart from the cache, since clients outlive TTLs.
#pragma once

#include "base/recently_used.hpp"
#include "policy/host.hpp"

namespace devs {

class AddressBook {
public:
    void remember(const Address& address, const HostName& name);
    std::vector<HostName> names_of(const Address& address);  // The latest first.

    // A made-up address of its own for `name`, which leads nowhere but to the proxy.
    Address synthetic_for(const HostName& name);
    void use_loopback_addresses() { first_synthetic_ = 127U << 24U | 78U << 16U | 1U; }

private:
    static constexpr std::size_t max_addresses = 65536;
    static constexpr std::size_t max_names_per_address = 64;
    static constexpr std::uint32_t synthetic_count = 65000;

    struct Use {
        std::size_t hash;  // Of the name: a CDN's address has many, and each lookup goes through them.
        std::uint64_t turn;
        HostName name;
    };

    RecentlyUsed<std::vector<Use>> uses_{max_addresses};
    std::uint64_t turns_ = 0;
    RecentlyUsed<Address> synthetic_{synthetic_count};
    std::uint32_t first_synthetic_ = 198U << 24U | 19U << 16U | 1U;  // In 198.18.0.0/15, which no real host has.
    std::uint32_t issued_ = 0;
};

}  // namespace devs
