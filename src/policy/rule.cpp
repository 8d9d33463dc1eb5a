#include "policy/rule.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace devs {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::size_t max_rule_size = 4096;

const Strings& known_methods() {
    static const Strings methods{"GET",   "HEAD",   "POST",     "PUT",       "PATCH", "DELETE", "OPTIONS",
                                 "TRACE", "QUERY",  "PROPFIND", "PROPPATCH", "MKCOL", "COPY",   "MOVE",
                                 "LOCK",  "UNLOCK", "REPORT",   "SEARCH",    "PURGE"};
    return methods;
}

bool is_method(std::string_view word) {
    return word == "*" || std::ranges::count(known_methods(), to_upper(word)) != 0;
}

bool starts_with_method(std::string_view text) {
    return text.find_first_of(" \t") != nowhere && is_method(text.substr(0, text.find_first_of(", \t")));
}

// Takes the methods off the front of `text`. True if there were any, `*` included.
bool take_methods(std::string_view& text, Rule& rule) {
    const auto space = text.find_last_of(" \t");
    if (space == nowhere) return false;
    for (const auto word : split(text.substr(0, space), ", \t")) {
        if (!is_method(word)) {
            Strings spellings;
            for (const auto& method : known_methods()) spellings.push_back(to_lower(method));
            const auto hint = suggestion(word, spellings);
            fail(in_quotes(word), " is not an HTTP method", hint.empty() ? "; put commas between hosts" : hint);
        }
        rule.methods.push_back(to_upper(word));
    }
    if (std::ranges::count(rule.methods, "*") != 0) rule.methods.clear();
    text.remove_prefix(space + 1);
    return true;
}

// `10.0.0.0/8:5432` and `[2001:db8::]/32:443`: what follows the slash is no path.
bool take_range(const Url& url, Rule& rule, std::optional<std::string_view>& port) {
    const auto* address = std::get_if<Address>(&rule.host);
    if (address == nullptr || port || !url.scheme.empty() || url.path.empty()) return false;
    const Authority suffix(url.path.substr(1));
    const auto bits = parse_number(suffix.host);
    if (!bits) return false;
    const unsigned most = contains(url.authority, ":") ? 128 : 32;
    if (*bits > most) fail("a range has at most ", most, " bits");
    rule.bits = *bits + 128 - most;
    rule.host = address->prefix(rule.bits);
    port = suffix.port;
    return true;
}

void read_host(std::string_view text, Rule& rule) {
    if (text == "*") fail("no rule opens every host; `devs-sandbox learn -- CMD` finds the ones a command needs");
    rule.subdomains = text.starts_with("*.");
    if (rule.subdomains) text.remove_prefix(2);
    if (auto name = HostName::parse_typed(text)) {
        rule.host = *std::move(name);
    } else if (const auto host = parse_host(text); host && !rule.subdomains) {
        rule.host = *host;
    } else {
        fail("expected a host such as example.com, *.example.com, example.com:22 or 203.0.113.7:5432");
    }
}

void read_port(const Url& url, std::optional<std::string_view> port, Rule& rule) {
    if (port == "*") {
        rule.any_port = true;
    } else if (port) {
        rule.port = parse_port(*port).value_or(0);
        if (rule.port == 0) fail("a port is a number from 1 to 65535, or *");
    } else if (!url.scheme.empty() && rule.effect == Effect::allow) {
        rule.port = url.scheme_port().value_or(0);
        if (rule.port == 0) fail("the port of ", url.scheme, " is not known; write HOST:PORT");
    }
}

void read_rule(std::string_view text, Rule& rule) {
    if (text.size() > max_rule_size) fail("a rule has at most ", max_rule_size, " characters");
    const bool has_methods = take_methods(text, rule);
    // The other common way to write an IPv6 range: `[2001:db8::/32]:443`.
    std::string respelled;
    if (const auto end = text.find(']'); text.starts_with('[') && end != nowhere && text.find('/') < end) {
        const auto slash = text.find('/');
        respelled = cat(text.substr(0, slash), ']', text.substr(slash, end - slash), text.substr(end + 1));
        text = respelled;
    }
    const Url url(text);
    Authority authority(url.authority);
    read_host(authority.host, rule);
    const bool is_range = take_range(url, rule, authority.port);
    read_port(url, authority.port, rule);

    // A pasted URL stands for its host, unless methods or a `*` show that the path is meant.
    const auto path = is_range ? "" : url.path;
    if (!has_methods && (path.size() <= 1 || (!url.scheme.empty() && !contains(path, "*")))) return;
    if (!url.rest.empty()) fail("a request rule matches the path alone; leave out the query");
    rule.path = path.empty() ? "/*" : path;
}

