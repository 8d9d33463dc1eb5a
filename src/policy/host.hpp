#pragma once

#include <variant>
#include <vector>

#include "policy/address.hpp"

namespace devs {

// Lower-case ASCII without a trailing dot: the one form that is matched, logged and dialled.
class HostName {
public:
    // For names from the wire. A name that some resolver would read as an address (`0x7f.1`) is none.
    static std::optional<HostName> parse(std::string_view text);
    // For names from people, which may also be non-ASCII.
    static std::optional<HostName> parse_typed(std::string_view text);

    const std::string& text() const { return text_; }
    auto operator<=>(const HostName&) const = default;

private:
    explicit HostName(std::string text) : text_(std::move(text)) {}
    std::string text_;
};

using Host = std::variant<Address, HostName>;

std::optional<Host> parse_host(std::string_view text);  // Also `[IPv6]`.
std::string host_text(const Host& host);                // Without brackets.

// Where a client wants to go.
struct Target {
    Host host;
    Port port = 0;

    const HostName* name() const { return std::get_if<HostName>(&host); }
    const Address* address() const { return std::get_if<Address>(&host); }
    bool is_web() const { return port == 80 || port == 443; }
    std::string text() const;                          // `host:port`, with brackets around IPv6.
    std::vector<Target> spelled_as_addresses() const;  // Both loopbacks for `localhost`; else itself.
    bool operator==(const Target&) const = default;
};

// `HOST[:PORT]` cut in two; a bare IPv6 address is all host.
struct Authority {
    explicit Authority(std::string_view text);
    std::string_view host;
    std::optional<std::string_view> port;
};

std::optional<Target> parse_target(std::string_view authority, Port default_port);

// `[SCHEME://][USER@]AUTHORITY[/PATH][?QUERY]` cut up, with nothing decoded or checked.
struct Url {
    explicit Url(std::string_view text);
    std::optional<Port> scheme_port() const;

    std::string scheme;  // Lower case.
    std::string_view user;
    std::string_view authority;
    std::string_view path;
    std::string_view rest;  // From the `?` or `#` on.
};

// `text` with the user and password taken out of each URL in it. A bare ssh user name stays.
std::string without_credentials(std::string_view text);

}  // namespace devs
