// The DNS wire format (RFC 1035): the command's queries, our replies, and the upstream's answers.
#pragma once

#include <vector>

#include "policy/host.hpp"

namespace devs {

enum class RecordType : std::uint16_t {
    a = 1,
    ns = 2,
    cname = 5,
    soa = 6,
    ptr = 12,
    mx = 15,
    txt = 16,
    aaaa = 28,
    srv = 33
};
enum class ReplyCode : std::uint8_t { ok = 0, format_error = 1, server_failure = 2, no_such_name = 3, unsupported = 4 };

// Whether we ask upstream for this type. HTTPS and SVCB are left out so that clients try neither ECH nor QUIC.
bool is_served(RecordType type);

struct Query {
    // Nothing for a packet that deserves no reply.
    static std::optional<Query> parse(std::string_view packet);

    std::string head;  // Header and question as sent, to be echoed.
    ReplyCode problem = ReplyCode::ok;
    std::string spelling;  // Of the name, with a dot or backslash inside a label escaped.
    RecordType type{};
};

struct Answer {
    // The records of `type` at the end of the CNAME chain from `name`; nothing if the packet is malformed.
    static std::optional<Answer> parse(std::string_view packet, const HostName& name, RecordType type);

    bool exists = true;
    std::vector<std::string> records;  // Their data, with no compression pointers.
    std::vector<HostName> aliases;
    std::uint32_t ttl = UINT32_MAX;  // The shortest on the way, in seconds.
};

// Marked as truncated, and without records, where it would be over `max_size`.
std::string build_reply(const Query& query, ReplyCode code, const std::vector<std::string>& records = {},
                        std::uint32_t ttl = 0, std::size_t max_size = 512);

}  // namespace devs
