#include "proxy/upstream_proxy.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/error.hpp"

namespace devs {
namespace {

// The lower-case spelling wins, as in curl.
std::optional<std::pair<std::string, std::string>> first_set(const Variables& variables, const Strings& names) {
    for (const auto& name : names) {
        for (const auto& spelling : {name, to_upper(name)}) {
            const auto found = variables.find(spelling);
            if (found != variables.end() && !trim(found->second).empty()) return *found;
        }
    }
    return std::nullopt;
}

UpstreamProxy parse_proxy(const std::string& origin, std::string_view text) {
    const auto whole = cat(contains(text, "://") ? "" : "http://", trim(text));
    const Url url(whole);
    auto where = parse_target(url.authority, 80);
    if (url.scheme != "http" || !where || contains(url.path, "@") || contains(url.rest, "@")) {
        // The value is left out because a password may be anywhere in a malformed one.
        fail(origin, ": expected http://[USER:PASSWORD@]HOST:PORT, with special characters percent-encoded;",
             " --upstream-proxy none goes out directly");
    }
    UpstreamProxy proxy{*std::move(where)};
    if (!url.user.empty()) {
        const auto credentials = percent_decode(url.user) + (contains(url.user, ":") ? "" : ":");
        proxy.authorization = cat("Proxy-Authorization: Basic ", to_base64(credentials), "\r\n");
    }
    return proxy;
}

// An entry covers the name and all below it, with or without a leading dot.
void add_direct(std::string_view entry, std::vector<Rule>& rules) {
    entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
    try {
        auto rule = Rule::parse(entry, Effect::deny);  // As in a deny, no port means every port.
        rules.push_back(rule);
        rule.subdomains = true;
        rules.push_back(std::move(rule));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `<local>` and the like name no host, here as elsewhere.
    }
}

}  // namespace

UpstreamProxies::UpstreamProxies(const std::optional<std::string>& chosen, const Variables& variables) {
    if (chosen && (chosen->empty() || equals_ignoring_case(*chosen, "none"))) return;
    const auto exceptions = first_set(variables, {"no_proxy"});
    for (const auto entry : split(exceptions ? std::string_view(exceptions->second) : "", ", \t")) {
        if (entry == "*") return;
        add_direct(entry, direct_);
    }
    if (chosen) {
        for_http_ = for_tunnels_ = parse_proxy("--upstream-proxy", *chosen);
        return;
    }
    if (const auto set = first_set(variables, {"http_proxy", "https_proxy", "all_proxy"})) {
        for_http_ = parse_proxy(set->first, set->second);
    }
    if (const auto set = first_set(variables, {"https_proxy", "http_proxy", "all_proxy"})) {
        for_tunnels_ = parse_proxy(set->first, set->second);
    }
}

const UpstreamProxy* UpstreamProxies::for_target(const Target& target, bool plain_http) const {
    const auto& proxy = plain_http ? for_http_ : for_tunnels_;
    if (!proxy) return nullptr;
    // The proxy's loopback is not ours, and it is out of the address guard's sight.
    const auto name = '.' + host_text(target.host);
    if (target.address() != nullptr ? reach_of(*target.address()) == Reach::local : name.ends_with(".localhost")) {
        return nullptr;
    }
    const bool direct = std::ranges::any_of(direct_, [&](const Rule& rule) { return rule.covers_target(target); });
    return direct ? nullptr : &*proxy;
}

}  // namespace devs
