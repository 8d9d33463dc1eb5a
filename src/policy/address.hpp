#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace devs {

using Port = std::uint16_t;

// An IPv4 or IPv6 address. IPv4 is held in its mapped form, so `::ffff:a.b.c.d` is the same value.
class Address {
public:
    // Dotted quads and IPv6 alone: decimal, octal and hex spellings of IPv4 are not addresses here.
    static std::optional<Address> parse(std::string_view text);
    static Address from_bytes(std::string_view bytes);  // 4 or 16 of them.
    static Address loopback(bool ipv4);

    bool is_ipv4() const;
    bool is_loopback() const;
    std::string_view bytes() const;  // 4 or 16.
    std::string text() const;

    // The first `bits` of the 128, and zeros.
    Address prefix(unsigned bits) const;

    // The IPv4 address that NAT64, 6to4 or Teredo would deliver to; else the address itself.
    Address unwrapped() const;

    auto operator<=>(const Address&) const = default;

private:
    std::array<char, 16> bytes_{};
};

enum class Reach {
    internet,
    internal,  // Private ranges: only for a name that a rule spells out.
    local,     // Loopback, link-local, cloud metadata, multicast: only by an address rule.
};
Reach reach_of(const Address& address);

struct Endpoint {
    Address address;
    Port port = 0;
    bool operator==(const Endpoint&) const = default;
};

std::optional<Port> parse_port(std::string_view text);  // 1 to 65535.

}  // namespace devs
