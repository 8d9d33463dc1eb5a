#include "policy/policy.hpp"

#include <algorithm>

#include "base/digest.hpp"

namespace devs {
namespace {

using Rules = std::vector<const Rule*>;

constexpr std::array<std::pair<std::string_view, std::string_view>, 12> refusal_words{{
    {"not_allowed", "no rule allows it"},
    {"denied", "a deny rule covers it"},
    {"request_not_allowed", "no rule allows this request"},
    {"private_address", "it resolves to a private address, and no rule spells the name out"},
    {"local_address", "loopback, link-local, metadata and the host's own addresses need an address rule"},
    {"unnamed", "the client named no host in TLS or HTTP"},
    {"bad_name", "not a valid host name"},
    {"wrong_host", "the Host header names another host than the connection"},
    {"bad_request", "servers could read the request in more than one way"},
    {"http2_only", "the client speaks only HTTP/2, and inspected hosts speak HTTP/1.1"},
    {"unrecorded", "the audit log cannot be written"},
    {"too_many", "too many open connections"},
}};

// The first character keeps the three kinds of key apart.
std::string range_key(const Address& address, unsigned bits) {
    return cat(address.is_ipv4() ? '/' : ':', static_cast<char>(bits), address.prefix(bits).bytes());
}

std::string key_of(const Rule& rule) {
    if (const auto* address = std::get_if<Address>(&rule.host)) return range_key(*address, rule.bits);
    return (rule.subdomains ? "." : "") + host_text(rule.host);
}

template <typename Test>
const Rule* first_of(const Rules& rules, Test test) {
    const auto found = std::ranges::find_if(rules, [&](const Rule* rule) { return test(*rule); });
    return found == rules.end() ? nullptr : *found;
}

const Rule* first_on_port(const Rules& rules, Port port, bool for_requests) {
    return first_of(rules,
                    [&](const Rule& rule) { return rule.is_for_requests() == for_requests && rule.covers_port(port); });
}

}  // namespace

std::string_view refusal_code(Refusal reason) {
    return refusal_words.at(static_cast<std::size_t>(reason)).first;
}

std::string_view refusal_text(Refusal reason) {
    return refusal_words.at(static_cast<std::size_t>(reason)).second;
}

RuleIndex::RuleIndex(std::vector<Rule> rules) : rules_(std::move(rules)) {
    by_key_.reserve(rules_.size());
    for (std::uint32_t at = 0; at < rules_.size(); ++at) {
        by_key_[key_of(rules_[at])].push_back(at);
        if (std::holds_alternative<Address>(rules_[at].host)) range_sizes_.insert(rules_[at].bits);
    }
}

Rules RuleIndex::for_host(const Host& host) const {
    Rules found;
    if (rules_.empty()) return found;
    const auto add = [&](std::string_view key) {
        const auto entry = by_key_.find(key);
        if (entry == by_key_.end()) return;
        for (const auto at : entry->second) found.push_back(&rules_[at]);
    };
    if (const auto* address = std::get_if<Address>(&host)) {
        for (const auto bits : range_sizes_) add(range_key(*address, bits));
        return found;
    }
    const std::string_view name = std::get<HostName>(host).text();
    add(name);
    for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) add(name.substr(dot));
    return found;
}

Policy::Policy(PolicyRules rules)
    : allow_(std::move(rules.allow)),
      deny_(std::move(rules.deny)),
      inspect_(std::move(rules.inspect)),
      learning_(rules.learning) {}

Rules Policy::denies_for(const Host& host) const {
    auto rules = deny_.for_host(host);
    if (const auto* address = std::get_if<Address>(&host); address != nullptr && address->unwrapped() != *address) {
        std::ranges::copy(deny_.for_host(address->unwrapped()), std::back_inserter(rules));
    }
    return rules;
}

bool Policy::opens_by_learning(const Host& host) const {
    const auto* address = std::get_if<Address>(&host);
    return learning_ && (address == nullptr || reach_of(*address) == Reach::internet);
}

std::optional<Blocked> Policy::denial(const Host& host, Port port) const {
    const auto* rule = first_on_port(denies_for(host), port, false);
    if (rule == nullptr) return std::nullopt;
    return Blocked{Refusal::denied, rule->text()};
}

