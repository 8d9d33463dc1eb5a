#include "policy/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace devs {
namespace {

constexpr std::string_view mapped_prefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);

class Range {
public:
    Range(std::string_view text, unsigned bits)
        : base_(*Address::parse(text)), bits_(base_.is_ipv4() ? bits + 96 : bits) {}
    bool holds(const Address& address) const { return address.prefix(bits_) == base_; }

private:
    Address base_;
    unsigned bits_;
};

bool any_holds(const std::vector<Range>& ranges, const Address& address) {
    return std::ranges::any_of(ranges, [&](const Range& range) { return range.holds(address); });
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
    if (text.size() >= INET6_ADDRSTRLEN || text.find('\0') != std::string_view::npos) return std::nullopt;
    const bool ipv6 = contains(text, ":");
    std::array<char, 16> bytes{};
    if (::inet_pton(ipv6 ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1) return std::nullopt;
    return from_bytes({bytes.data(), ipv6 ? 16U : 4U});
}

Address Address::from_bytes(std::string_view bytes) {
    Address address;
    std::ranges::copy(mapped_prefix, address.bytes_.begin());
    std::ranges::copy_backward(bytes, address.bytes_.end());
    return address;
}

Address Address::loopback(bool ipv4) {
    return *parse(ipv4 ? "127.0.0.1" : "::1");
}

bool Address::is_ipv4() const {
    return std::string_view(bytes_.data(), mapped_prefix.size()) == mapped_prefix;
}

bool Address::is_loopback() const {
    static const Address ipv6_loopback = loopback(false);
    return is_ipv4() ? bytes()[0] == 127 : *this == ipv6_loopback;
}

std::string_view Address::bytes() const {
    return std::string_view(bytes_.data(), bytes_.size()).substr(is_ipv4() ? mapped_prefix.size() : 0);
}

std::string Address::text() const {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return ::inet_ntop(is_ipv4() ? AF_INET : AF_INET6, bytes().data(), text.data(), text.size());
}

Address Address::prefix(unsigned bits) const {
    Address kept;
    std::copy_n(bytes_.begin(), bits / 8, kept.bytes_.begin());
    if (bits % 8 != 0) kept.bytes_[bits / 8] = static_cast<char>(bytes_[bits / 8] & (0xff00U >> bits % 8));
    return kept;
}

Address Address::unwrapped() const {
    static const std::vector<Range> at_the_end{
        {"64:ff9b::", 96}, {"64:ff9b:1::", 48}, {"::", 96}, {"::ffff:0:0:0", 96}};
    static const Range six_to_four("2002::", 16);
    static const Range teredo("2001::", 32);
    if (is_ipv4() || is_loopback() || *this == Address()) return *this;
    if (six_to_four.holds(*this)) return from_bytes(bytes().substr(2, 4));
    std::string last(bytes().substr(12));
    if (any_holds(at_the_end, *this)) return from_bytes(last);
    if (!teredo.holds(*this)) return *this;
    for (char& byte : last) byte = static_cast<char>(~byte);
    return from_bytes(last);
}

Reach reach_of(const Address& address) {
    static const std::vector<Range> local{
        {"0.0.0.0", 8},
        {"127.0.0.0", 8},
        {"169.254.0.0", 16},
        {"224.0.0.0", 3},
        {"::", 127},
        {"fe80::", 10},
        {"ff00::", 8},
        // Metadata services outside link-local: Alibaba, Azure, Oracle, AWS, Google.
        {"100.100.100.200", 32},
        {"168.63.129.16", 32},
        {"192.0.0.0", 24},
        {"fd00:c1::a9fe:a9fe", 128},
        {"fd00:ec2::", 32},
        {"fd20:ce::254", 128},
    };
    static const std::vector<Range> internal{{"10.0.0.0", 8},     {"100.64.0.0", 10}, {"172.16.0.0", 12},
                                             {"192.168.0.0", 16}, {"fc00::", 7},      {"fec0::", 10}};
    const auto inner = address.unwrapped();
    if (any_holds(local, inner)) return Reach::local;
    return any_holds(internal, inner) ? Reach::internal : Reach::internet;
}

std::optional<Port> parse_port(std::string_view text) {
    const auto number = parse_number(text);
    if (!number || *number == 0 || *number > 65535) return std::nullopt;
    return static_cast<Port>(*number);
}

}  // namespace devs
