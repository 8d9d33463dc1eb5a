// DNS packets as a client or a server would write them.
#pragma once

#include "base/bytes.hpp"
#include "dns/message.hpp"
#include "unit/unit.hpp"

namespace devs::packets {

inline const std::string asked_name = "\xc0\x0c";  // A pointer to the question.

inline std::string number(std::uint64_t value, std::size_t size) {
    std::string bytes;
    put_number(bytes, value, size);
    return bytes;
}

inline std::string counted(std::string_view bytes, std::size_t count_size) {
    return cat(number(bytes.size(), count_size), bytes);
}

inline std::string name(std::string_view dotted) {
    std::string wire;
    for (const auto label : split(dotted, ".")) wire += counted(label, 1);
    return wire + '\0';
}

inline std::string query(std::string_view wire_name, RecordType type = RecordType::a, unsigned flags = 0x0100) {
    return cat("ID", number(flags, 2), number(1, 2), number(0, 6), wire_name, number(static_cast<unsigned>(type), 2),
               number(1, 2));
}

inline std::string record(std::string_view owner, RecordType type, std::uint32_t ttl, std::string_view data) {
    return cat(owner, number(static_cast<unsigned>(type), 2), number(1, 2), number(ttl, 4), counted(data, 2));
}

inline std::string address_record(std::string_view owner, std::string_view address, std::uint32_t ttl = 300) {
    const auto parsed = address_of(address);
    return record(owner, parsed.is_ipv4() ? RecordType::a : RecordType::aaaa, ttl, parsed.bytes());
}

inline std::string soa_record(std::uint32_t ttl, std::uint32_t minimum) {
    return record(name("example.com"), RecordType::soa, ttl,
                  cat(name("ns.example.com"), name("admin.example.com"), std::string(16, '\1'), number(minimum, 4)));
}

// `asked` is a query's header and question.
inline std::string reply(std::string_view asked, const Strings& answers, ReplyCode code = ReplyCode::ok,
                         const Strings& authorities = {}) {
    return cat(asked.substr(0, 2), number(0x8180U | static_cast<unsigned>(code), 2), number(1, 2),
               number(answers.size(), 2), number(authorities.size(), 2), number(0, 2), asked.substr(12),
               join(answers, ""), join(authorities, ""));
}

inline Strings addresses_in(const Answer& answer) {
    Strings texts;
    for (const auto& data : answer.records) texts.push_back(Address::from_bytes(data).text());
    return texts;
}

}  // namespace devs::packets
