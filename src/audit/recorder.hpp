// What the resolver and the proxy report to: the audit log, and the totals behind the summary and `learn`.
// All of it belongs to the network thread.
#pragma once

#include <map>

#include "audit/audit_log.hpp"
#include "policy/policy.hpp"

namespace devs {

struct Counters {
    std::uint64_t connections = 0;
    std::uint64_t refused = 0;
    std::uint64_t lookups = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_received = 0;

    std::string json() const;
};

// Something the command tried. The host is text, since it may be no valid name.
struct Attempt {
    Attempt(const Target& target, std::string_view method, std::string_view path = {});
    Attempt(std::string_view host, Port port, std::string_view method);

    std::string host;
    Port port;  // 0 for a lookup.
    std::string method;
    std::string path;
};

// Allowed traffic: the port is 0 for a lookup.
struct Contact {
    std::string host;
    Port port;
    std::string rule;
    auto operator<=>(const Contact&) const = default;
};

class Recorder {
public:
    Recorder(AuditLog& log, bool learning) : log_(log), learning_(learning) {}

    bool is_learning() const { return learning_; }
    void learn_lookup(const HostName& name) { remember({name.text(), 0, ""}); }  // Of a name with public addresses.

    void lookup_allowed(const HostName& name);
    void lookup_failed(const HostName& name);
    // A client's second question for one name (IPv6, service records) is `incidental`: no further try.
    void lookup_blocked(std::string_view name, const Blocked& blocked, bool incidental);

    // False where it could not be recorded, and so must not go ahead.
    [[nodiscard]] bool allowed(const Attempt& attempt, const Allowed& allowed);
    void blocked(const Attempt& attempt, const Blocked& blocked);
    void failed(const Target& target, std::string_view reason);
    void opened(const Target& target);
    void closed(const Target& target, std::uint64_t sent, std::uint64_t received);
    void misdirected(const Target& target, const std::string& secret);
    void note(std::string text);

    const Counters& counters() const { return counters_; }
    std::set<Contact> contacts() const;  // Kept only while learning; none that the address guard refused.

    struct Refusals {
        std::string label;
        std::uint64_t tries = 0;
        std::string remedy;
    };
    // The commonest of those seen after `count` refusals; and the same as a message, if there are any.
    std::vector<Refusals> refusals(std::uint64_t count = 0) const;
    std::string describe_refusals(std::uint64_t count) const;

    // The messages for the user at exit; none where nothing was refused or went wrong.
    Strings summary() const;

private:
    struct Row {
        std::string host;
        std::string remedy;
        std::uint64_t tries = 0;
        std::uint64_t incidental = 0;
        std::uint64_t latest = 0;  // Its place among all refusals.
    };

    void tally(const Attempt& attempt, const Blocked& blocked, bool incidental);
    void remember(Contact contact);
    void remember_dial(const Target& target);

    AuditLog& log_;
    bool learning_;
    Counters counters_;
    std::map<std::string, Row> refusals_;
    bool refusals_overflowed_ = false;
    std::set<std::string> notes_;
    std::set<Contact> contacts_;
    std::set<std::pair<std::string, Port>> dialled_;
};

}  // namespace devs
