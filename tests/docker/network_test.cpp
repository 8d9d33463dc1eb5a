// The same resolver, proxy, rules, secrets and audit log serve a container.

#include "docker/engines.hpp"

namespace devs::test {
namespace {

class Egress : public EitherEngine {};
FOR_BOTH_ENGINES(Egress);

const std::string by_address = "curl -sS -H 'Host: no.example.com' http://203.0.113.10/hello";

TEST_P(Egress, ContainerHasNoNetworkOfItsOwn) {
    EXPECT_THAT(inside(curl, "ip route; ip link | grep -w UP | cut -d: -f2; " + by_address),
                AllOf(Fails(), Out(" lo\n")));
    EXPECT_EQ(http_log(), "");
}

TEST_F(Engine, OrdinaryContainerDoesReachTheInternet) {
    EXPECT_THAT(outside(cat(client(), " run --rm curl ", by_address)), Prints("hello\n"));
}

TEST_P(Egress, ClientsThatIgnoreProxyVariablesWork) {
    EXPECT_THAT(inside(curl + Strings{"--allow", "ok.example.com", "--allow", "ok.example.com:2222"},
                       R"(env -i /bin/wget -qO- http://ok.example.com/hello
                          env -i /usr/bin/curl -sS https://ok.example.com/hello
                          echo | env -i /bin/nc ok.example.com 2222 | head -c 7)"),
                Prints("hello\nhello\nSSH-2.0"));
    const auto log = audit_log();
    for (const char* port : {"80", "443", "2222"}) {
        EXPECT_EQ(log.count("egress_allowed", {{"host", "ok.example.com"}, {"port", port}}), 1) << log.text;
    }
    EXPECT_EQ(log.count("session_ended", {{"exitStatus", "0"}}), 1);
}

TEST_P(Egress, RefusedNameReachesNothingAndIsReported) {
    EXPECT_THAT(inside(curl + Strings{"--allow", "ok.example.com", "--fail-on-block"},
                       R"(curl -s https://no.example.com/hello; echo $?
                          curl -s -H 'Host: no.example.com' http://ok.example.com/hello
                          curl -s --connect-to ::ok.example.com: https://no.example.com/hello; true)"),
                AllOf(Exits(123), Out(AllOf(StartsWith("6\nEgress blocked by policy"), Not(HasSubstr("hello")))),
                      Err(HasSubstr("--allow no.example.com"))));
    EXPECT_THAT(dns_log() + http_log(), Not(HasSubstr("no.example.com")));
    EXPECT_GT(audit_log().count("dns_blocked", {{"host", "no.example.com"}}), 0);
    EXPECT_EQ(audit_log().count("egress_blocked", {{"host", "no.example.com"}}), 2);
}

TEST_P(Egress, AddressRuleWorksThroughTheProxyVariables) {
    EXPECT_THAT(inside(curl + Strings{"--allow", "203.0.113.10:8080"},
                       "curl -sS http://203.0.113.10:8080/hello; curl -s http://203.0.113.11/hello"),
                Out(StartsWith("hello\nEgress blocked by policy")));
}

TEST_P(Egress, RequestRulesHoldInsideTls) {
    write("loot", "x");
    EXPECT_THAT(
        inside(curl + Strings{"--allow", "GET ok.example.com/*"},
               "curl -sS https://ok.example.com/hello; curl -sS -T loot https://ok.example.com/upload/loot"),
        AllOf(Out(StartsWith("hello\nEgress blocked by policy")), Err(HasSubstr("PUT ok.example.com/upload/loot"))));
    EXPECT_THAT(http_log(), AllOf(HasSubstr("GET /hello"), Not(HasSubstr("PUT"))));
}

TEST_P(Egress, SecretReachesItsHostAndNeitherTheCommandNorTheEngine) {
    const std::string secret = "made-up-secret-value";
    write(scratch / "server.js", R"(
        const [key, cert] = ['key', 'pem'].map(end => require('fs').readFileSync(`/run/private-network/site.${end}`));
        require('https').createServer({key, cert}, (request, reply) => {
            console.log(request.headers.authorization);
            reply.end('served\n');
        }).listen(443, '203.0.113.20');)");
    auto& server = serve(Side::internet, "203.0.113.20:443", {"node", scratch / "server.js"});
    auto command = start_inside(
        curl + Strings{"--allow", "own.example.com", "--secret", "TOKEN@own.example.com"},
        R"(env; cat /proc/*/environ; curl -sS -H "Authorization: Bearer $TOKEN" https://own.example.com/; read line)",
        {.env = {{"TOKEN", secret}}});
    EXPECT_THAT(command.await_output("served\n"), AllOf(HasSubstr("TOKEN="), Not(HasSubstr(secret))));
    EXPECT_EQ(server.read_line(), "Bearer " + secret);
    EXPECT_THAT(must(cat(client(), " inspect ", containers())), Not(HasSubstr(secret)));
    command.write("\n");
    EXPECT_THAT(command.wait(), Exits(0));
    EXPECT_THAT(audit_log().text, Not(HasSubstr(secret)));
}

TEST_P(Egress, PortsCrossInBothDirections) {
    write("page", "text\n");
    serve(Side::workstation, "127.0.0.1:7001", {"busybox", "httpd", "-f", "-p", "127.0.0.1:7001"});
    auto command = start_inside(busybox + Strings{"--host-port", "7001", "--publish", "7003:7002"},
                                "httpd -p 127.0.0.1:7002; wget -qO- http://localhost:7001/page; echo up; cat");
    EXPECT_EQ(command.await_output("up\n"), "text\nup\n");
    EXPECT_THAT(outside("curl -sS http://127.0.0.1:7003/page"), Prints("text\n"));
    EXPECT_THAT(command.wait(), Exits(0));
}

}  // namespace
}  // namespace devs::test
