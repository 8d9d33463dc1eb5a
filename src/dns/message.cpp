#include "dns/message.hpp"

#include <algorithm>
#include <span>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace devs {
namespace {

constexpr std::size_t header_size = 12;
constexpr unsigned internet_class = 1;
constexpr std::size_t max_aliases = 16;

// Returns the name in wire form without pointers; `reader` is left behind it.
std::string read_name(ByteReader& reader, std::string_view packet) {
    std::string name;
    ByteReader elsewhere("");
    ByteReader* at = &reader;
    for (int steps = 0; at->ok() && steps < 256 && name.size() < 255; ++steps) {
        const auto size = at->number(1);
        if (size >= 0xc0) {
            const auto offset = (size & 0x3fU) << 8U | at->number(1);
            elsewhere = ByteReader(packet.substr(std::min<std::size_t>(offset, packet.size())));
            at = &elsewhere;
            continue;
        }
        if (size > 63) break;
        name += static_cast<char>(size);
        name += at->take(size);
        if (size == 0 && at->ok()) return name;
    }
    reader.spoil();
    return "";
}

std::string spelling_of(std::string_view wire_name) {
    std::string spelling;
    for (ByteReader reader(wire_name); reader.rest().size() > 1;) {
        if (!spelling.empty()) spelling += '.';
        for (const char letter : reader.counted(1)) {
            if (letter == '.' || letter == '\\') spelling += '\\';
            spelling += letter;
        }
    }
    return spelling;
}

struct Record {
    std::string owner;
    RecordType type;
    std::uint32_t ttl;
    std::string data;
};

Record read_record(ByteReader& reader, std::string_view packet) {
    Record record{.owner = to_lower(spelling_of(read_name(reader, packet)))};
    record.type = static_cast<RecordType>(reader.number(2));
    if (reader.number(2) != internet_class) record.type = {};
    record.ttl = reader.number(4);
    if (record.ttl > INT32_MAX) record.ttl = 0;  // RFC 2181, section 8.
    ByteReader data(reader.counted(2));
    using enum RecordType;
    const auto type = record.type;
    if (type == a || type == aaaa) record.data = data.take(type == a ? 4 : 16);
    if (type == mx || type == srv) record.data = data.take(type == mx ? 2 : 6);
    if (type == mx || type == srv || type == cname || type == ns || type == ptr) record.data += read_name(data, packet);
    if (record.data.empty() && data.ok()) record.data = data.take(data.rest().size());
    if (!data.ok() || !data.rest().empty()) reader.spoil();
    return record;
}

}  // namespace

bool is_served(RecordType type) {
    using enum RecordType;
    return std::ranges::count(std::array{a, aaaa, cname, mx, ns, ptr, srv, txt}, type) != 0;
}

std::optional<Query> Query::parse(std::string_view packet) {
    ByteReader reader(packet);
    reader.take(2);
    const auto flags = reader.number(2);
    const auto questions = reader.number(2);
    reader.take(6);
    if (!reader.ok() || (flags & 0x8000U) != 0) return std::nullopt;

    Query query{.head = std::string(packet.substr(0, header_size))};
    const auto name = read_name(reader, "");  // A question has nothing to point back to.
    query.type = static_cast<RecordType>(reader.number(2));
    const auto record_class = reader.number(2);
    if (questions != 1 || !reader.ok()) {
        query.problem = ReplyCode::format_error;
        return query;
    }
    query.head = packet.substr(0, packet.size() - reader.rest().size());
    query.spelling = spelling_of(name);
    if ((flags & 0x7800U) != 0 || record_class != internet_class) query.problem = ReplyCode::unsupported;
    return query;
}

std::optional<Answer> Answer::parse(std::string_view packet, const HostName& name, RecordType type) {
    ByteReader reader(packet);
    reader.take(2);
    const auto code = static_cast<ReplyCode>(reader.number(2) & 0xfU);
    const auto questions = reader.number(2);
    const auto answers = reader.number(2);
    const auto authorities = reader.number(2);
    reader.take(2);
    for (unsigned at = 0; at < questions && reader.ok(); ++at) {
        read_name(reader, packet);
        reader.take(4);
    }
    std::vector<Record> records;
    while (records.size() < answers + authorities && reader.ok()) records.push_back(read_record(reader, packet));
    if (!reader.ok() || (code != ReplyCode::ok && code != ReplyCode::no_such_name)) return std::nullopt;

    Answer answer{.exists = code == ReplyCode::ok};
    const std::span found(records.data(), answers);
    auto owner = name.text();
    const auto is_alias = [&](const Record& record) {
        return record.type == RecordType::cname && record.owner == owner;
    };
    while (type != RecordType::cname) {
        const auto link = std::ranges::find_if(found, is_alias);
        if (link == found.end()) break;
        auto alias = HostName::parse(spelling_of(link->data));
        if (!alias || answer.aliases.size() == max_aliases) return std::nullopt;
        owner = alias->text();
        answer.aliases.push_back(*std::move(alias));
        answer.ttl = std::min(answer.ttl, link->ttl);
    }
    for (auto& record : found) {
        if (record.type != type || record.owner != owner) continue;
        answer.records.push_back(std::move(record.data));
        answer.ttl = std::min(answer.ttl, record.ttl);
    }
    // How long "no such record" holds: RFC 2308, section 5.
    for (const auto& record : records) {
        if (!answer.records.empty() || record.type != RecordType::soa || record.data.size() < 4) continue;
        const auto minimum = ByteReader(std::string_view(record.data).substr(record.data.size() - 4)).number(4);
        answer.ttl = std::min({answer.ttl, record.ttl, minimum});
    }
    return answer;
}

std::string build_reply(const Query& query, ReplyCode code, const std::vector<std::string>& records, std::uint32_t ttl,
                        std::size_t max_size) {
    constexpr unsigned is_reply = 0x8080, opcode_and_recursion = 0x7900, truncated = 0x0200, name_pointer = 0xc00c;
    std::size_t size = query.head.size();
    for (const auto& record : records) size += 12 + record.size();
    const bool fits = size <= max_size;

    ByteReader asked(query.head);
    std::string reply;
    reply.reserve(size);
    reply += asked.take(2);
    const auto flags = is_reply | (asked.number(2) & opcode_and_recursion) | static_cast<unsigned>(code);
    put_number(reply, fits ? flags : flags | truncated, 2);
    put_number(reply, query.head.size() > header_size ? 1 : 0, 2);
    put_number(reply, fits ? records.size() : 0, 2);
    put_number(reply, 0, 4);
    reply.append(query.head, header_size);
    for (const auto& record : std::span(records.data(), fits ? records.size() : 0)) {
        put_number(reply, name_pointer, 2);
        put_number(reply, static_cast<unsigned>(query.type), 2);
        put_number(reply, internet_class, 2);
        put_number(reply, ttl, 4);
        put_counted(reply, record, 2);
    }
    return reply;
}

}  // namespace devs
