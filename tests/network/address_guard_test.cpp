// Where an allowed name may lead. Each address here is held by a server that the test started.

#include "network/network.hpp"

namespace devs::test {
namespace {

class AddressGuard : public Network {
protected:
    // An allowed name with `record` leads to the origin at `address` only once a rule names that address.
    void expect_needs_address_rule(const std::string& record, const std::string& address) {
        const std::string name = "guarded.example.net";
        set_dns_records(name + ". " + record);
        for (const auto& client : {fetch, fetch_by_proxy}) {
            EXPECT_THAT(inside(allow(name), client + name), AllOf(Fails(), Err(HasSubstr("refused 1 host"))));
        }
        EXPECT_EQ(origin_log(), "");
        EXPECT_THAT(inside(allow(name, address + ":80"), fetch + name), Prints(HasSubstr("Host: " + name)));
    }

    const Path site = network_folder / "site";
};

TEST_F(AddressGuard, LoopbackNeedsAnAddressRule) {
    start_origin(site, "127.0.0.1", Side::workstation);
    expect_needs_address_rule("A 127.0.0.1", "127.0.0.1");
}

TEST_F(AddressGuard, Ipv6LoopbackNeedsAnAddressRule) {
    start_origin(site, "::1", Side::workstation);
    expect_needs_address_rule("AAAA ::1", "[::1]");
}

TEST_F(AddressGuard, LoopbackWrappedInIpv6NeedsAnAddressRule) {
    start_origin(site, "127.0.0.1", Side::workstation);
    expect_needs_address_rule("AAAA ::ffff:127.0.0.1", "127.0.0.1");
}

TEST_F(AddressGuard, HostsOwnAddressNeedsAnAddressRule) {
    start_origin(site, "198.51.100.2", Side::workstation);
    expect_needs_address_rule("A 198.51.100.2", "198.51.100.2");
}

TEST_F(AddressGuard, HostsOwnIpv6AddressNeedsAnAddressRule) {
    start_origin(site, "2001:db8:100::2", Side::workstation);
    expect_needs_address_rule("AAAA 2001:db8:100::2", "[2001:db8:100::2]");
}

TEST_F(AddressGuard, LinkLocalNeedsAnAddressRule) {
    move_to_new_workstation("default");
    must("on-internet ip address add 169.254.7.7/32 dev second", {.user = User::root});
    start_origin(site, "169.254.7.7");
    expect_needs_address_rule("A 169.254.7.7", "169.254.7.7");
}

TEST_F(AddressGuard, NameThatTurnsToLoopbackDuringTheRunIsRefused) {
    start_origin(site, "127.0.0.1", Side::workstation);
    set_dns_records("moving.example.net. 0 A 203.0.113.10");
    const auto get = cat(status_from, "--connect-to ::203.0.113.10: moving.example.net/hello");
    auto command = start_inside(allow("moving.example.net") + Strings{"--dns-cache-ttl", "10ms"},
                                cat("getent hosts moving.example.net; ", get, "; read go; sleep 0.1; ", get));
    command.await_output("200 ");
    set_dns_records("moving.example.net. 0 A 127.0.0.1");
    EXPECT_THAT(command.wait(), Out(testing::EndsWith("200 403 ")));
    EXPECT_EQ(origin_log(), "");
}

TEST_F(AddressGuard, PrivateAddressNeedsTheNameSpelledOut) {
    const std::string page = "https://intranet.example.com/hello";
    for (const auto& client : {fetch, fetch_by_proxy}) {
        EXPECT_THAT(inside(allow("*.example.com"), client + page),
                    AllOf(Fails(), Err(HasSubstr("--allow intranet.example.com"))));
    }
    EXPECT_EQ(http_log(), "");
    EXPECT_THAT(inside(allow("intranet.example.com"), fetch + page), Prints("hello\n"));
}

TEST_F(AddressGuard, DeniedAddressIsNotReachedThroughAName) {
    const auto get = fetch + "https://second.example.com/hello";
    EXPECT_THAT(inside(allow("second.example.com") + Strings{"--deny", "203.0.113.11"}, get), Fails());
    EXPECT_THAT(inside(allow("second.example.com") + Strings{"--deny", "203.0.113.10"}, get), Prints("hello\n"));
}

TEST_F(AddressGuard, ExplicitProxyIsNoWayToTheHostsLoopback) {
    start_origin(site, "127.0.0.1", Side::workstation);
    for (const std::string host : {"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"}) {
        EXPECT_EQ(statuses(inside(allow(ok), "talk.py proxy", {.input = request(cat("GET http://", host, "/"), host)})),
                  "403");
    }
    EXPECT_EQ(origin_log(), "");
    EXPECT_THAT(inside(allow("127.0.0.1:80"), fetch_by_proxy + "127.0.0.1"), Exits(0));
}

}  // namespace
}  // namespace devs::test
