// Decisions about lookups, connections, requests and resolved addresses.

#include "policy/network_policy.hpp"
#include "proxy/upstream_proxy.hpp"
#include "unit/unit.hpp"

namespace devs {
namespace {

std::string connecting(const Policy& policy, std::string_view target) {
    return outcome(policy.decide(target_at(target)));
}

std::string asking(const Policy& policy, std::string_view method, std::string_view path, bool two_way = false) {
    return outcome(policy.decide(target_at("ok.example"), {method, path, two_way}));
}

// What becomes of an allowed connection once its name resolves to `address`.
std::string resolving(const Policy& policy, std::string_view name, std::string_view address, bool own = false) {
    const auto target = target_at(name);
    const auto blocked =
        policy.guard({address_of(address), target.port}, std::get<Allowed>(policy.decide(target)), own);
    return blocked ? outcome(*blocked) : "allowed";
}

TEST(Decisions, NoRuleMeansNoNetwork) {
    const auto policy = policy_of({});
    EXPECT_EQ(connecting(policy, "example.com"), "not_allowed");
    EXPECT_EQ(connecting(policy, "203.0.113.7"), "not_allowed");
    EXPECT_EQ(outcome(policy.decide_lookup(name_of("example.com"))), "not_allowed");
}

TEST(Decisions, AnAllowWithoutAPortCoversTheWebAlone) {
    const auto policy = policy_of({"web.example", "ssh.example:22", "any.example:*"});
    for (const char* target : {"web.example:80", "web.example:443", "ssh.example:22", "any.example:65535"}) {
        EXPECT_EQ(connecting(policy, target), "allowed") << target;
    }
    for (const char* target : {"web.example:22", "web.example:8443", "ssh.example:443"}) {
        EXPECT_EQ(connecting(policy, target), "not_allowed") << target;
    }
}

TEST(Decisions, ADenyWithoutAPortCoversEveryPortAndTheLookup) {
    const auto policy = policy_of({"*.example:*", "no.example:22"}, {"no.example", "mail.example:25"});
    EXPECT_EQ(connecting(policy, "no.example:22"), "denied");
    EXPECT_EQ(outcome(policy.decide_lookup(name_of("no.example"))), "denied");
    EXPECT_EQ(connecting(policy, "mail.example:25"), "denied");
    EXPECT_EQ(connecting(policy, "mail.example:443"), "allowed");
    EXPECT_EQ(outcome(policy.decide_lookup(name_of("mail.example"))), "allowed");
}

TEST(Decisions, NameTheMostSpecificRule) {
    const auto policy = policy_of({"*.example", "*.b.example", "a.b.example"});
    EXPECT_EQ(std::get<Allowed>(policy.decide(target_at("a.b.example"))).rule, "a.b.example");
    EXPECT_EQ(std::get<Allowed>(policy.decide(target_at("c.b.example"))).rule, "*.b.example");
}

TEST(Decisions, LearningOpensPublicHostsAndKeepsDeniesAndTheGuard) {
    const Policy policy({.deny = rules_of({"no.example"}, Effect::deny), .learning = true});
    EXPECT_EQ(connecting(policy, "new.example:22"), "allowed");
    EXPECT_EQ(connecting(policy, "203.0.113.7"), "allowed");
    EXPECT_EQ(connecting(policy, "no.example"), "denied");
    EXPECT_EQ(connecting(policy, "10.0.0.1"), "not_allowed");
    EXPECT_EQ(resolving(policy, "new.example", "10.0.0.1"), "private_address");
}

TEST(Decisions, LearningLiftsNoMethodLimitOnAHostThatHasASecret) {
    PolicyRules rules{.allow = rules_of({"GET ok.example/*"}), .learning = true};
    EXPECT_EQ(asking(Policy(rules), "PUT", "/a"), "inspected");
    rules.inspect = rules_of({"ok.example"});
    EXPECT_EQ(asking(Policy(rules), "PUT", "/a"), "request_not_allowed");
}

TEST(Decisions, TheDigestTellsAllowFromDeny) {
    EXPECT_EQ(policy_of({"A.example."}).digest(), policy_of({"a.example"}).digest());
    EXPECT_NE(policy_of({"a.example"}).digest(), policy_of({}, {"a.example"}).digest());
}

TEST(AddressGuard, APrivateAddressNeedsTheNameSpelledOut) {
    const auto policy = policy_of({"mirror.example", "db.example:5432", "*.example"});
    EXPECT_EQ(resolving(policy, "mirror.example", "10.0.0.1"), "allowed");
    EXPECT_EQ(resolving(policy, "other.example", "203.0.113.7"), "allowed");
    EXPECT_EQ(resolving(policy, "other.example", "10.0.0.1"), "private_address");
    EXPECT_EQ(resolving(policy, "db.example:443", "10.0.0.1"), "private_address");
}

TEST(AddressGuard, ALocalAddressNeedsAnAddressRuleForThatPort) {
    const auto policy = policy_of({"ok.example:*", "127.0.0.1:8080"});
    EXPECT_EQ(resolving(policy, "ok.example:8080", "127.0.0.1"), "allowed");
    EXPECT_EQ(resolving(policy, "ok.example:443", "127.0.0.1"), "local_address");
    EXPECT_EQ(resolving(policy, "ok.example:443", "64:ff9b::127.0.0.1"), "local_address");
    EXPECT_EQ(resolving(policy, "ok.example:443", "203.0.113.7", true), "local_address");
}

TEST(AddressGuard, ANameIsNoWayAroundARuleForItsAddress) {
    const auto policy = policy_of({"ok.example", "GET 127.0.0.1/*"}, {"203.0.113.0/24", "PUT 198.51.100.1"});
    EXPECT_EQ(resolving(policy, "ok.example", "203.0.113.7"), "denied");
    EXPECT_EQ(resolving(policy, "ok.example", "2002:cb00:7107::"), "denied");
    EXPECT_EQ(resolving(policy, "ok.example", "198.51.100.1"), "denied");
    EXPECT_EQ(resolving(policy, "ok.example", "127.0.0.1"), "local_address");
    EXPECT_EQ(resolving(policy, "127.0.0.1", "127.0.0.1"), "allowed");
}

TEST(RequestRules, AllowTheirMethodsAndPathsAlone) {
    const auto policy = policy_of({"GET,HEAD ok.example/packages/*", "POST ok.example/*/git-upload-pack"});
    EXPECT_EQ(connecting(policy, "ok.example"), "inspected");
    EXPECT_EQ(asking(policy, "HEAD", "/packages/@scope%2fname/-/a.tgz"), "inspected");
    EXPECT_EQ(asking(policy, "POST", "/a/b.git/git-upload-pack"), "inspected");
    EXPECT_EQ(asking(policy, "POST", "/a/b.git/git-receive-pack"), "request_not_allowed");
    EXPECT_EQ(asking(policy, "PUT", "/packages/a"), "request_not_allowed");
    EXPECT_EQ(asking(policy, "get", "/packages/a"), "request_not_allowed");
    EXPECT_EQ(asking(policy, "GET", "/Packages/a"), "request_not_allowed");
    EXPECT_EQ(asking(policy, "GET", "/packages-private/a"), "request_not_allowed");
}

TEST(RequestRules, AnUpgradeNeedsARuleThatListsNoMethods) {
    const auto policy = policy_of({"GET ok.example/*", "ok.example/live"});
    EXPECT_EQ(asking(policy, "GET", "/other", true), "request_not_allowed");
    EXPECT_EQ(asking(policy, "GET", "/live", true), "inspected");
}

TEST(RequestRules, APlainRuleLiftsAMethodLimitButNotADeny) {
    EXPECT_EQ(asking(policy_of({"GET ok.example/*", "ok.example"}), "PUT", "/a"), "allowed");
    const auto policy = policy_of({"ok.example"}, {"PUT ok.example"});
    EXPECT_EQ(asking(policy, "GET", "/a"), "inspected");
    EXPECT_EQ(asking(policy, "put", "/a"), "denied");
}

TEST(RequestRules, DenyCoversWhatServersTakeForTheSamePath) {
    const auto policy = policy_of({"ok.example"}, {"ok.example/admin/*"});
    for (const char* path : {"/admin/", "/ADMIN/x", "//admin//x", "/%61dmin/x", "/%2561dmin/x", "/admin%2Fx",
                             "/admin\\x", "/admin;a=b/x", "/;a/admin/x", "/admin%20;a/x"}) {
        EXPECT_EQ(asking(policy, "GET", path), "denied") << path;
    }
    EXPECT_EQ(asking(policy, "GET", "/administrator/x"), "inspected");
}

TEST(RequestRules, DenyCoversAnEncodedLastSlash) {
    const auto policy = policy_of({"ok.example"}, {"ok.example/admin/*", "POST ok.example"});
    EXPECT_EQ(asking(policy, "GET", "/admin%2f"), "denied");
    for (const char* path : {"/", "/%2f", "/%5c", "/%20"}) EXPECT_EQ(asking(policy, "POST", path), "denied") << path;
}

TEST(ImpliedRules, ASecretAllowsItsHostButLiftsNoMethodLimit) {
    const auto hosts = rules_of({"ok.example"});
    Config config;
    config.secrets = {{"TOKEN", hosts[0]}};
    EXPECT_EQ(asking(*make_policy(config, hosts, false), "PUT", "/a"), "inspected");
    config.allow = rules_of({"GET ok.example/*"});
    EXPECT_EQ(asking(*make_policy(config, hosts, false), "PUT", "/a"), "request_not_allowed");
    config.offline = true;
    EXPECT_EQ(connecting(*make_policy(config, hosts, true), "ok.example"), "not_allowed");
}

TEST(ImpliedRules, AHostPortOpensBothLoopbacksOnThatPort) {
    Config config;
    config.host_ports = {5432, 5432};
    const auto policy = make_policy(config, {}, false);
    EXPECT_EQ(connecting(*policy, "127.0.0.1:5432"), "allowed");
    EXPECT_EQ(connecting(*policy, "[::1]:5432"), "allowed");
    EXPECT_EQ(connecting(*policy, "127.0.0.1:5433"), "not_allowed");
    EXPECT_EQ(loopback_endpoints(*policy).size(), 2U);
}

std::string way_to(const UpstreamProxies& proxies, std::string_view target, bool plain_http = false) {
    const auto* proxy = proxies.for_target(target_at(target), plain_http);
    return proxy == nullptr ? "direct" : proxy->where.text();
}

TEST(UpstreamProxyChoice, FollowsTheUsualVariables) {
    const Variables variables{{"HTTPS_PROXY", "http://tls.example:1"},
                              {"HTTP_PROXY", "http://unused.example:2"},
                              {"http_proxy", "plain.example:3"},
                              {"NO_PROXY", "<local>, .corp.example,10.0.0.0/8"}};
    const UpstreamProxies proxies(std::nullopt, variables);
    EXPECT_EQ(way_to(proxies, "notcorp.example"), "tls.example:1");
    EXPECT_EQ(way_to(proxies, "notcorp.example:80", true), "plain.example:3");
    for (const char* target : {"corp.example", "a.corp.example:22", "10.1.2.3", "127.0.0.1", "localhost"}) {
        EXPECT_EQ(way_to(proxies, target), "direct") << target;
    }
    EXPECT_EQ(way_to(UpstreamProxies("none", variables), "example.com"), "direct");
}

TEST(UpstreamProxyChoice, ThePasswordGoesInAHeaderAndInNoError) {
    const UpstreamProxies proxies("http://me:p%40ss@proxy.example:3128", {});
    EXPECT_EQ(proxies.for_target(target_at("example.com"), false)->authorization,
              "Proxy-Authorization: Basic bWU6cEBzcw==\r\n");
    for (const char* url : {"socks5://me:hunter2@proxy.example", "http://me:12/hunter2@proxy.example"}) {
        EXPECT_THAT(error_of([&] { UpstreamProxies(url, {}); }),
                    AllOf(HasSubstr("expected"), Not(HasSubstr("hunter2"))));
    }
}

}  // namespace
}  // namespace devs
