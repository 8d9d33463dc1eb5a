#include "network/network.hpp"

namespace devs::test {
namespace {

const std::string dig = "dig +tries=1 +time=50 ";

class Dns : public Network {
protected:
    static std::size_t upstream_queries(const std::string& name) {
        return occurrences(dns_log(), " " + name + ". A IN");
    }
};

class DnsTransport : public Dns, public testing::WithParamInterface<std::string> {
protected:
    const std::string ask = dig + (GetParam() == "Tcp" ? "+tcp " : "+notcp ");
};

INSTANTIATE_TEST_SUITE_P(Over, DnsTransport, testing::Values("Udp", "Tcp"),
                         [](const auto& test) { return test.param; });

TEST_P(DnsTransport, AllowedNameGetsItsRealAddresses) {
    EXPECT_THAT(inside(allow("dual.example.com"), ask + "+short dual.example.com A dual.example.com AAAA"),
                Prints("203.0.113.10\n2001:db8::10\n"));
    EXPECT_EQ(audit_log().count("dns_allowed", {{"host", "dual.example.com"}}), 2);
}

TEST_P(DnsTransport, BlockedNameNeverReachesUpstream) {
    const auto lookups = cat(ask, "x.no.example.com A x.no.example.com TXT; ", ask, "@203.0.113.53 x.no.example.com");
    EXPECT_EQ(occurrences(inside(allow(ok), lookups).out, "status: NXDOMAIN"), 3);
    EXPECT_THAT(dns_log(), Not(HasSubstr("no.example.com")));
    EXPECT_EQ(audit_log().count("dns_blocked", {{"host", "x.no.example.com"}, {"code", "DNS_BLOCKED"}}), 3);

    EXPECT_EQ(occurrences(outside(lookups).out, "status: NOERROR"), 3);
    EXPECT_THAT(dns_log(), HasSubstr("x.no.example.com"));
}

TEST_P(DnsTransport, AnswerTooLargeForOneDatagramArrivesWhole) {
    std::string records;
    for (int index = 0; index < 30; ++index) {
        records += cat("big.example.net. TXT ", index, std::string(200, 'x'), '\n');
    }
    set_dns_records(records);
    EXPECT_THAT(inside(allow("big.example.net"), ask + "+short big.example.net TXT | wc -l"), Prints("30\n"));
}

TEST_F(Dns, NameIsNormalisedBeforeItIsJudgedAndSent) {
    EXPECT_THAT(inside(allow(ok), dig + "+short OK.Example.COM."), Prints("203.0.113.10\n"));
    EXPECT_EQ(upstream_queries(ok), 1);
}

TEST_F(Dns, LookalikesOfAnAllowedNameAreRefused) {
    const Strings names{
        "NO.example.com.",   "notok.example.com",    "ok.example.com.no.example.com",       "x.ok.example.com",
        "example.com",       R"('ok\.example.com')", R"('ok.example.com\000.example.org')", "'ok@no.example.com'",
        "'[no.example.com]'"};
    EXPECT_EQ(occurrences(inside(allow(ok), dig + join(names, " ")).out, "status: NXDOMAIN"), names.size());
    EXPECT_THAT(dns_log(), Not(HasSubstr("example")));
}

TEST_F(Dns, WildcardCoversEveryDepthButNotTheParent) {
    EXPECT_THAT(inside(allow("*.example.org"), dig + "+short a.example.org a.b.c.example.org example.org"),
                Prints("203.0.113.10\n203.0.113.10\n"));
    EXPECT_EQ(upstream_queries("example.org"), 0);
}

TEST_F(Dns, DenyBeatsAllow) {
    const auto lookup = dig + "+short " + no;
    EXPECT_THAT(inside(allow("*.example.com", no) + Strings{"--deny", no}, lookup), Prints(""));
    EXPECT_EQ(upstream_queries(no), 0);
    EXPECT_THAT(inside(allow("*.example.com"), lookup), Prints("203.0.113.10\n"));
}

TEST_F(Dns, TargetOfAnAliasNeedsNoRuleButCanBeDenied) {
    const auto rules = allow("alias.example.com");
    EXPECT_THAT(inside(rules, fetch + "https://alias.example.com/hello"), Prints("hello\n"));
    EXPECT_THAT(inside(rules, fetch + "https://edge.example.net/hello"), Fails());
    for (const auto& client : {fetch, fetch_by_proxy}) {
        EXPECT_THAT(inside(rules + Strings{"--deny", "edge.example.net"}, client + "https://alias.example.com/hello"),
                    Fails());
    }
}

TEST_F(Dns, ShortLivedAliasMayChangeItsAddressDuringTheRun) {
    const std::string alias = "cdn.example.net. 1 CNAME node.example.net.\n";
    const auto show = fetch + "https://cdn.example.net/echo";
    set_dns_records(alias + "node.example.net. 1 A 203.0.113.10");
    auto command = start_inside(allow("cdn.example.net"), cat(show, "; read go; sleep 1.1; ", show));
    command.await_output("address=203.0.113.10");
    set_dns_records(alias + "node.example.net. 1 A 203.0.113.11");
    EXPECT_THAT(command.wait(), Prints(HasSubstr("address=203.0.113.11")));
}

TEST_F(Dns, ClientMayUseAnAddressAfterItsRecordExpired) {
    start_origin();
    const auto script = cat("address=$(", dig, "+short ", own, "); sleep 0.1; talk.py $address:7001 --half-close");
    EXPECT_THAT(inside(allow(own + ":7001") + Strings{"--dns-cache-ttl", "10ms"}, script), Prints("welcome\n"));
}

TEST_F(Dns, ServiceAndTextRecordsWorkForAllowedNames) {
    set_dns_records("_db._tcp.example.net. SRV 1 2 5432 db.example.net.\ndb.example.net. TXT \"a b\" \"c\"");
    EXPECT_THAT(inside(allow("*.example.net"), dig + "+short _db._tcp.example.net SRV db.example.net TXT"),
                Prints("1 2 5432 db.example.net.\n\"a b\" \"c\"\n"));
}

TEST_F(Dns, RecordsThatOfferQuicComeBackEmpty) {
    set_dns_records("web.example.net. HTTPS 1 . alpn=h3\nweb.example.net. SVCB 1 . alpn=h3");
    const auto lookup = dig + "web.example.net HTTPS web.example.net SVCB";
    EXPECT_EQ(occurrences(outside(lookup).out, "ANSWER: 1,"), 2);
    const auto answers = inside(allow("web.example.net"), lookup).out;
    EXPECT_EQ(occurrences(answers, "status: NOERROR"), 2);
    EXPECT_EQ(occurrences(answers, "ANSWER: 0,"), 2);
}

TEST_F(Dns, AllowedNameThatDoesNotExistIsNoRefusal) {
    EXPECT_THAT(inside(allow("absent.example.net"), dig + "absent.example.net"),
                AllOf(Out(HasSubstr("status: NXDOMAIN")), Err(Not(HasSubstr("refused")))));
    EXPECT_EQ(upstream_queries("absent.example.net"), 1);
}

TEST_F(Dns, HostsFileComesFirstAndIsNotShown) {
    use_copy_of("/etc");
    write("/etc/hosts", "127.0.0.1 localhost\n203.0.113.11 ok.example.com no.example.com\n");
    EXPECT_THAT(inside(allow(ok), cat(fetch, "https://", ok, "/echo; getent hosts ", no, "; cat /etc/hosts")),
                Prints(AllOf(HasSubstr("address=203.0.113.11"), Not(HasSubstr(no)))));
    EXPECT_EQ(upstream_queries(ok), 0);
}

TEST_F(Dns, RepeatedLookupComesFromTheCache) {
    EXPECT_THAT(inside(allow(ok) + Strings{"--dns-cache-ttl", "5m"}, cat(dig, ok, ' ', ok, "; ", fetch, ok, "/hello")),
                Exits(0));
    EXPECT_EQ(upstream_queries(ok), 1);
}

TEST_F(Dns, CacheEntryEndsWithItsTimeToLive) {
    EXPECT_THAT(inside(allow(ok) + Strings{"--dns-cache-ttl", "50ms"}, cat(dig, ok, "; sleep 0.1; ", dig, ok)),
                Exits(0));
    EXPECT_EQ(upstream_queries(ok), 2);
}

TEST_F(Dns, FullCacheDropsTheLeastRecentlyUsedName) {
    EXPECT_THAT(inside(allow("*.example.com") + Strings{"--dns-cache-size", "2"},
                       "for name in a b a c a b; do " + dig + "$name.example.com; done"),
                Exits(0));
    EXPECT_EQ(upstream_queries("a.example.com"), 1);
    EXPECT_EQ(upstream_queries("b.example.com"), 2);
}

TEST_F(Dns, IdenticalQueriesInFlightShareOneUpstreamQuery) {
    start_origin();
    // The refusal of the last query shows that the resolver has read those before it.
    write("burst.py", R"(
import socket
peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for number, label in enumerate([b"ok"] * 40 + [b"no"]):
    query = bytes([0, number, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 2]) + label + b"\7example\3com\0\0\1\0\1"
    peer.sendto(query, ("203.0.113.53", 53))
peer.recv(512)
print("all read", flush=True)
answers = [peer.recv(512) for _ in range(40)]
print(len({answer[1] for answer in answers if socket.inet_aton("203.0.113.10") in answer}), "answered")
)");
    auto command =
        start_inside(allow(ok) + Strings{"--dns", own_address + ":5353", "--dns-timeout", "50s"}, "python3 burst.py");
    command.await_output("all read");
    release_origin();
    EXPECT_THAT(command.wait(), Prints(HasSubstr("40 answered")));
    EXPECT_THAT(upstream_queries(ok), AllOf(testing::Ge(1), testing::Lt(10)));  // A slow machine sees retries.
}

TEST_F(Dns, SilentUpstreamIsATimeout) {
    auto& origin = start_origin();
    EXPECT_THAT(inside(allow(ok) + Strings{"--dns", own_address + ":5353", "--dns-timeout", "200ms"}, dig + ok),
                AllOf(Out(HasSubstr("status: SERVFAIL")), Err(Not(HasSubstr("refused")))));
    origin.await_output("datagram");
    EXPECT_EQ(audit_log().count("dns_timeout", {{"host", ok}, {"code", "DNS_TIMEOUT"}}), 1);
}

TEST_F(Dns, UpstreamThatRejectsTheSocketIsATimeoutToo) {
    EXPECT_THAT(inside(allow(ok) + Strings{"--dns", own_address + ":5353"}, dig + ok),
                Out(HasSubstr("status: SERVFAIL")));
    EXPECT_EQ(audit_log().count("dns_timeout", {{"host", ok}}), 1);
}

TEST_F(Dns, OptionReplacesTheHostsResolver) {
    use_copy_of("/etc");
    write("/etc/resolv.conf", "nameserver " + own_address + "\n");
    EXPECT_THAT(inside(allow(ok), fetch + ok + "/hello"), Fails());
    EXPECT_THAT(inside(allow(ok) + Strings{"--dns", "203.0.113.53"}, fetch + ok + "/hello"), Prints("hello\n"));
}

TEST_F(Dns, HostWithNoResolverFileWorks) {
    use_copy_of("/etc");
    fs::remove("/etc/resolv.conf");
    EXPECT_THAT(inside(allow(ok) + Strings{"--dns", "203.0.113.53"}, fetch + ok + "/hello"), Prints("hello\n"));
}

TEST_F(Dns, MalformedQueriesDoNotStopTheResolver) {
    write("malformed.py", R"(
import socket
head = bytes([0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0])
for query in [b"", b"\0", head, head + b"\77short", head + b"\xc0\x0c\0\1\0\1", head + b"\1a" * 300, b"\xff" * 4000]:
    socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(query, ("203.0.113.53", 53))
    with socket.create_connection(("203.0.113.53", 53)) as peer:
        peer.sendall(len(query).to_bytes(2, "big") + query)
)");
    EXPECT_THAT(inside(allow(ok), "python3 malformed.py && " + fetch + ok + "/hello"), Prints("hello\n"));
    EXPECT_EQ(occurrences(dns_log(), " IN\n"), occurrences(dns_log(), ok));
}

}  // namespace
}  // namespace devs::test
