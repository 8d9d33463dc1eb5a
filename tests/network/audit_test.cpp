// What the audit log and the exit summary say about traffic.

#include "network/network.hpp"

namespace devs::test {
namespace {

using Audit = Network;
using Summary = Network;
using testing::Contains;
using testing::Key;

TEST_F(Audit, SessionIsFramedAndEveryLineIsStamped) {
    EXPECT_THAT(inside(allow(ok), cat(fetch, ok, "/hello; ", fetch_by_proxy, no, "; exit 7")), Exits(7));
    const auto events = audit_log().events;
    ASSERT_GE(events.size(), 5);
    EXPECT_EQ(events.front().at("event"), "session_started");
    EXPECT_THAT(events.front(), Contains(Key("policyDigest")));
    EXPECT_THAT(events.back(), testing::IsSupersetOf(Fields{{"event", "session_ended"},
                                                            {"exitStatus", "7"},
                                                            {"counters.connections", "1"},
                                                            {"counters.refused", "1"}}));
    for (const auto& event : events) {
        EXPECT_EQ(event.at("sessionId"), events.front().at("sessionId"));
        EXPECT_GE(std::stoull(event.at("timestampMs")), std::stoull(events.front().at("timestampMs")));
    }
}

TEST_F(Audit, DigestChangesWithThePolicyAlone) {
    const auto digest = [&](const std::string& rule) {
        EXPECT_THAT(inside(allow(rule), "true"), Exits(0));
        return audit_log().events.at(0).at("policyDigest");
    };
    const auto first = digest(ok);
    EXPECT_EQ(digest(ok), first);
    EXPECT_NE(digest(no), first);
}

TEST_F(Audit, VerdictsCarryHostPortMethodAndRuleOrReason) {
    inside(allow("*.example.com") + Strings{"--deny", no},
           cat(fetch, "https://", ok, "/hello; ", fetch, "-I ", ok, "/hello; ", fetch_by_proxy, "https://", no));
    const auto log = audit_log();
    EXPECT_EQ(
        log.count("egress_allowed", {{"host", ok}, {"port", "443"}, {"method", "TLS"}, {"rule", "*.example.com"}}), 1)
        << log.text;
    EXPECT_EQ(log.count("egress_allowed", {{"host", ok}, {"port", "80"}, {"method", "HEAD"}}), 1) << log.text;
    EXPECT_THAT(log.find("egress_blocked", {{"host", no}, {"port", "443"}, {"method", "CONNECT"}, {"rule", no}}),
                testing::ElementsAre(Contains(Key("reason"))));
}

TEST_F(Audit, BytesAreCountedEachWay) {
    start_origin();
    EXPECT_THAT(
        inside(allow(own + ":7001"), cat("talk.py ", own, ":7001 --half-close"), {.input = std::string(5000, 'x')}),
        Exits(0));
    const auto log = audit_log();
    EXPECT_EQ(log.count("egress_closed", {{"host", own}, {"bytesSent", "5000"}, {"bytesReceived", "5008"}}), 1)
        << log.text;
    EXPECT_EQ(log.count("session_ended", {{"counters.bytesSent", "5000"}, {"counters.bytesReceived", "5008"}}), 1);
}

TEST_F(Audit, HoldsNoQueryHeaderOrArgument) {
    const auto outcome = inside(allow(ok, "GET second.example.com/hello"),
                                cat("for host in ", ok, " second.example.com ", no, "; do ", status_from,
                                    "-x $DEVS_SANDBOX_PROXY -H 'Authorization: private' $host/echo?private; done"));
    EXPECT_EQ(outcome.out, "200 403 403 ");
    EXPECT_THAT(outcome.err, Not(HasSubstr("private")));
    EXPECT_THAT(audit_log().text, AllOf(HasSubstr("/echo"), Not(HasSubstr("private"))));
}

TEST_F(Audit, RepeatsAreFoldedAndTotalsStayRight) {
    const auto outcome = inside(allow(ok), cat("curl -s -x $DEVS_SANDBOX_PROXY '", no, "/[1-500]' >/dev/null"));
    EXPECT_THAT(outcome, Err(HasSubstr("500 times")));
    EXPECT_EQ(audit_log().count("egress_blocked", {{"host", no}}), 500);
    EXPECT_LT(audit_log().events.size(), 250);
}

TEST_F(Audit, ChosenFileIsAppendedTo) {
    for (int run = 0; run < 2; ++run) EXPECT_THAT(inside({"--audit-log", "audit.jsonl"}, "true"), Exits(0));
    EXPECT_EQ(AuditLog::read(project / "audit.jsonl").count("session_ended"), 2);
}

TEST_F(Audit, DefaultLogIsNotVisibleInside) {
    const std::string search = "find ~/.local/state -name '*.jsonl' 2>/dev/null";
    EXPECT_THAT(inside({}, search), Out(""));
    EXPECT_THAT(outside(search), Out(HasSubstr(".jsonl")));
}

TEST_F(Audit, LogThatCannotBeOpenedStopsTheRun) {
    EXPECT_THAT(inside({"--audit-log", "/etc/audit.jsonl"}, "touch ran"),
                AllOf(Exits(125), Err(HasSubstr("/etc/audit.jsonl"))));
    EXPECT_FALSE(fs::exists(project / "ran"));
}

TEST_F(Audit, NamesChosenByTheCommandStayText) {
    const auto outcome = inside(allow(ok), R"(dig '\027[2J\010\"\255.example.com' >/dev/null)");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("refused 1 host"), Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
    EXPECT_EQ(audit_log().count("dns_blocked"), 1);
}

TEST_F(Summary, NamesEachRefusedHostWithTheOptionThatAllowsIt) {
    const auto script = cat("curl -s ", no, "; curl -s -x $DEVS_SANDBOX_PROXY example.org:8080 >/dev/null; true");
    EXPECT_THAT(inside(allow(ok), script),
                AllOf(Prints(""), Err(AllOf(StartsWith("devs-sandbox: refused 2 hosts"), HasSubstr("--allow " + no),
                                            HasSubstr("--allow example.org:8080")))));
    EXPECT_THAT(inside(allow(no, "example.org:8080"), script), Err(""));
}

TEST_F(Summary, QuietKeepsItToTheLog) {
    EXPECT_THAT(inside(allow(ok) + Strings{"--quiet"}, "curl -s " + no), AllOf(Fails(), Err("")));
    EXPECT_GE(audit_log().count("dns_blocked", {{"host", no}}), 1);
}

TEST_F(Summary, FailOnBlockTurnsOnlyASuccessInto123) {
    const auto options = allow(ok) + Strings{"--fail-on-block"};
    EXPECT_THAT(inside(options, cat("curl -s ", no, "; true")), Exits(123));
    EXPECT_THAT(inside(options, cat("curl -s ", no, "; exit 7")), Exits(7));
    EXPECT_THAT(inside(options, fetch + ok + "/hello"), Exits(0));
}

}  // namespace
}  // namespace devs::test
