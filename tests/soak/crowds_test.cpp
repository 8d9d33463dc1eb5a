// Many connections or names at once: the supervisor stays small, and allowed traffic is served.

#include "soak/soak.hpp"

namespace devs::test {
namespace {

class Crowds : public Soak {
protected:
    Crowds() { start_nginx(); }
};

// The parameter is what the client leaves unfinished.
class CrowdsOf : public Crowds, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Unfinished, CrowdsOf, testing::Values("hellos", "headers"),
                         [](const auto& test) { return test.param; });

// Leaves room for fewer than 500 connections, at two descriptors each.
constexpr int few_open_files = 1000;

TEST_F(Crowds, NineThousandIdleConnectionsFitInSixtyMegabytesAndStayUsable) {
    start_client();
    const int tunnelled = short_or_full(500, 4500);
    ASSERT_EQ(ask("hold tunnelled", tunnelled), cat(tunnelled));
    ASSERT_EQ(ask("hold plain", 9000 - tunnelled), cat(9000 - tunnelled));
    EXPECT_GE(descriptors(), 18'000U);
    // The full form outlasts the time limit on a connection's opening.
    std::this_thread::sleep_for(std::chrono::seconds(short_or_full(0, 65)));
    EXPECT_EQ(ask("use_held"), "9000");
    print_figure("9000 idle connections: ", peak_memory() / kilobyte, " kB");
    EXPECT_LE(peak_memory(), 60 * megabyte);
    ask("release");
    EXPECT_TRUE(descriptors_return());
}

// These have a budget of their own, since each holds two TLS sessions.
TEST_F(Crowds, IdleInspectedConnectionsHoldNoBuffers) {
    start_client();
    ASSERT_EQ(ask("visit inspected"), "served");
    const auto before = memory();
    const int count = short_or_full(300, 3000);
    ASSERT_EQ(ask("hold inspected", count), cat(count));
    EXPECT_EQ(ask("use_held"), cat(count));
    const auto each = (peak_memory() - before) / count;
    print_figure(count, " idle inspected connections: ", each, " bytes each");
    EXPECT_LE(each, 80 * kilobyte);
    ask("release");
    EXPECT_TRUE(descriptors_return());
}

TEST_F(Crowds, PastTheCapNewConnectionsAreRefusedAndOldOnesLive) {
    start_client({}, few_open_files);
    const auto opened = ask("hold plain 600");
    EXPECT_THAT(std::stoi(opened), AllOf(testing::Gt(400), testing::Lt(500)));
    for (const auto& route : routes) EXPECT_THAT(ask("visit", route), StartsWith("refused"));
    EXPECT_EQ(ask("use_held"), opened);

    ask("release");
    EXPECT_TRUE(descriptors_return());
    for (const auto& route : routes) EXPECT_EQ(ask("visit", route), "served");
    EXPECT_THAT(end_client(), AllOf(Exits(0), Err(HasSubstr("too many open connections"))));
    EXPECT_GE(audit_log().count("egress_blocked", {{"reason", "too_many"}}), 4U);
}

class StalledReaders : public Crowds {
protected:
    // The best of a few, in microseconds.
    std::uint64_t time_download() {
        std::uint64_t best = UINT64_MAX;
        for (int round = 0; round < short_or_full(2, 7); ++round) {
            best =
                std::min<std::uint64_t>(best, std::stoull(ask("download plain", short_or_full(200, 1000) * megabyte)));
        }
        return best;
    }

    // What waits in the supervisor's sockets. All namespaces share one budget of TCP memory, and once that is
    // used up the kernel slows every connection of the machine.
    std::uint64_t queued_bytes() {
        return std::stoull(outside("ss -Htn dst 203.0.113.20 | awk '{ sum += $2 } END { printf \"%d\", sum }'").out);
    }
};

TEST_F(StalledReaders, CostLittleMemoryAndLetADownloadFinish) {
    start_client();
    const auto alone = time_download();
    const auto before = descriptors();
    for (const auto& route : routes) ASSERT_EQ(ask("stall", route, 100), "100");
    const auto beside = time_download();
    print_figure("beside 300 stalled readers: ", 100 * alone / beside, "% of the speed alone, in ",
                 peak_memory() / kilobyte, " kB and ", queued_bytes() / kilobyte, " kB of the kernel's");
    EXPECT_THAT(queued_bytes(), AllOf(testing::Gt(10 * megabyte), testing::Lt(300 * megabyte)));
    EXPECT_LE(descriptors(), before + 600 + shared_pipe_ends) << "a stalled reader holds more than its two sockets";
    EXPECT_EQ(ask("resume", short_or_full(1, 3) * megabyte), "300");
    print_figure("after each has read on and stalled again: ", peak_memory() / kilobyte, " kB");
    EXPECT_LE(peak_memory(), 200 * megabyte);
    ask("release");
    EXPECT_TRUE(descriptors_return());
}

TEST_F(Crowds, FloodOfRefusedNamesFillsNeitherDiskNorMemoryAndIsCountedInFull) {
    const auto log = scratch / "audit.jsonl";
    start_client({"--audit-log", log});
    const int filling = 60'000;  // Their lines alone are more than the log's bound.
    const int lookups = short_or_full(40'000, 1'000'000);
    const int requests = short_or_full(2000, 30'000);
    ASSERT_EQ(ask("flood_lookups 0", filling), cat(filling));
    const auto when_full = memory();
    EXPECT_EQ(ask("flood_lookups", filling, lookups), cat(lookups));
    EXPECT_EQ(ask("flood_requests", requests), cat(requests));
    EXPECT_TRUE(descriptors_return());
    const auto peak = peak_memory();
    EXPECT_LE(peak, when_full + 10 * megabyte);

    EXPECT_THAT(end_client(), AllOf(Exits(0), Err(HasSubstr("refused")), Err(testing::SizeIs(testing::Lt(20'000)))));
    print_figure(filling + lookups + requests, " refused names: ", when_full / kilobyte, " kB once the log is full, ",
                 peak / kilobyte, " kB at most, and a log of ", fs::file_size(log) / kilobyte, " kB");
    EXPECT_LE(fs::file_size(log), 22 * megabyte);
    write("total.py", R"(
import json, sys
print(sum(line.get("count", 1) for line in map(json.loads, sys.stdin) if line["event"].endswith("_blocked")))
)");
    EXPECT_THAT(outside(cat("python3 total.py <", log)), Prints(cat(filling + lookups + requests, '\n')));
    EXPECT_FALSE(contains(dns_log() + read(scratch / "requests.log"), "xxx")) << "a refused name got out";
}

TEST_P(CrowdsOf, LeaveAllowedTrafficServedAndMemoryFlat) {
    start_client();
    const int count = short_or_full(1500, 8000);
    std::uint64_t first_wave = 0;
    for (int wave = 0; wave < 3; ++wave) {
        ask("release");
        ASSERT_TRUE(descriptors_return());
        ASSERT_EQ(ask("flood_openings", GetParam(), count), cat(count));
        if (wave == 0) first_wave = peak_memory();
    }
    print_figure(count, " unfinished ", GetParam(), ": ", first_wave / kilobyte, " kB, and ", peak_memory() / kilobyte,
                 " kB after three waves");
    EXPECT_LE(first_wave, 20 * megabyte + 25 * kilobyte * count);
    EXPECT_LE(peak_memory(), first_wave + 5 * megabyte);

    // The full form waits for the proxy to give up on them.
    ask(short_or_full(0, 1) ? "await_drops" : "release");
    EXPECT_TRUE(descriptors_return());
    EXPECT_THAT(end_client(), Exits(0));
    EXPECT_LE(audit_log().text.size(), megabyte);
}

TEST_P(CrowdsOf, CannotTakeEveryPlaceFromAllowedTraffic) {
    start_client({}, few_open_files);
    ASSERT_EQ(ask("dawdle", GetParam(), 600), "600");
    for (const auto& route : routes) EXPECT_EQ(ask("visit", route), "served") << route;
}

}  // namespace
}  // namespace devs::test
