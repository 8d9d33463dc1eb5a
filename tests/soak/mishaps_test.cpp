// Servers, the run itself and the disk fail: nothing is corrupted, left behind or passed unrecorded.

#include <csignal>
#include <random>

#include "soak/soak.hpp"

namespace devs::test {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

// --gtest_random_seed=N gives other transfers and other moments.
unsigned seed() {
    return GTEST_FLAG_GET(random_seed);
}

class MixedTraffic : public Soak {
protected:
    Process& start_server() { return serve(Side::internet, own_address + ":80", {"mixed.py"}); }

    // A second Unbound, so that the other tests keep theirs.
    Process& start_resolver() {
        must(cat("sed '/^remote-control/,+2d; s/unbound.pid//; s/203.0.113.53/", own_address,
                 "/' unbound.conf >second.conf"),
             {.cwd = network_folder, .user = User::root});
        return serve(Side::internet, own_address + ":53", {"unbound", "-d", "-c", "/var/lib/unbound/second.conf"});
    }

    // Keeps traffic flowing before, during and after `mishap`. Returns how many transfers failed visibly.
    std::uint64_t endure(const std::function<void()>& mishap) {
        ask("start_mix", cat(seed(), '-', ++rounds));
        ask("await_mix");
        mishap();
        ask("await_mix");
        auto tally = parse_json(ask("stop_mix"));
        EXPECT_EQ(tally.extract("corruptions").mapped(), "") << "in round " << rounds;
        for (const auto& [key, number] : tally) totals[key] += std::stoull(number);
        return std::stoull(tally.at("failed"));
    }

    int rounds = 0;
    std::map<std::string, std::uint64_t> totals;
};

TEST_F(MixedTraffic, HasNoWrongByteNoSilentEndAndNoLeakWhileServersFail) {
    auto* server = &start_server();
    auto* resolver = &start_resolver();
    start_client({"--dns", own_address, "--dns-cache-ttl", "500ms", "--dns-timeout", "2s"});
    const auto began = Clock::now();
    const auto stall = [](Process* process) {
        process->signal(SIGSTOP);
        std::this_thread::sleep_for(seconds(3));
        process->signal(SIGCONT);
    };
    const auto kill = [](Process* process) {
        process->signal(SIGKILL);
        process->wait();
        std::this_thread::sleep_for(seconds(1));
    };

    EXPECT_EQ(endure([] {}), 0U) << "transfers failed with both servers well";
    std::vector<std::uint64_t> at_rest{memory()};
    while (at_rest.size() == 1 || (!HasFailure() && Clock::now() - began < seconds(short_or_full(0, 600)))) {
        EXPECT_EQ(endure([&] { stall(server); }), 0U) << "a slow server is no failure";
        endure([&] {
            kill(server);
            server = &start_server();
        });
        endure([&] { stall(resolver); });
        endure([&] {
            kill(resolver);
            resolver = &start_resolver();
        });
        EXPECT_TRUE(descriptors_return());
        at_rest.push_back(memory());
    }

    const auto elapsed = std::chrono::duration_cast<seconds>(Clock::now() - began).count();
    print_figure(elapsed, " s, ", rounds, " rounds: ", totals["complete"], " transfers of ", totals["bytes"] / megabyte,
                 " MB in all; ", totals["reset"], " reset on purpose, ", totals["failed"], " failed in an outage; ",
                 processor_ms(), " ms of the supervisor's processor time");
    std::string sizes;
    for (const auto size : at_rest) sizes += cat(' ', size / kilobyte);
    print_figure("kB at rest:", sizes, "; descriptors: ", descriptors());
    EXPECT_LE(at_rest.back(), at_rest.front() + 8 * megabyte);

    EXPECT_THAT(end_client(), Exits(0));
    const auto log = audit_log();
    EXPECT_GT(log.count("egress_failed"), 0U) << "the server's outage went unnoticed";
    EXPECT_GT(log.count("dns_timeout"), 0U) << "the resolver's outage went unnoticed";
    EXPECT_EQ(log.count("egress_blocked"), 0U);
}

class KilledRuns : public Soak {
protected:
    Process start_run(bool fresh_home) {
        const auto options = route_rules() + Strings{"--publish", "8000"};
        return start_inside(fresh_home ? options + Strings{"--fresh-home"} : options,
                            cat("setsid sleep 600 & touch /tmp/litter /dev/shm/litter ", fresh_home ? "~/litter" : "",
                                "; ", fetch, "plain.", own, "/hello"));
    }

    // The user's threads that have not ended. The private network has process ids of its own.
    std::string processes() {
        return run({"pgrep", "--lightweight", "--list-full", "--runstates", "R,S,D,T", "--uid", "tester"},
                   {.user = User::root})
            .out;
    }

