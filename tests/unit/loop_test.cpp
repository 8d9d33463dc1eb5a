// What runs on the event loop: the resolver and the forwarder. One file, since Asio is slow to compile.

#include "dns/resolver.hpp"
#include "io/sockets.hpp"
#include "proxy/forwarder.hpp"
#include "unit/dns_packets.hpp"

namespace devs {
namespace {

using namespace packets;

// A DNS server on loopback that works only when `serve` is called, so a test decides what happens in which order.
class DnsUpstream {
public:
    Endpoint where() const { return {Address::loopback(true), SocketAddress::local_end_of(socket_.get()).port()}; }

    void serve() {
        std::array<char, 512> packet{};
        SocketAddress client;
        for (long size = 0;
             (size = ::recvfrom(socket_.get(), packet.data(), 512, 0, client.get(), &client.size)) > 0;) {
            const auto asked = Query::parse({packet.data(), static_cast<std::size_t>(size)}).value();
            // On a slow machine the client may send one query twice.
            if (seen_.insert(cat(client.port(), asked.head)).second) names.push_back(asked.spelling);
            waiting_.emplace_back(asked.head, client);
        }
        if (is_silent) return;
        for (const auto& [asked, sender] : std::exchange(waiting_, {})) {
            const auto bytes = reply(asked, answers, code, authorities);
            ::sendto(socket_.get(), bytes.data(), bytes.size(), 0, sender.get(), sender.size);
        }
    }

    // The kernel then refuses everyone else's datagrams, while the port stays ours.
    void refuse() {
        const auto self = SocketAddress::local_end_of(socket_.get());
        check(::connect(socket_.get(), self.get(), self.size), "close the DNS server");
    }

    Strings names;  // Of the queries so far.
    bool is_silent = false;
    ReplyCode code = ReplyCode::ok;
    Strings answers{address_record(asked_name, "203.0.113.7")};
    Strings authorities;

private:
    Fd socket_ = bind_socket({Address::loopback(true).bytes(), 0}, SOCK_DGRAM);
    std::set<std::string> seen_;
    std::vector<std::pair<std::string, SocketAddress>> waiting_;
};

std::string describe(const Resolution& resolution) {
    if (std::holds_alternative<DnsBlocked>(resolution)) return std::string(DnsBlocked::code);
    if (std::holds_alternative<DnsTimeout>(resolution)) return std::string(DnsTimeout::code);
    const auto& [answer, ttl] = std::get<Resolved>(resolution);
    return cat(answer->exists ? join(addresses_in(*answer), " ") : "no such name", " for ", ttl);
}

Task<> look_up(IsolatedDnsResolver& resolver, HostName name, RecordType type, Strings& results) {
    const auto resolution = co_await resolver.resolve(std::move(name), type);
    results.push_back(describe(resolution));
}

class Resolver : public testing::Test {
protected:
    Resolver() {
        config.servers = {upstream.where()};
        set_policy({"*.example"}, {"no.example"});
    }

    void set_policy(const Strings& allow, const Strings& deny) {
        policy = std::make_shared<const Policy>(policy_of(allow, deny));
    }

    void start(std::string_view name, RecordType type = RecordType::a) {
        if (!resolver) resolver.emplace(loop, policy, config, [this] { return now; }, scratch / "hosts");
        spawn(loop, look_up(*resolver, name_of(name), type, results));
    }

    void run_until(const std::function<bool()>& done) {
        for (const auto limit = Clock::now() + 60s; !done(); upstream.serve()) {
            if (Clock::now() > limit) fail("the resolver hangs");
            loop.restart();
            loop.run_one_for(1ms);
        }
    }

    std::string resolve(std::string_view name, RecordType type = RecordType::a) {
        results.clear();
        start(name, type);
        run_until([&] { return !results.empty(); });
        return results[0];
    }