// Many servers take these spellings for one path, so a deny must too.
std::string loosely(std::string_view path) {
    std::string loose;
    const auto plain = to_lower(percent_decode(percent_decode(path)));
    for (const auto segment : split(plain, "/\\")) {
        if (const auto name = trim(segment.substr(0, segment.find(';'))); !name.empty()) loose += cat('/', name);
    }
    return loose;
}

}  // namespace

Rule Rule::parse(std::string_view text, Effect effect) {
    Rule rule{.effect = effect};
    try {
        read_rule(trim(text), rule);
    } catch (const Error& error) {
        fail("bad rule ", in_quotes(without_credentials(text).substr(0, 200)), ": ", error.what());
    }
    return rule;
}

std::vector<Rule> Rule::parse_list(std::string_view text, Effect effect) {
    text = trim(text);
    if (!contains(text, ",") || starts_with_method(text)) return {parse(text, effect)};
    Strings pieces;
    for (const auto piece : split(text, ",")) {
        // A comma inside a path belongs to the path.
        const bool in_path = !pieces.empty() && Url(pieces.back()).path.size() > 1 &&
                             !parse_number(Authority(Url(pieces.back()).path.substr(1)).host) &&
                             !pieces.back().ends_with('*') && !contains(piece, "://");
        if (in_path) {
            pieces.back() += cat(',', piece);
        } else {
            pieces.emplace_back(piece);
        }
    }
    if (pieces.empty()) pieces.emplace_back(text);
    std::vector<Rule> rules;
    rules.reserve(pieces.size());
    for (const auto& piece : pieces) rules.push_back(parse(piece, effect));
    return rules;
}

bool Rule::covers_port(Port wanted) const {
    if (port != 0) return wanted == port;
    return any_port || effect == Effect::deny || wanted == 80 || wanted == 443;
}

bool Rule::covers_target(const Target& target) const {
    if (!covers_port(target.port)) return false;
    if (const auto* base = std::get_if<Address>(&host)) {
        const auto* address = target.address();
        return address != nullptr && address->is_ipv4() == base->is_ipv4() && address->prefix(bits) == *base;
    }
    if (!subdomains) return target.host == host;
    return target.name() != nullptr && target.name()->text().ends_with("." + host_text(host));
}

bool Rule::covers_request(const Request& request) const {
    if (!is_for_requests()) return true;
    if (effect == Effect::allow) {
        const bool listed = !request.two_way && std::ranges::count(methods, request.method) != 0;
        return (methods.empty() || listed) && matches_glob(percent_decode(path), percent_decode(request.path));
    }
    if (!methods.empty() && std::ranges::count(methods, to_upper(request.method)) == 0) return false;
    const auto pattern = loosely(path);
    const auto seen = loosely(request.path);
    return matches_glob(pattern, seen) || matches_glob(pattern, seen + '/');
}

std::string Rule::text() const {
    std::string out =
        methods.empty() ? (path == "/" || (bits != 128 && is_for_requests()) ? "* " : "") : join(methods, ",") + ' ';
    const auto* address = std::get_if<Address>(&host);
    // Else a path such as /8 would read as a range. A deny's scheme does not narrow its ports.
    const bool looks_like_range = address != nullptr && bits == 128 && port == 0 && !any_port && path.size() > 1 &&
                                  parse_number(Authority(std::string_view(path).substr(1)).host);
    if (looks_like_range) out += out.empty() ? "* https://" : "https://";
    if (subdomains) out += "*.";
    out += address != nullptr && !address->is_ipv4() ? cat('[', address->text(), ']') : host_text(host);
    if (bits != 128) out += cat('/', address->is_ipv4() ? bits - 96 : bits);
    if (any_port) out += ":*";
    if (port != 0) out += cat(':', port);
    return bits == 128 ? out + path : out;
}

}  // namespace devs
