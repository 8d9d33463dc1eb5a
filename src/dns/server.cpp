#include "dns/server.hpp"

#include "base/bytes.hpp"
#include "io/datagrams.hpp"

namespace devs {
namespace {

constexpr std::size_t max_datagram = 512;
constexpr std::size_t max_message = 65535;
constexpr std::size_t max_waiting = 4096;
constexpr std::size_t max_conversations = 256;
constexpr Duration idle_limit = std::chrono::seconds(10);

bool is_address_type(RecordType type) {
    return type == RecordType::a || type == RecordType::aaaa;
}

// apt asks this about every host and does without. It is not worth reporting as a refusal.
bool is_apts_question(const Policy& policy, const HostName& name, RecordType type) {
    if (type != RecordType::srv || !matches_any("_http._tcp.* _https._tcp.*", name.text())) return false;
    const auto host = HostName::parse(name.text().substr(name.text().find("._tcp.") + 6));
    return host && std::holds_alternative<Allowed>(policy.decide_lookup(*host)) &&
           std::holds_alternative<Blocked>(policy.decide_lookup(name));
}

}  // namespace

DnsServer::DnsServer(Loop& loop, const SharedPolicy& policy, IsolatedDnsResolver& resolver, Recorder& recorder,
                     IsSynthetic is_synthetic)
    : loop_(loop), policy_(policy), resolver_(resolver), recorder_(recorder), is_synthetic_(std::move(is_synthetic)) {}

std::optional<std::string> DnsServer::reply_now(const Query& query, std::size_t max_size) {
    if (query.problem != ReplyCode::ok) return build_reply(query, query.problem);
    const auto name = HostName::parse(query.spelling);
    if (!name) {
        recorder_.lookup_blocked(query.spelling.empty() ? "." : query.spelling, {Refusal::bad_name},
                                 query.type != RecordType::a);
        return build_reply(query, ReplyCode::no_such_name);
    }
    if (is_address_type(query.type) && is_synthetic_(*name) &&
        std::holds_alternative<Allowed>(policy_->decide_lookup(*name))) {
        Answer answer;
        if (query.type == RecordType::a) answer.records.emplace_back(resolver_.book().synthetic_for(*name).bytes());
        return reply_with(query, *name, Resolved{std::make_shared<const Answer>(std::move(answer)), 60}, max_size);
    }
    if (is_apts_question(*policy_, *name, query.type)) return build_reply(query, ReplyCode::no_such_name);
    if (const auto resolution = resolver_.resolve_now(*name, query.type)) {
        return reply_with(query, *name, *resolution, max_size);
    }
    return std::nullopt;
}

Task<std::string> DnsServer::reply_later(Query query, std::size_t max_size) {
    const auto name = *HostName::parse(query.spelling);
    const auto resolution = co_await resolver_.resolve(name, query.type);
    co_return reply_with(query, name, resolution, max_size);
}

std::string DnsServer::reply_with(const Query& query, const HostName& name, const Resolution& resolution,
                                  std::size_t max_size) {
    if (const auto* blocked = std::get_if<DnsBlocked>(&resolution)) {
        recorder_.lookup_blocked(name.text(), blocked->why, query.type != RecordType::a);
        return build_reply(query, ReplyCode::no_such_name);
    }
    if (std::holds_alternative<DnsTimeout>(resolution)) {
        recorder_.lookup_failed(name);
        return build_reply(query, ReplyCode::server_failure);
    }
    const auto& [answer, ttl] = std::get<Resolved>(resolution);
    const auto is_public = [&](const std::string& record) {
        return !is_address_type(query.type) || reach_of(Address::from_bytes(record)) == Reach::internet;
    };
    recorder_.lookup_allowed(name);
    if (recorder_.is_learning() && !answer->records.empty() && std::ranges::all_of(answer->records, is_public)) {
        recorder_.learn_lookup(name);
    }
    const auto code = answer->exists ? ReplyCode::ok : ReplyCode::no_such_name;
    if (!is_address_type(query.type)) return build_reply(query, code, answer->records, ttl, max_size);

    Strings records;
    for (const auto& record : answer->records) {
        auto address = Address::from_bytes(record);
        // A client would try its own loopback and fail with no word from us. This way it reaches the proxy.
        if (address.is_loopback() || record.find_first_not_of('\0') == std::string::npos) {
            address = resolver_.book().synthetic_for(name);
        }
        resolver_.book().remember(address, name);
        auto bytes = query.type == RecordType::aaaa && address.is_ipv4()
                         ? cat(std::string(10, '\0'), "\xff\xff", address.bytes())
                         : std::string(address.bytes());
        if (records.empty() || records.back() != bytes) records.push_back(std::move(bytes));
    }
    return build_reply(query, code, records, ttl, max_size);
}

void DnsServer::serve_udp(Fd socket) {
    set_option(socket.get(), SOL_SOCKET, SO_RCVBUF, 4 << 20);
    spawn(loop_, receive_datagrams(std::move(socket)));
}

Task<> DnsServer::receive_datagrams(Fd bound) {
    Socket socket(loop_, std::move(bound));
    for (;;) {
        // One batch for each turn of the loop, so that a flood of queries cannot starve the proxy.
        co_await socket.readable();
        const bool is_crowded =
            answer_datagrams(socket.fd(), [&](std::string_view packet, const SocketAddress& client) {
                return reply_to_datagram(socket.fd(), packet, client);
            });
        if (is_crowded) note_crowd();
    }
}

// Empty where no reply is due, or it is sent later.
std::string DnsServer::reply_to_datagram(int socket, std::string_view packet, const SocketAddress& client) {
    auto query = Query::parse(packet);
    if (!query) return "";
    try {
        if (auto reply = reply_now(*query, max_datagram)) return *std::move(reply);
    } catch (const std::exception& error) {
        recorder_.note(error.what());
        return build_reply(*query, ReplyCode::server_failure);
    }
    if (waiting_ == max_waiting) return build_reply(*query, ReplyCode::server_failure);
    ++waiting_;
    spawn(loop_, answer_datagram(socket, *std::move(query), client), [this] { --waiting_; });
    return "";
}

Task<> DnsServer::answer_datagram(int socket, Query query, SocketAddress client) {
    const auto reply = co_await reply_later(std::move(query), max_datagram);
    ::sendto(socket, reply.data(), reply.size(), 0, client.get(),
             client.size);  // If it is lost, the client asks again.
}

void DnsServer::serve_tcp(Fd listener) {
    spawn(loop_, accept_forever(loop_, std::move(listener), [this](Fd client) {
              if (conversations_ == max_conversations) return;
              ++conversations_;
              spawn(loop_, converse(std::move(client)), [this] { --conversations_; });
          }));
}

Task<> DnsServer::converse(Fd accepted) {
    Socket socket(loop_, std::move(accepted));
    std::string received;
    const auto give_up = [&] { socket.close(); };
    for (;;) {
        std::optional<Alarm> idle(std::in_place, loop_, idle_limit, give_up);
        while (received.size() < 2 || received.size() < 2 + ByteReader(received).number(2)) {
            co_await socket.readable();
            std::array<char, 1024> block{};
            const auto size = ::recv(socket.fd(), block.data(), block.size(), 0);
            if (size == 0 || (size < 0 && errno != EAGAIN)) co_return;
            if (size > 0) received.append(block.data(), size);
        }
        idle.reset();
        ByteReader reader(received);
        const auto query = Query::parse(reader.counted(2));
        received.erase(0, received.size() - reader.rest().size());
        if (!query) co_return;

        auto reply = reply_now(*query, max_message);
        if (!reply) reply = co_await reply_later(*query, max_message);
        std::string framed;
        put_counted(framed, *reply, 2);
        idle.emplace(loop_, idle_limit, give_up);
        for (std::string_view rest = framed; !rest.empty();) {
            co_await socket.writable();
            const auto size = ::send(socket.fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
            if (size < 0 && errno != EAGAIN) co_return;
            if (size > 0) rest.remove_prefix(size);
        }
    }
}

}  // namespace devs
