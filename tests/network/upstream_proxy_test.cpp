// A company network: the only way out is Squid, which wants a password, and there is no DNS.

#include "network/network.hpp"

namespace devs::test {
namespace {

const std::string proxy_url = "http://staff:made%40up-password@203.0.113.20:3128";

class UpstreamProxy : public Network {
protected:
    UpstreamProxy() {
        use_empty("/dev/shm");
        must("echo staff:$(openssl passwd -apr1 made@up-password) >/srv/passwords");
        const auto settings = write(scratch / "squid.conf", R"(
http_port 203.0.113.20:3128
auth_param basic program /usr/lib/squid/basic_ncsa_auth /srv/passwords
acl staff proxy_auth REQUIRED
http_access allow staff
dns_nameservers 203.0.113.53
visible_hostname proxy.example.com
cache deny all
access_log stdio:/srv/squid.log
cache_log /srv/squid.err
pid_filename none
netdb_filename none
pinger_enable off
mime_table /dev/null
max_filedescriptors 1024
)");
        serve(Side::internet, own_address + ":3128", {"squid", "-N", "-f", settings}, {.user = User::ordinary});
        move_to_new_workstation(own_address);
        env["HTTPS_PROXY"] = env["HTTP_PROXY"] = proxy_url;
    }

    // Squid logs a request once it is over.
    [[nodiscard]] bool proxy_saw(const std::string& text) {
        return eventually([&] { return contains(proxy_log(), text); });
    }
    std::string proxy_log() { return read(scratch / "squid.log"); }
};

TEST_F(UpstreamProxy, AllowedHostWorksAndABlockedOneNeverReachesTheProxy) {
    ASSERT_THAT(outside(cat(fetch, "--noproxy '*' 203.0.113.10/hello")), Fails());
    for (const auto& client : {fetch, fetch_by_proxy}) {
        EXPECT_THAT(inside(allow(ok), cat(client, "https://", no, " http://", no, " 203.0.113.10")), Fails());
        EXPECT_THAT(inside(allow(ok), cat(client, "https://", ok, "/hello http://", ok, "/hello")),
                    AllOf(Prints("hello\nhello\n"), Err("")));
    }
    EXPECT_TRUE(proxy_saw(cat("CONNECT ", ok, ":443 staff")));
    EXPECT_THAT(proxy_log(), AllOf(Not(HasSubstr(no)), Not(HasSubstr("//203.0.113.10"))));
    EXPECT_THAT(dns_log(), Not(HasSubstr(no)));
}

TEST_F(UpstreamProxy, PasswordIsSeenNeitherInsideNorByTheServer) {
    start_origin();
    const auto search = cat("env; cat /proc/*/environ /proc/*/cmdline 2>/dev/null; ", fetch, own);
    const auto no_password = Not(AnyOf(HasSubstr("up-password"), HasSubstr("Proxy-Authorization")));
    const auto seen = AllOf(Prints(AllOf(HasSubstr("Host: " + own), no_password)), Err(no_password));
    EXPECT_THAT(inside(allow(own), search), seen);
    env.erase("HTTP_PROXY");
    env.erase("HTTPS_PROXY");
    EXPECT_THAT(inside(allow(own) + Strings{"--upstream-proxy", proxy_url}, search), seen);
    EXPECT_THAT(audit_log().text, no_password);
    EXPECT_THAT(devs({"policy", "show", "--upstream-proxy", proxy_url}), Prints(no_password));
    EXPECT_TRUE(proxy_saw(own));
}

TEST_F(UpstreamProxy, WrongPasswordIsABadGatewayThatSaysSo) {
    const auto options = allow(ok) + Strings{"--upstream-proxy", "http://staff:wrong-word@203.0.113.20:3128"};
    EXPECT_THAT(inside(options, cat(status_from, ok, "/hello; ", fetch, "https://", ok, "/hello")),
                AllOf(Fails(), Out("502 "), Err(AllOf(HasSubstr("407"), Not(HasSubstr("wrong-word"))))));
}

TEST_F(UpstreamProxy, OtherProtocolsAndInspectedHostsGoThroughItToo) {
    start_origin();
    EXPECT_THAT(inside(allow(own + ":7001"), cat("socat -T60 -u TCP:", own, ":7001,readbytes=8 -")),
                Prints("welcome\n"));
    EXPECT_TRUE(proxy_saw(cat("CONNECT ", own, ":7001")));
    EXPECT_THAT(inside(allow("GET " + ok + "/hello"),
                       cat("for page in hello small; do ", status_from, "https://", ok, "/$page; done")),
                Out("200 403 "));
}

TEST_F(UpstreamProxy, NoProxyNamesAreDialledDirectly) {
    must("ip route add default via 192.0.2.1", {.user = User::root});
    env["NO_PROXY"] = "localhost, .example.org,intranet.example.com";
    const auto rules = allow(ok, "a.example.org", "intranet.example.com");
    const auto script =
        cat(fetch, "https://a.example.org/hello https://intranet.example.com/hello https://", ok, "/hello");
    EXPECT_THAT(inside(rules + Strings{"--upstream-proxy", "none"}, script), Prints("hello\nhello\nhello\n"));
    EXPECT_THAT(inside(rules, script), Prints("hello\nhello\nhello\n"));
    EXPECT_TRUE(proxy_saw(ok));
    EXPECT_EQ(occurrences(proxy_log(), "CONNECT"), 1) << proxy_log();
}

}  // namespace
}  // namespace devs::test
