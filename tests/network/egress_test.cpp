// Which connections get out, from clients that know nothing of a proxy and from those that ask for one.

#include "network/network.hpp"

namespace devs::test {
namespace {

using Egress = Network;
using EgressAs = NetworkOfEitherUser;
using EgressOver = NetworkOfEitherScheme;
FOR_BOTH_USERS(EgressAs);
FOR_BOTH_SCHEMES(EgressOver);

TEST_P(EgressAs, AllowedHostAnswersAndAnotherDoesNot) {
    EXPECT_THAT(inside(allow(ok), cat(fetch, "https://", ok, "/hello http://", ok, "/hello")),
                AllOf(Prints("hello\nhello\n"), Err("")));
    const auto other = cat(fetch, "https://", no, "/hello");
    EXPECT_THAT(inside(allow(ok), other), Fails());
    EXPECT_THAT(outside(other), Prints("hello\n"));
}

TEST_P(EgressAs, SshWorksWithARootOwnedConfigFile) {
    use_copy_of("/etc");
    must("echo 'Host *' >/etc/ssh/ssh_config.d/site.conf", {.user = User::root});
    make_git_repository();
    must(cat("cp -a /srv/git ", web_files), {.user = User::root});
    write("key", read(network_folder / "ssh/id"), 0600);
    const auto list =
        cat("GIT_SSH_COMMAND='ssh -i key' git ls-remote ssh://tester@", ok, ":2222", web_files, "/team/tool.git");
    EXPECT_THAT(inside(allow(ok + ":2222"), list), Prints(HasSubstr("refs/heads/main")));
    EXPECT_THAT(inside(allow(ok), list), AllOf(Fails(), Err(HasSubstr("--allow ok.example.com:2222"))));
}

TEST_F(Egress, NoRuleMeansNoNetwork) {
    start_origin();
    const auto attempts = cat(fetch, own, "; ", fetch, own_address, "; ", fetch_by_proxy, own, "; talk.py ",
                              own_address, ":7001 --half-close");
    for (const auto& options : {Strings{}, allow(own) + Strings{"--offline"}}) {
        EXPECT_THAT(inside(options, attempts), AllOf(Fails(), Out("")));
    }
    EXPECT_EQ(origin_log(), "");
    EXPECT_THAT(dns_log(), Not(HasSubstr(own)));
    EXPECT_THAT(inside(allow(own, own_address + ":*"), attempts), Exits(0));
    EXPECT_EQ(occurrences(origin_log(), "connection "), 4);
}

TEST_F(Egress, ClientWithAnEmptyEnvironmentWorks) {
    EXPECT_THAT(inside(allow(ok), R"sh(env -i "$(command -v node)" -e '
                    fetch("http://ok.example.com/hello").then(reply => console.log(reply.status))')sh"),
                Prints("200\n"));
}

TEST_F(Egress, RedirectToABlockedHostFailsAndIsNamed) {
    const auto follow = cat(fetch, "-L 'https://", ok, "/redirect?to=https://", no, "/hello'");
    EXPECT_THAT(inside(allow(ok), follow), AllOf(Fails(), Err(HasSubstr("--allow " + no))));
    EXPECT_THAT(inside(allow(ok, no), follow), Prints("hello\n"));
}

TEST_F(Egress, RuleCoversItsOwnPortsOnly) {
    const auto ports = cat("for port in 80 8080; do ", status_from, ok, ":$port/hello; done; true");
    EXPECT_THAT(inside(allow(ok), ports), AllOf(Out(AnyOf("200 403 ", "200 000 ")), Err(HasSubstr(ok + ":8080"))));
    EXPECT_THAT(inside(allow(ok + ":8080"), ports), Out("403 200 "));
    EXPECT_THAT(inside(allow(ok + ":*"), ports), Out("200 200 "));
    EXPECT_THAT(inside(allow(ok + ":*") + Strings{"--deny", ok + ":80"}, ports), Out("403 200 "));
}

TEST_F(Egress, ServerMaySpeakFirstOnAnotherPort) {
    start_origin();
    auto client = start_inside(allow(own + ":7001"), cat("socat -t60 - TCP:", own, ":7001"));
    EXPECT_EQ(client.read_line(), "welcome");
    client.write("query\n");
    EXPECT_EQ(client.read_line(), "query");
    EXPECT_THAT(client.wait(), Exits(0));
}

TEST_F(Egress, AddressRulesPassAnyProtocol) {
    start_origin();
    const auto talk = cat("talk.py ", own_address, ":7001 --half-close");
    for (const auto& rule : {own_address + ":7001", std::string("203.0.113.16/28:7001")}) {
        EXPECT_THAT(inside(allow(rule), talk, {.input = "ping"}), Prints("welcome\nping"));
    }
    EXPECT_THAT(inside(allow("203.0.113.0/28:7001"), talk), Fails());
    EXPECT_THAT(inside(allow("203.0.113.10"), "talk.py 203.0.113.10:80", {.input = "\1 no HTTP\r\n\r\n"}),
                Out(HasSubstr("nginx")));
}

TEST_F(Egress, RefusedConnectionOfUnknownProtocolIsReset) {
    start_origin();
    EXPECT_THAT(inside(allow(own), cat("talk.py ", own, ":7001"), {.input = "\1\2\3\4\5\6\7\r\n"}),
                AllOf(Fails(), Out(""), Err(HasSubstr("ConnectionResetError"))));
    EXPECT_EQ(origin_log(), "");
}

TEST_P(EgressOver, RequestAndReplyPassUnchanged) {
    start_origin();
    const auto sent = request("POST /a%2fb/mirror?x[]=1&y=%zz", own,
                              {"x-LOWER: 1", "X-Twice: a", "Accept-Encoding: br", "X-Twice: b", "Content-Length: 4"}) +
                      std::string("\0\1\r\n", 4);
    EXPECT_THAT(send(allow(own), own, sent),
                Prints(cat("HTTP/1.1 200 OK\r\nContent-Length: ", sent.size(), "\r\n\r\n", sent)));
}

TEST_P(EgressOver, LargeDownloadIsIntact) {
    must(cat("mkdir ", web_files, "; head -c 30000000 /dev/urandom | tee copy >", web_files, "/random"));
    EXPECT_THAT(inside(allow(ok), fetch + url(ok + "/files/random") + " | cmp - copy"), Exits(0));
}

TEST_P(EgressOver, ManyConnectionsAtOnceAreAllServed) {
    // Insecure, or curl would spend seconds loading the system's CAs for each connection.
    const auto many =
        cat(fetch, "--insecure --http1.1 -Z --parallel-immediate --parallel-max 100 -H Connection:close '",
            url(ok + "/hello?[1-200]"), "' --no-globoff | grep -c hello");
    EXPECT_THAT(inside(allow(ok), many), Prints("200\n"));
}

TEST_P(EgressOver, Ipv6OnlyServerIsReached) {
    const auto show = url("v6.example.com/echo");
    EXPECT_THAT(inside(allow("v6.example.com"), fetch + show), Prints(HasSubstr("address=2001:db8::10")));
    EXPECT_THAT(inside(allow("v6.example.com"), fetch_by_proxy + show), Prints(HasSubstr("address=2001:db8::10")));
}

TEST_F(Egress, Ipv6AddressNeedsARuleOfItsOwn) {
    const auto get = fetch + "http://[2001:db8::10]/hello";
    EXPECT_THAT(inside(allow("[2001:db8::10]:80"), get), Prints("hello\n"));
    EXPECT_THAT(inside(allow("203.0.113.10"), get), AllOf(Fails(), Err(HasSubstr("[2001:db8::10]"))));
}

TEST_F(Egress, ProxyTriesTheOtherFamilyWhenOneFails) {
    set_dns_records(R"(four.example.net. A 203.0.113.10
four.example.net. AAAA 2001:db8::20
six.example.net. A 203.0.113.20
six.example.net. AAAA 2001:db8::10)");
    EXPECT_THAT(inside(allow("*.example.net"), fetch + "-6 https://four.example.net/hello"), Prints("hello\n"));
    EXPECT_THAT(inside(allow("*.example.net"), fetch + "-4 https://six.example.net/hello"), Prints("hello\n"));
}

TEST_F(Egress, HostWithIpv6TurnedOffWorks) {
    move_to_new_workstation("default");
    must("sysctl -q net.ipv6.conf.all.disable_ipv6=1 net.ipv6.conf.default.disable_ipv6=1", {.user = User::root});
    EXPECT_THAT(inside(allow("dual.example.com"), fetch + "https://dual.example.com/echo"),
                Prints(HasSubstr("address=203.0.113.10")));
}

TEST_F(Egress, OtherUdpIsRejectedAtOnce) {
    auto& origin = start_origin();
    write("datagram.py", R"(
import socket, sys
peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
peer.connect(("203.0.113.20", 5353))
peer.send(b"x")
if sys.argv[1:]:
    peer.recv(1)
)");
    EXPECT_THAT(inside(allow(own + ":*", own_address + ":*"), "python3 datagram.py wait"),
                AllOf(Fails(), Err(HasSubstr("[Errno"))));
    EXPECT_EQ(origin_log(), "");
    must("python3 datagram.py");
    origin.await_output("datagram");
}

TEST_F(Egress, ProcessesInsideReachEachOther) {
    write("pair.py", R"(
import socket
for family, address in [(socket.AF_INET, ("127.0.0.1", 80)), (socket.AF_INET6, ("::1", 3128)),
                        (socket.AF_UNIX, "/tmp/socket"), (socket.AF_UNIX, "\0abstract")]:
    server, client = socket.socket(family), socket.socket(family)
    server.bind(address)
    server.listen()
    client.connect(address)
    client.send(b"x")
    print(server.accept()[0].recv(1).decode(), end="")
)");
    EXPECT_THAT(inside({}, "python3 pair.py"), AllOf(Prints("xxxx"), Err("")));
}

TEST_P(EgressOver, ExplicitProxyServesAnAllowedHost) {
    EXPECT_THAT(inside(allow(ok), fetch_by_proxy + url(ok + "/echo?x")), Prints(StartsWith("GET /echo?x HTTP/")));
}

TEST_F(Egress, ExplicitProxyRefusesWithoutAnyUpstreamTraffic) {
    start_origin();
    for (const auto& line : {cat("GET http://", own, "/"), cat("CONNECT ", own, ":443")}) {
        EXPECT_THAT(inside(allow(ok), "talk.py proxy", {.input = request(line, own)}),
                    Out(AllOf(StartsWith("HTTP/1.1 403"), HasSubstr("\r\n\r\n" + refusal_body))));
    }
    EXPECT_EQ(origin_log(), "");
    EXPECT_THAT(dns_log(), Not(HasSubstr(own)));
}

TEST_F(Egress, TunnelCarriesAnyProtocolToAnAllowedPort) {
    start_origin();
    EXPECT_THAT(
        inside(allow(own + ":7001"), cat("talk.py proxy --half-close --connect ", own, ":7001"), {.input = "x"}),
        Prints("welcome\nx"));
}

TEST_F(Egress, BytesSentRightAfterConnectAreKept) {
    const auto both = request(cat("CONNECT ", ok, ":80"), ok, {}, false) + request("GET /hello", ok);
    EXPECT_EQ(statuses(inside(allow(ok), "talk.py proxy", {.input = both})), "200 200");
}

TEST_F(Egress, OneProxyConnectionServesSeveralHosts) {
    const auto requests = request(cat("GET http://", ok, "/echo"), ok, {}, false) +
                          request("GET http://second.example.com/echo", "second.example.com", {}, false) +
                          request(cat("GET http://", no, "/echo"), no);
    const auto outcome = inside(allow(ok, "second.example.com"), "talk.py proxy", {.input = requests});
    EXPECT_EQ(statuses(outcome), "200 200 403");
    EXPECT_THAT(outcome.out, HasSubstr("host=second.example.com\naddress=203.0.113.11"));
}

TEST_F(Egress, FailingUpstreamIsABadGatewayNotARefusal) {
    const auto rules = allow(own, "absent.example.net");
    EXPECT_THAT(inside(rules, status_from + own), AllOf(Out("502 "), Err(Not(HasSubstr("--allow")))));
    EXPECT_EQ(audit_log().count("egress_failed", {{"host", own}, {"port", "80"}}), 1);
    EXPECT_EQ(audit_log().count("egress_blocked"), 0);
    for (const auto& line : {cat("GET http://", own, "/"), std::string("CONNECT absent.example.net:443")}) {
        EXPECT_EQ(statuses(inside(rules, "talk.py proxy", {.input = request(line, own)})), "502") << line;
    }
    start_origin();
    EXPECT_THAT(inside(rules, status_from + own + "/nothing"), Out(AnyOf("502 ", "000 ")));
}

TEST_F(Egress, SilentResolverIsAGatewayTimeout) {
    start_origin();
    const auto options = allow(ok) + Strings{"--dns", own_address + ":5353", "--dns-timeout", "100ms"};
    EXPECT_THAT(inside(options, status_from + "--proxy $DEVS_SANDBOX_PROXY " + ok), Out("504 "));
}

using SlowEgress = Network;

TEST_F(SlowEgress, SilentServerIsAGatewayTimeout) {
    move_to_new_workstation("default");
    must("nft 'add table ip test; add chain ip test out { type filter hook input priority 0; tcp sport 80 drop; }'",
         {.user = User::root});
    EXPECT_THAT(inside(allow(ok), status_from + ok + "/hello"), Out("504 "));
}

}  // namespace
}  // namespace devs::test
