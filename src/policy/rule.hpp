#pragma once

#include "base/text.hpp"
#include "policy/host.hpp"

namespace devs {

// What a request rule looks at.
struct Request {
    std::string_view method;
    std::string_view path;  // As sent, without the query.
    bool two_way = false;   // An upgrade, or a GET or HEAD with a body: no list of methods covers it.
};

enum class Effect { allow, deny };

// One line of an allow or deny list.
struct Rule {
    // Reads what a person typed: one rule, or hosts between commas. Throws with the remedy.
    static std::vector<Rule> parse_list(std::string_view text, Effect effect);
    static Rule parse(std::string_view text, Effect effect);

    bool is_for_requests() const { return !path.empty(); }
    bool covers_port(Port wanted) const;
    bool covers_target(const Target& target) const;
    bool covers_request(const Request& request) const;
    std::string text() const;  // The normal spelling.

    Effect effect = Effect::allow;
    Host host;
    bool subdomains = false;  // `*.host`
    unsigned bits = 128;      // Of an address that count.
    Port port = 0;            // 0 where the rule names none.
    bool any_port = false;
    Strings methods;   // Empty for all.
    std::string path;  // A glob. Empty unless this is a request rule.
    std::string origin;
};

}  // namespace devs
