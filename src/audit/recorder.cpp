#include "audit/recorder.hpp"

#include <algorithm>

namespace devs {
namespace {

constexpr std::size_t max_text = 256;  // Of anything the command chooses.
constexpr std::size_t max_refusals_held = 1000;
constexpr std::size_t max_rows_shown = 20;
constexpr std::size_t max_notes = 10;
constexpr std::size_t max_contacts = 100'000;

Event about(std::string_view name, const Attempt& attempt) {
    Event event(name);
    event.with("host", attempt.host).with("port", attempt.port).with("method", attempt.method);
    return event;
}

std::string with_port(const Attempt& attempt, bool always) {
    const auto host = contains(attempt.host, ":") ? cat('[', attempt.host, ']') : attempt.host;
    const bool implied = attempt.port == 0 || (!always && (attempt.port == 80 || attempt.port == 443));
    return implied ? host : cat(host, ':', attempt.port);
}

std::string remedy_for(const Attempt& attempt, const Blocked& blocked) {
    const auto allow = [](const std::string& rule) { return "--allow " + shell_word(rule); };
    const auto host = with_port(attempt, false);
    const auto why = refusal_text(blocked.reason);
    switch (blocked.reason) {
        case Refusal::not_allowed:
            return attempt.host == "localhost" && attempt.port != 0 ? cat("--host-port ", attempt.port) : allow(host);
        case Refusal::denied:
            return "denied by " + shell_word(blocked.rule);
        case Refusal::request_not_allowed:
            // A `*` or a cut in the command's own path must not end up in a rule that the user pastes.
            if (contains(attempt.path, "*") || attempt.path.size() >= max_text) return std::string(why);
            // After an address with no port, a path such as /8 would read as a range.
            return allow(
                cat(blocked.rule, ' ', with_port(attempt, Address::parse(attempt.host).has_value()), attempt.path));
        case Refusal::private_address:
            return allow(host) + "   (a private address needs the name spelled out)";
        case Refusal::local_address:
            return allow(blocked.rule) + "   (a local address needs an address rule)";
        case Refusal::http2_only:
            return cat(why, "; a plain ", allow(host), " with no secret or request deny passes it through");
        case Refusal::bad_request:
            return attempt.path.empty() ? std::string(why)
                                        : cat(why, "; a plain ", allow(host), " leaves paths unjudged");
        case Refusal::unnamed:
            return blocked.rule.empty() ? std::string(why) : cat(allow(blocked.rule), "   (", why, ')');
        default:
            return std::string(why);
    }
}

std::string padded(const std::string& text, std::size_t width) {
    return text + std::string(std::max(width, text.size()) - text.size() + 3, ' ');
}

}  // namespace

std::string Counters::json() const {
    return cat("{\"connections\":", connections, ",\"refused\":", refused, ",\"lookups\":", lookups,
               ",\"bytesSent\":", bytes_sent, ",\"bytesReceived\":", bytes_received, '}');
}

Attempt::Attempt(const Target& target, std::string_view method, std::string_view path)
    : host(host_text(target.host)), port(target.port), method(method.substr(0, 32)), path(path.substr(0, max_text)) {}

Attempt::Attempt(std::string_view host, Port port, std::string_view method)
    : host(host.substr(0, max_text)), port(port), method(method.substr(0, 32)) {}

void Recorder::lookup_allowed(const HostName& name) {
    ++counters_.lookups;
    log_.record(Event("dns_allowed").with("host", name.text()));
}

void Recorder::lookup_failed(const HostName& name) {
    ++counters_.lookups;
    log_.record(Event("dns_timeout").with("host", name.text()).with("code", "DNS_TIMEOUT"));
    note(cat("the DNS server gave no answer for ", name.text(), "; --dns IP names another"));
}

void Recorder::lookup_blocked(std::string_view name, const Blocked& blocked, bool incidental) {
    ++counters_.lookups;
    const Attempt attempt(name, 0, "");
    Event event("dns_blocked");
    event.with("host", attempt.host).with("code", "DNS_BLOCKED").with("reason", refusal_code(blocked.reason));
    if (incidental) event.with_json("incidental", "true");
    log_.record(event.with("rule", blocked.rule));
    // Many programs look up their peer's name for their own logs, and carry on without it.
    if (!name.ends_with(".in-addr.arpa") && !name.ends_with(".ip6.arpa")) tally(attempt, blocked, incidental);
}

bool Recorder::allowed(const Attempt& attempt, const Allowed& allowed) {
    if (learning_) remember({attempt.host, attempt.port, allowed.rule});
    return log_.record_intent(about("egress_allowed", attempt).with("rule", allowed.rule));
}

void Recorder::blocked(const Attempt& attempt, const Blocked& blocked) {
    auto event = about("egress_blocked", attempt);
    event.with("reason", refusal_code(blocked.reason)).with("path", attempt.path);
    if (blocked.reason == Refusal::denied) event.with("rule", blocked.rule);
    log_.record(event);
    if (blocked.reason == Refusal::unrecorded) note("cannot write the audit log: " + log_.failure());
    tally(attempt, blocked, false);
}

void Recorder::opened(const Target& target) {
    ++counters_.connections;
    remember_dial(target);
}

void Recorder::failed(const Target& target, std::string_view reason) {
    remember_dial(target);
    log_.record(
        Event("egress_failed").with("host", host_text(target.host)).with("port", target.port).with("reason", reason));
    note(cat(target.text(), " is allowed, but failed: ", reason));
}

void Recorder::closed(const Target& target, std::uint64_t sent, std::uint64_t received) {
    counters_.bytes_sent += sent;
    counters_.bytes_received += received;
    log_.record(Event("egress_closed")
                    .with("host", host_text(target.host))
                    .with("port", target.port)
                    .with_bytes(sent, received));
}

void Recorder::misdirected(const Target& target, const std::string& secret) {
    log_.record(Event("secret_misdirected")
                    .with("host", host_text(target.host))
                    .with("port", target.port)
                    .with("secret", secret));
    note(cat("the placeholder of ", secret, " was sent to ", target.text(),
             " and left as it is: the real value goes only to its own host, over TLS"));
}

void Recorder::note(std::string text) {
    if (notes_.size() < max_notes) notes_.insert(std::move(text));
}

void Recorder::remember(Contact contact) {
    if (contacts_.size() < max_contacts) contacts_.insert(std::move(contact));
}

void Recorder::remember_dial(const Target& target) {
    if (learning_ && dialled_.size() < max_contacts) dialled_.emplace(host_text(target.host), target.port);
}

std::set<Contact> Recorder::contacts() const {
    auto reached = contacts_;
    std::erase_if(reached,
                  [&](const Contact& each) { return each.port != 0 && !dialled_.contains({each.host, each.port}); });
    return reached;
}

void Recorder::tally(const Attempt& attempt, const Blocked& blocked, bool incidental) {
    ++counters_.refused;
    const auto place = with_port(attempt, true);
    const auto label = printable(attempt.path.empty() ? place : cat(attempt.method, ' ', place, attempt.path));
    if (refusals_.size() >= max_refusals_held && !refusals_.contains(label)) {
        refusals_overflowed_ = true;
        return;
    }
    auto& row = refusals_[label];
    if (row.remedy.empty()) row = {attempt.host, remedy_for(attempt, blocked)};
    row.latest = counters_.refused;
    ++(incidental ? row.incidental : row.tries);
}

std::vector<Recorder::Refusals> Recorder::refusals(std::uint64_t count) const {
    std::vector<Refusals> rows;
    rows.reserve(refusals_.size());
    for (const auto& [label, row] : refusals_) {
        if (row.latest > count) rows.push_back({label, row.tries != 0 ? row.tries : row.incidental, row.remedy});
    }
    std::ranges::stable_sort(rows, std::greater(), &Refusals::tries);
    rows.resize(std::min(rows.size(), max_rows_shown));
    return rows;
}

Strings Recorder::summary() const {
    Strings messages(notes_.begin(), notes_.end());
    if (!refusals_.empty()) messages.insert(messages.begin(), describe_refusals(0));
    return messages;
}

std::string Recorder::describe_refusals(std::uint64_t count) const {
    const auto rows = refusals(count);
    if (rows.empty()) return "";
    std::set<std::string> hosts;
    for (const auto& [label, row] : refusals_) {
        if (row.latest > count) hosts.insert(row.host);
    }
    std::size_t width = 0;
    for (const auto& [label, tries, remedy] : rows) width = std::max(width, std::min<std::size_t>(label.size(), 48));

    auto text =
        cat("refused ", refusals_overflowed_ ? "over " : "", hosts.size(), hosts.size() == 1 ? " host" : " hosts");
    for (const auto& [label, tries, remedy] : rows) {
        text += cat('\n', padded(label, width), padded(tries == 1 ? "once" : cat(tries, " times"), 7), remedy);
    }
    if (rows.size() == max_rows_shown && rows.size() < refusals_.size()) {
        text += "\nand more: `devs-sandbox report` lists them all";
    }
    return text;
}

}  // namespace devs
