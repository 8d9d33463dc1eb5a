// The audit log's folding and bound, and the summary at exit.

#include <fcntl.h>

#include "audit/recorder.hpp"
#include "support/json.hpp"
#include "unit/unit.hpp"

namespace devs {
namespace {

Event closed(std::string_view host, std::uint64_t sent = 0) {
    return Event("egress_closed").with("host", host).with_bytes(sent, 2 * sent);
}

class Audit : public testing::Test {
protected:
    Fd open() { return open_file(scratch / "log", O_WRONLY | O_CREAT | O_APPEND); }
    test::AuditLog written() { return test::AuditLog::read(scratch / "log"); }

    std::uint64_t total_of(const std::string& field) {
        std::uint64_t total = 0;
        for (const auto& event : written().find("egress_closed")) total += std::stoull(event.at(field));
        return total;
    }

    ScratchFolder scratch;
};

TEST_F(Audit, TheFirstOfAKindIsWrittenAtOnceAndItsRepeatsAreFolded) {
    AuditLog log(open(), "id");
    for (int time = 0; time < 100; ++time) EXPECT_TRUE(log.record(closed("a.example", 3)));
    log.record(closed("b.example", 1));
    ASSERT_EQ(written().events.size(), 2U);
    EXPECT_EQ(written().events[0].at("sessionId"), "id");
    EXPECT_GT(std::stoull(written().events[0].at("timestampMs")), 1'600'000'000'000U);

    log.flush();
    log.flush();
    EXPECT_EQ(written().events.size(), 3U);
    EXPECT_EQ(written().count("egress_closed", {{"host", "a.example"}}), 100U);
    EXPECT_EQ(total_of("bytesSent"), 301U);
    EXPECT_EQ(total_of("bytesReceived"), 602U);
}

TEST_F(Audit, AFlushIsAskedForOnceAndOnlyAfterAnEvent) {
    AuditLog log(open(), "id");
    int requests = 0;
    log.on_flush_due([&] { ++requests; });
    log.record(closed("a.example"));
    log.record(closed("b.example"));
    log.flush();
    EXPECT_EQ(requests, 1);
    log.record(closed("a.example"));
    EXPECT_EQ(requests, 2);
}

TEST_F(Audit, AFloodStopsGrowingTheFileAndTheTotalsStayRight) {
    AuditLog log(open(), "id", 1000);
    std::uint64_t halfway = 0;
    for (int host = 0; host < 10'000; ++host) {
        log.record(closed(cat(host, ".example"), 1));
        if (host % 100 == 0) log.flush();
        if (host == 5000) halfway = log.size();
    }
    EXPECT_EQ(log.size(), halfway);
    log.record(Event("egress_allowed").with("host", "late.example"));
    log.close(Event("session_ended"));

    const auto events = written();
    EXPECT_EQ(events.count("egress_closed"), 10'000U);
    EXPECT_GT(events.count("egress_closed", {{"host", "(other)"}}), 5000U);
    EXPECT_EQ(total_of("bytesSent"), 10'000U);
    EXPECT_EQ(events.count("egress_allowed", {{"host", "late.example"}}), 1U);
    EXPECT_EQ(events.events.back().at("event"), "session_ended");
}

TEST_F(Audit, AFullDiskIsReportedUntilThereIsRoomAgain) {
    auto file = open_file("/dev/full", O_WRONLY);
    const int number = file.get();
    AuditLog log(std::move(file), "id");
    EXPECT_FALSE(log.record(closed("a.example")));
    EXPECT_FALSE(log.record(closed("a.example")));
    EXPECT_EQ(log.failure(), std::strerror(ENOSPC));

    ASSERT_EQ(::dup2(open().get(), number), number);
    EXPECT_TRUE(log.record(closed("a.example")));
    EXPECT_EQ(log.failure(), "");
    EXPECT_EQ(written().count("egress_closed"), 3U);
}

TEST_F(Audit, ANameChosenByTheCommandStaysTextAndIsBounded) {
    AuditLog log(open(), "id");
    Recorder recorder(log, false);
    const std::string name = "a\",\"event\":\"x\n\x1b[2J\\";
    recorder.lookup_blocked(name + '\xff', {Refusal::bad_name}, false);
    recorder.lookup_blocked(std::string(100'000, 'a'), {Refusal::bad_name}, false);
    EXPECT_EQ(written().count("dns_blocked", {{"host", name + "\xef\xbf\xbd"}, {"code", "DNS_BLOCKED"}}), 1U);
    EXPECT_LT(written().text.size(), 1000U);
    EXPECT_THAT(recorder.summary().at(0), AllOf(HasSubstr("x\\x0a\\x1b[2J"), Not(HasSubstr("\x1b"))));
}

TEST_F(Audit, TheSummaryIsEmptyUntilARefusalAndThenNamesTheOption) {
    AuditLog log(open(), "id");
    Recorder recorder(log, false);
    EXPECT_TRUE(recorder.allowed(Attempt(target_at("ok.example"), "TLS"), {"ok.example"}));
    recorder.lookup_blocked("7.113.0.203.in-addr.arpa", {Refusal::not_allowed}, true);
    EXPECT_TRUE(recorder.summary().empty());

    recorder.blocked(Attempt(target_at("no.example"), "TLS"), {Refusal::not_allowed});
    recorder.blocked(Attempt(target_at("[2001:db8::7]:22"), "TCP"), {Refusal::not_allowed});
    recorder.blocked(Attempt(target_at("ok.example"), "PUT", "/it's"), {Refusal::request_not_allowed, "PUT"});
    recorder.blocked(Attempt(target_at("ok.example"), "POST", "/*"), {Refusal::request_not_allowed, "POST"});
    EXPECT_THAT(recorder.summary().at(0),
                AllOf(HasSubstr("refused 3 hosts"), HasSubstr("--allow no.example"),
                      Not(HasSubstr("--allow no.example:")), HasSubstr("--allow '[2001:db8::7]:22'"),
                      HasSubstr("--allow 'PUT ok.example/it'\\''s'"), Not(HasSubstr("--allow 'POST"))));
}

TEST_F(Audit, TheCommandsPathCannotTurnASuggestedRuleIntoARange) {
    AuditLog log(open(), "id");
    Recorder recorder(log, false);
    recorder.blocked(Attempt(target_at("203.0.113.7"), "PUT", "/0"), {Refusal::request_not_allowed, "PUT"});
    EXPECT_THAT(recorder.summary().at(0), AllOf(HasSubstr("203.0.113.7"), Not(HasSubstr("'PUT 203.0.113.7/0'"))));
}

TEST_F(Audit, TheSummaryOfAFloodIsShortAndItsCountIsRight) {
    AuditLog log(open(), "id");
    Recorder recorder(log, false);
    for (int host = 0; host < 3000; ++host) {
        recorder.lookup_blocked(cat(host, ".example"), {Refusal::not_allowed}, false);
    }
    EXPECT_EQ(recorder.counters().refused, 3000U);
    EXPECT_THAT(recorder.summary().at(0), AllOf(HasSubstr("refused over"), HasSubstr("devs-sandbox report")));
    EXPECT_LT(lines(recorder.summary().at(0)).size(), 30U);
}

}  // namespace
}  // namespace devs
