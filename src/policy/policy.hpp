// Every network decision. Nothing here does I/O, and no decision's cost depends on the number of hosts.
#pragma once

#include <memory>
#include <set>
#include <unordered_map>

#include "policy/rule.hpp"

namespace devs {

enum class Refusal {
    not_allowed,
    denied,
    request_not_allowed,
    private_address,
    local_address,
    unnamed,  // On port 80 or 443, or to an inspected host, with no server name or `Host`.
    bad_name,
    wrong_host,  // `Host` is not the host that was dialled.
    bad_request,
    http2_only,
    unrecorded,  // The audit log cannot be written.
    too_many,
};

// The word in the audit log, and the same for people.
std::string_view refusal_code(Refusal reason);
std::string_view refusal_text(Refusal reason);

struct Allowed {
    std::string rule;
    bool inspect = false;      // Each request must be judged, so TLS is terminated.
    bool spelled_out = false;  // A rule names this very host, so it may be on a private address.
    bool by_name = false;
};

struct Blocked {
    Refusal reason;
    std::string rule;  // The deny that matched, or the address or method that an allow rule would need.
};

using Verdict = std::variant<Allowed, Blocked>;

// Finds the rules for a host without looking at the others.
class RuleIndex {
public:
    explicit RuleIndex(std::vector<Rule> rules);
    const std::vector<Rule>& all() const { return rules_; }
    std::vector<const Rule*> for_host(const Host& host) const;  // Most specific first.

private:
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void;  // NOLINT(readability-identifier-naming): the library looks for this name.
    };

    std::vector<Rule> rules_;
    std::unordered_map<std::string, std::vector<std::uint32_t>, Hash, std::equal_to<>> by_key_;
    std::set<unsigned, std::greater<>> range_sizes_;
};

struct PolicyRules {
    std::vector<Rule> allow;
    std::vector<Rule> deny;
    std::vector<Rule> inspect;  // Hosts that a secret names. These allow nothing.
    bool learning = false;      // Public hosts that no rule covers are open.
};

class Policy {
public:
    static constexpr std::string_view learning_rule = "(learn)";

    explicit Policy(PolicyRules rules);

    Verdict decide_lookup(const HostName& name) const;
    Verdict decide(const Target& target) const;
    Verdict decide(const Target& target, const Request& request) const;

    // Whether a connection that was `allowed` may go to `where`, which may be one of the host's `own` addresses.
    std::optional<Blocked> guard(const Endpoint& where, const Allowed& allowed, bool own) const;

    // The deny that covers this host on `port`, or on every port where that is 0.
    std::optional<Blocked> denial(const Host& host, Port port) const;

    const std::vector<Rule>& allow_rules() const { return allow_.all(); }
    std::vector<const Rule*> allow_rules_for(const Host& host) const { return allow_.for_host(host); }
    const std::vector<Rule>& deny_rules() const { return deny_.all(); }
    std::vector<const Rule*> inspecting_rules() const;
    std::string digest() const;

private:
    std::vector<const Rule*> denies_for(const Host& host) const;
    bool opens_by_learning(const Host& host) const;

    RuleIndex allow_;
    RuleIndex deny_;
    RuleIndex inspect_;
    bool learning_;
};

// The resolver and the proxy hold a reference to one of these, so one assignment changes both.
using SharedPolicy = std::shared_ptr<const Policy>;

}  // namespace devs