    std::string survey() {
        return must(cat("cat /proc/self/mountinfo; ip -o link; ss -Hltu; nft list ruleset; ipcs; ",
                        "find /tmp /var/tmp /dev/shm /run/user ", home, " ! -path '*/logs/*.jsonl' | sort"),
                    {.user = User::root});
    }
};

TEST_F(KilledRuns, LeaveNothingBehind) {
    for (const char* folder : {"/tmp", "/var/tmp", "/dev/shm"}) use_empty(folder);
    start_nginx();
    // Whole runs make what is meant to stay, and show how long one takes here.
    auto whole = Clock::duration::max();
    for (const bool fresh_home : {false, true, false}) {
        const auto began = Clock::now();
        ASSERT_THAT(start_run(fresh_home).wait(), Prints("hello\n"));
        whole = std::min(whole, Clock::now() - began);
    }
    {
        auto live = start_inside({}, "echo up; cat");
        live.await_output("up");
        ASSERT_THAT(processes(), HasSubstr("echo up"));
        live.wait();
    }
    const auto before = survey();

    std::mt19937 dice(seed());
    std::map<std::string, int> stages;
    const int runs = short_or_full(100, 1000);
    for (int number = 0; number < runs; ++number) {
        const int signal = std::array{SIGKILL, SIGKILL, SIGKILL, SIGTERM, SIGINT, SIGHUP}[dice() % 6];
        const double share = std::uniform_real_distribution(0.0, 1.2)(dice);
        SCOPED_TRACE(cat("run ", number, ", signal ", signal));
        auto victim = start_run(dice() % 2 == 0);
        std::this_thread::sleep_for(whole * share * share);  // Squared, to favour the set-up.
        victim.signal(signal);
        const auto outcome = victim.wait();
        ASSERT_THAT(outcome, AnyOf(Exits(128 + signal), Prints("hello\n")));
        ++stages[outcome.status == 0 ? "too late" : outcome.out.empty() ? "before the reply" : "after the reply"];
        // While `victim` lives, since its destructor would kill what is left.
        ASSERT_TRUE(eventually([&] { return processes().empty(); })) << processes();
    }
    for (const auto& [stage, count] : stages) print_figure(count, " of ", runs, " signals came ", stage);
    EXPECT_GT(stages["before the reply"], 0);
    EXPECT_EQ(survey(), before);

    EXPECT_THAT(start_run(false).wait(), Prints("hello\n"));
    const auto logs = home / ".local/state/devs-sandbox/logs";
    EXPECT_LE(names_in(logs).size(), 260U);
    for (const auto& name : names_in(logs)) EXPECT_NO_THROW(AuditLog::read(logs / name)) << name;
}

class FullDisk : public Soak {
protected:
    FullDisk() { must(cat("mount --mkdir -t tmpfs -o size=256k,mode=777 test ", disk), {.user = User::root}); }

    void fill() { EXPECT_THAT(outside(cat("cat /dev/zero >", disk / "ballast")), Err(HasSubstr("No space left"))); }

    const Path disk = scratch / "disk";
    const Path log = disk / "audit.jsonl";
};

TEST_F(FullDisk, RefusesNewConnectionsAndSaysWhyUntilThereIsRoom) {
    start_nginx();
    start_client({"--audit-log", log});
    ASSERT_EQ(ask("hold tunnelled 1"), "1");
    fill();
    ASSERT_EQ(ask("ask_refused_names 0 200"), "200");  // Uses up the log's last page.

    EXPECT_THAT(ask("visit plain"), HasSubstr("403"));
    for (int round = 0; round < short_or_full(10, 500); ++round) {
        for (const auto& route : routes) ASSERT_THAT(ask("visit", route), StartsWith("refused")) << route;
    }
    EXPECT_EQ(ask("use_held"), "1");
    EXPECT_THAT(read(scratch / "requests.log"), Not(AnyOf(HasSubstr("plain"), HasSubstr("inspected"))));

    fs::remove(disk / "ballast");
    for (const auto& route : routes) EXPECT_EQ(ask("visit", route), "served") << route;
    EXPECT_THAT(end_client(), AllOf(Exits(0), Err(AllOf(HasSubstr("audit log"), HasSubstr("No space left")))));

    // The line that met the end of the disk is torn.
    EXPECT_THAT(devs({"report", log}), Prints(HasSubstr("plain." + own)));
    must(cat("grep '}$' ", log, " >whole.jsonl"));
    const auto whole = AuditLog::read(project / "whole.jsonl");
    EXPECT_EQ(whole.count("egress_allowed"), 1 + routes.size());
    EXPECT_EQ(whole.count("egress_blocked", {{"reason", "unrecorded"}}), 1 + short_or_full(10, 500) * routes.size());
    EXPECT_EQ(whole.count("dns_blocked"), 200U);
}

TEST_F(FullDisk, StopsARunBeforeItsCommand) {
    fill();
    EXPECT_THAT(inside({"--audit-log", log}, "echo ran"),
                AllOf(Exits(125), Out(""), Err(AllOf(HasSubstr("audit log"), HasSubstr("No space left")))));
    fs::remove(disk / "ballast");
    EXPECT_THAT(inside({"--audit-log", log}, "echo ran"), Prints("ran\n"));
}

}  // namespace
}  // namespace devs::test
