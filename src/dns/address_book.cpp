#include "dns/address_book.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace devs {

void AddressBook::remember(const Address& address, const HostName& name) {
    Use use{std::hash<std::string>()(name.text()), ++turns_, name};
    auto* uses = uses_.find(address.bytes());
    if (uses == nullptr) return uses_.put(address.bytes(), {std::move(use)});
    auto place =
        std::ranges::find_if(*uses, [&](const Use& each) { return each.hash == use.hash && each.name == name; });
    if (place == uses->end() && uses->size() < max_names_per_address) return uses->push_back(std::move(use));
    if (place == uses->end()) place = std::ranges::min_element(*uses, {}, &Use::turn);
    *place = std::move(use);
}

std::vector<HostName> AddressBook::names_of(const Address& address) {
    std::vector<HostName> names;
    if (auto* uses = uses_.find(address.bytes())) {
        std::ranges::sort(*uses, std::greater(), &Use::turn);
        std::ranges::transform(*uses, std::back_inserter(names), &Use::name);
    }
    return names;
}

Address AddressBook::synthetic_for(const HostName& name) {
    if (const auto* known = synthetic_.find(name.text())) return *known;
    std::string bytes;
    put_number(bytes, first_synthetic_ + issued_++ % synthetic_count, 4);
    const auto address = Address::from_bytes(bytes);
    synthetic_.put(name.text(), address);
    return address;
}

}  // namespace devs