    ScratchFolder scratch;
    DnsUpstream upstream;
    DnsConfig config;
    SharedPolicy policy;
    Clock::time_point now;
    Strings results;
    Loop loop;
    std::optional<IsolatedDnsResolver> resolver;
};

TEST_F(Resolver, BlockedNameNeverReachesUpstream) {
    for (const auto type : {RecordType::a, RecordType::aaaa, RecordType::txt}) {
        EXPECT_EQ(resolve("NO.example.", type), "DNS_BLOCKED");
        EXPECT_EQ(resolve("unlisted.test", type), "DNS_BLOCKED");
    }
    EXPECT_EQ(resolve("OK.Example."), "203.0.113.7 for 60");
    EXPECT_THAT(upstream.names, ElementsAre("ok.example"));
}

TEST_F(Resolver, HttpsRecordsAreEmptyWithoutAsking) {
    EXPECT_EQ(resolve("ok.example", static_cast<RecordType>(65)), " for 0");
    EXPECT_TRUE(upstream.names.empty());
}

TEST_F(Resolver, AnAnswerIsKeptSixtySecondsAtMost) {
    resolve("ok.example");
    upstream.answers = {address_record(asked_name, "203.0.113.8")};
    now += 59s;
    EXPECT_EQ(resolve("ok.example"), "203.0.113.7 for 1");
    now += 1s;
    EXPECT_EQ(resolve("ok.example"), "203.0.113.8 for 60");
    EXPECT_EQ(upstream.names.size(), 2U);
}

TEST_F(Resolver, AShorterTtlWinsAndZeroIsNotKept) {
    upstream.answers = {address_record(asked_name, "203.0.113.7", 5)};
    EXPECT_EQ(resolve("ok.example"), "203.0.113.7 for 5");
    now += 5s;
    upstream.answers = {address_record(asked_name, "203.0.113.8", 0)};
    EXPECT_EQ(resolve("ok.example"), "203.0.113.8 for 0");
    resolve("ok.example");
    EXPECT_EQ(upstream.names.size(), 3U);
}

TEST_F(Resolver, TheCacheHolds512AndForgetsTheLeastRecentlyUsed) {
    for (int host = 0; host < 512; ++host) resolve(cat(host, ".example"));
    upstream.names.clear();
    for (const char* name : {"0.example", "new.example", "0.example", "2.example", "1.example"}) resolve(name);
    EXPECT_THAT(upstream.names, ElementsAre("new.example", "1.example"));
}

TEST_F(Resolver, CacheSizeAndLifeAreConfigurable) {
    config.cache_size = 0;
    config.cache_ttl = 200s;
    EXPECT_EQ(resolve("ok.example"), "203.0.113.7 for 200");
    resolve("ok.example");
    EXPECT_EQ(upstream.names.size(), 2U);
}

TEST_F(Resolver, IdenticalQueriesInFlightShareOne) {
    config.cache_size = 0;
    config.timeout = 60s;
    upstream.is_silent = true;
    for (int client = 0; client < 50; ++client) start("ok.example");
    start("ok.example", RecordType::aaaa);
    run_until([&] { return upstream.names.size() >= 2; });
    upstream.is_silent = false;
    run_until([&] { return results.size() == 51; });
    EXPECT_EQ(upstream.names.size(), 2U);
    EXPECT_EQ(std::ranges::count(results, "203.0.113.7 for 60"), 50);
}

TEST_F(Resolver, SilenceIsATimeoutForEveryWaiterAndIsNotKept) {
    EXPECT_EQ(config.timeout, 5s);
    config.timeout = 200ms;
    upstream.is_silent = true;
    start("ok.example");
    start("ok.example");
    run_until([&] { return results.size() == 2; });
    EXPECT_EQ(results, Strings(2, "DNS_TIMEOUT"));
    EXPECT_FALSE(resolver->resolve_now(name_of("ok.example"), RecordType::a));
}

TEST_F(Resolver, ASocketErrorIsATimeout) {
    config.timeout = 200ms;
    upstream.refuse();
    EXPECT_EQ(resolve("ok.example"), "DNS_TIMEOUT");
}

TEST_F(Resolver, AServerFailureOrAMalformedAnswerIsATimeout) {
    config.timeout = 200ms;
    upstream.code = ReplyCode::server_failure;
    EXPECT_EQ(resolve("ok.example"), "DNS_TIMEOUT");
    upstream.code = ReplyCode::ok;
    upstream.answers = {record(asked_name, RecordType::a, 9, "abc")};
    EXPECT_EQ(resolve("ok.example"), "DNS_TIMEOUT");
}

TEST_F(Resolver, AMissingNameIsNeitherErrorAndIsKeptBriefly) {
    upstream.code = ReplyCode::no_such_name;
    upstream.answers = {};
    upstream.authorities = {soa_record(90, 7)};
    EXPECT_EQ(resolve("gone.example"), "no such name for 7");
    resolve("gone.example");
    EXPECT_EQ(upstream.names.size(), 1U);
}

TEST_F(Resolver, ANewPolicyAppliesToCachedNamesAndTheirAliases) {
    upstream.answers = {record(asked_name, RecordType::cname, 90, name("edge.test")),
                        address_record(name("edge.test"), "203.0.113.7")};
    EXPECT_EQ(resolve("ok.example"), "203.0.113.7 for 60");
    set_policy({"*.example"}, {"edge.test"});
    EXPECT_EQ(resolve("ok.example"), "DNS_BLOCKED");
    EXPECT_EQ(resolve("uncached.example"), "DNS_BLOCKED");
    set_policy({}, {});
    EXPECT_EQ(resolve("ok.example"), "DNS_BLOCKED");
}

TEST_F(Resolver, TheHostsFileComesAfterThePolicyAndBeforeUpstream) {
    replace_file(scratch / "hosts",
                 "\xef\xbb\xbf"
                 "10.0.0.5\tno.example Listed.example\r\n# 10.0.0.6 ok.example\r\n");
    EXPECT_EQ(resolve("no.example"), "DNS_BLOCKED");
    EXPECT_EQ(resolve("listed.example"), "10.0.0.5 for 1");
    EXPECT_EQ(resolve("listed.example", RecordType::aaaa), " for 1");
    EXPECT_EQ(resolve("ok.example"), "203.0.113.7 for 60");
    EXPECT_THAT(upstream.names, ElementsAre("ok.example"));
}

FdPair stream_pair() {
    std::array<int, 2> ends{};
    check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), "make a socket pair");
    return {Fd(ends[0]), Fd(ends[1])};
}

