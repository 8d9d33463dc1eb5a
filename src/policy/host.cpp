#include "policy/host.hpp"

#include <idn2.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace devs {
namespace {

constexpr auto nowhere = std::string_view::npos;

bool is_label_character(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '-' || letter == '_';
}

bool reads_as_number(std::string_view label) {
    if (label.starts_with("0x")) return label.find_first_not_of("0123456789abcdef", 2) == nowhere;
    return label.find_first_not_of("0123456789") == nowhere;
}

}  // namespace

std::optional<HostName> HostName::parse(std::string_view text) {
    if (text.ends_with('.')) text.remove_suffix(1);
    if (text.size() > 253) return std::nullopt;
    auto name = to_lower(text);
    for (std::string_view rest = name;;) {
        const auto dot = rest.find('.');
        const auto label = rest.substr(0, dot);
        if (label.empty() || label.size() > 63 || !std::ranges::all_of(label, is_label_character)) return std::nullopt;
        if (dot == nowhere) {
            if (reads_as_number(label)) return std::nullopt;
            return HostName(std::move(name));
        }
        rest.remove_prefix(dot + 1);
    }
}

std::optional<HostName> HostName::parse_typed(std::string_view text) {
    // libidn2 rewrites or rejects ASCII names that are in real use (`my_host`, `r3---sn`), so it sees none.
    if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; })) return parse(text);
    char* ascii = nullptr;
    if (text.find('\0') != nowhere ||
        idn2_to_ascii_8z(std::string(text).c_str(), &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK) {
        return std::nullopt;
    }
    return parse(Owned<char, idn2_free>(ascii).get());
}

std::optional<Host> parse_host(std::string_view text) {
    if (text.starts_with('[') && text.ends_with(']') && contains(text, ":")) {
        return Address::parse(text.substr(1, text.size() - 2));
    }
    if (auto name = HostName::parse(text)) return *std::move(name);
    return Address::parse(text);
}

std::string host_text(const Host& host) {
    return std::visit([](const auto& held) { return std::string(held.text()); }, host);
}

std::string Target::text() const {
    if (address() != nullptr && !address()->is_ipv4()) return cat('[', address()->text(), "]:", port);
    return cat(host_text(host), ':', port);
}

std::vector<Target> Target::spelled_as_addresses() const {
    if (host_text(host) != "localhost") return {*this};
    return {{Address::loopback(true), port}, {Address::loopback(false), port}};
}

Authority::Authority(std::string_view text) : host(text) {
    const auto colon = text.rfind(':');
    if (colon == nowhere || (text.find(':') != colon && text[colon - 1] != ']')) return;
    host = text.substr(0, colon);
    port = text.substr(colon + 1);
}

std::optional<Target> parse_target(std::string_view authority, Port default_port) {
    const Authority parts(authority);
    auto host = parse_host(parts.host);
    const auto port = parts.port && !parts.port->empty() ? parse_port(*parts.port) : default_port;
    if (!host || !port || *port == 0) return std::nullopt;
    return Target{*std::move(host), *port};
}

Url::Url(std::string_view text) {
    if (const auto mark = text.find("://"); mark != nowhere && mark < text.find_first_of("/?#")) {
        scheme = to_lower(text.substr(0, mark));
        text.remove_prefix(mark + 3);
    }
    authority = text.substr(0, text.find_first_of("/?#"));
    text.remove_prefix(authority.size());
    path = text.substr(0, text.find_first_of("?#"));
    rest = text.substr(path.size());
    if (const auto at = authority.rfind('@'); at != nowhere && !scheme.empty()) {
        user = authority.substr(0, at);
        authority.remove_prefix(at + 1);
    }
}

std::optional<Port> Url::scheme_port() const {
    static constexpr std::array<std::pair<std::string_view, Port>, 12> known{{
        {"http", 80},
        {"https", 443},
        {"ws", 80},
        {"wss", 443},
        {"ssh", 22},
        {"git", 9418},
        {"postgres", 5432},
        {"postgresql", 5432},
        {"mysql", 3306},
        {"redis", 6379},
        {"mongodb", 27017},
        {"amqp", 5672},
    }};
    // `git+https` and the like name their transport last.
    const auto transport = std::string_view(scheme).substr(scheme.rfind('+') + 1);
    for (const auto& [name, port] : known) {
        if (name == transport) return port;
    }
    return std::nullopt;
}

std::string without_credentials(std::string_view text) {
    std::string out;
    for (auto mark = text.find("://"); mark != nowhere; mark = text.find("://")) {
        out += text.substr(0, mark + 3);
        text.remove_prefix(mark + 3);
        const auto authority = text.substr(0, text.find_first_of("/ \t\r\n\""));
        const auto at = authority.rfind('@');
        if (at == nowhere || (out.ends_with("ssh://") && !contains(authority.substr(0, at), ":"))) continue;
        text.remove_prefix(at + 1);
    }
    return out.append(text);
}

}  // namespace devs
