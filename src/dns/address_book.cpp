#include "dns/address_book.hpp"

#include "base/bytes.hpp"

namespace devs {

void AddressBook::remember(const Address& address, const HostName& name) {
    auto* names = names_.find(address.bytes());
    if (names == nullptr) return names_.put(address.bytes(), {name});
    if (names->front() == name) return;
    std::erase(*names, name);
    names->insert(names->begin(), name);
    if (names->size() > max_names_per_address) names->pop_back();
}

std::vector<HostName> AddressBook::names_of(const Address& address) {
    const auto* names = names_.find(address.bytes());
    return names == nullptr ? std::vector<HostName>() : *names;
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