Task<> forward_response(Stream& from, Stream& to, std::string& problem) {
    try {
        const auto size = co_await await_head(from, max_response_head, 502);
        if (!size) fail("no head");
        const ResponseHead head(from.buffered().substr(0, *size), false);
        Forwarder forwarder(from, to, Redactor({Disguise{"secret", "ABCDEF"}}));
        from.consume(*size);
        co_await forwarder.message(head.text, head.framing);
        if (head.status == 101) co_await forwarder.websocket_frames();
    } catch (const Error& error) {
        problem = error.what();
    }
}

// What the client gets when the server sends `packets` and closes; or why the connection is reset.
std::string forwarded(const Strings& packets) {
    Loop loop;
    auto server = stream_pair();
    auto client = stream_pair();
    Stream from(loop, std::move(server.second));
    Stream to(loop, std::move(client.second));
    std::string problem;
    std::string received;
    const auto step = [&] {
        loop.poll();
        std::array<char, 1024> block{};
        for (long size = 0; (size = ::read(client.first.get(), block.data(), block.size())) > 0;) {
            received.append(block.data(), size);
        }
    };
    spawn(loop, forward_response(from, to, problem));
    for (const auto& packet : packets) {
        if (!loop.stopped()) write_all(server.first.get(), packet, "a packet");
        step();
    }
    server.first.reset();
    step();
    return problem.empty() ? received : "reset: " + problem;
}

const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
const std::string upgraded = "HTTP/1.1 101 Switching Protocols\r\n\r\n";

TEST(Properties, AResponseIsForwardedTheSameHoweverItIsCutIntoPackets) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"HTTP/1.1 200 secret\r\nContent-Length: 11\r\n\r\nsecret, secNEXT",
         "HTTP/1.1 200 ABCDEF\r\nContent-Length: 11\r\n\r\nABCDEF, sec"},
        {"HTTP/1.0 200 OK\r\n\r\nsesecretsec", "HTTP/1.0 200 OK\r\n\r\nseABCDEFsec"},
        {chunked + "3\r\nsec\r\n1;a=secret\r\nr\r\n3\r\nets\r\n0\r\nEcho: secret\r\n\r\nNEXT",
         chunked + "3\r\nABC\r\n1;a=ABCDEF\r\nD\r\n3\r\nEFs\r\n0\r\nEcho: ABCDEF\r\n\r\n"},
        {upgraded + "\1\3sec\x89\6secret\x80\3ret\x81\1s", upgraded + "\1\3ABC\x89\6ABCDEF\x80\3DEF\x81\1s"},
        {"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nabcd", "reset: the connection ended in mid-body"},
        {chunked + "1\r\na\r\n0\r\n", "reset: the connection ended in mid-body"},
        {chunked + "1\r\nab\r\n0\r\n\r\n", "reset: a chunk is longer than its size"},
    };
    Dice dice;
    for (const auto& [sent, expected] : cases) {
        for (int round = 0; round < 30; ++round) ASSERT_EQ(forwarded(dice.cut(sent)), expected);
    }
}

TEST(Properties, ADamagedResponseGetsTheSameVerdictHoweverItIsCutIntoPackets) {
    Dice dice;
    for (int round = 0; round < 300; ++round) {
        const auto sent = chunked + dice.damage("3\r\nsec\r\n3\r\nret\r\n0\r\nA: b\r\n\r\n");
        ASSERT_EQ(forwarded(dice.cut(sent)), forwarded({sent})) << printable(sent);
    }
}

TEST(Forwarding, AFrameThatCouldHideASecretIsRefused) {
    EXPECT_THAT(forwarded({upgraded + "\xc1\1a"}), HasSubstr("reset: a WebSocket frame is compressed"));
}

}  // namespace
}  // namespace devs