Verdict Policy::decide_lookup(const HostName& name) const {
    if (auto denied = denial(name, 0)) return *std::move(denied);
    const auto rules = allow_.for_host(name);
    if (!rules.empty()) return Allowed{rules.front()->text()};
    if (learning_) return Allowed{std::string(learning_rule)};
    return Blocked{Refusal::not_allowed};
}

Verdict Policy::decide(const Target& target) const {
    if (auto denied = denial(target.host, target.port)) return *std::move(denied);
    const auto rules = allow_.for_host(target.host);
    const auto* plain = first_on_port(rules, target.port, false);
    const auto* limited = first_on_port(rules, target.port, true);
    const auto* rule = plain != nullptr ? plain : limited;
    if (rule == nullptr && !opens_by_learning(target.host)) return Blocked{Refusal::not_allowed};

    const auto names_it = [&](const Rule& each) { return !each.subdomains && each.covers_port(target.port); };
    return Allowed{
        .rule = rule != nullptr ? rule->text() : std::string(learning_rule),
        .inspect = rule != plain || first_on_port(denies_for(target.host), target.port, true) != nullptr ||
                   first_on_port(inspect_.for_host(target.host), target.port, false) != nullptr,
        .spelled_out = first_of(rules, names_it) != nullptr,
        .by_name = target.name() != nullptr,
    };
}

Verdict Policy::decide(const Target& target, const Request& request) const {
    auto verdict = decide(target);
    auto* allowed = std::get_if<Allowed>(&verdict);
    if (allowed == nullptr || !allowed->inspect) return verdict;
    const auto covers = [&](const Rule& rule) { return rule.covers_port(target.port) && rule.covers_request(request); };
    if (const auto* rule = first_of(denies_for(target.host), covers)) return Blocked{Refusal::denied, rule->text()};
    const auto* rule = first_of(allow_.for_host(target.host), covers);
    // Learning must not let a command publish with a token that was lent for downloads.
    if (rule == nullptr && (!opens_by_learning(target.host) || !inspect_.for_host(target.host).empty())) {
        return Blocked{Refusal::request_not_allowed, std::string(request.two_way ? "*" : request.method.substr(0, 32))};
    }
    allowed->rule = rule != nullptr ? rule->text() : std::string(learning_rule);
    return verdict;
}

std::optional<Blocked> Policy::guard(const Endpoint& where, const Allowed& allowed, bool own) const {
    if (auto denied = denial(where.address, where.port)) return denied;
    // Requests are judged under their name, so a name must not be a way around an address's request deny.
    if (const auto* rule = first_on_port(denies_for(where.address), where.port, true); rule && allowed.by_name) {
        return Blocked{Refusal::denied, rule->text()};
    }
    const auto reach = own ? Reach::local : reach_of(where.address);
    if (reach == Reach::internet || (reach == Reach::internal && allowed.spelled_out)) return std::nullopt;
    // A request rule for the address counts only where it is the rule that was judged.
    const auto opens = [&](const Rule& rule) {
        return rule.covers_port(where.port) && (!rule.is_for_requests() || rule.text() == allowed.rule);
    };
    if (first_of(allow_.for_host(where.address), opens) != nullptr) return std::nullopt;
    if (reach == Reach::internal) return Blocked{Refusal::private_address};
    return Blocked{Refusal::local_address, Target{where.address, where.port}.text()};
}

Rules Policy::inspecting_rules() const {
    Rules rules;
    for (const auto* index : {&allow_, &deny_, &inspect_}) {
        for (const auto& rule : index->all()) {
            if (rule.is_for_requests() || index == &inspect_) rules.push_back(&rule);
        }
    }
    return rules;
}

std::string Policy::digest() const {
    std::string text(learning_ ? learning_rule : "");
    for (const auto& rule : allow_.all()) text += cat("\nallow ", rule.text());
    for (const auto& rule : deny_.all()) text += cat("\ndeny ", rule.text());
    return "sha256:" + sha256_hex(text);
}

}  // namespace devs
