// The limits that need no cgroup. tests/vm has the others.

#include "named_sessions.hpp"

namespace devs::test {
namespace {

class Limit : public NamedSessions {
protected:
    Limit() { use_empty("/sys/fs/cgroup"); }

    const std::string crowd = "for i in $(seq 30); do sleep 600 & done";
};

TEST_F(Limit, TimeoutSendsSigtermAndExits124) {
    EXPECT_THAT(inside({"--timeout", "2s"}, "trap 'echo asked; exit 0' TERM; sleep 600 & wait"),
                AllOf(Exits(124), Out("asked\n"), Err(HasSubstr("--timeout"))));
    EXPECT_EQ(audit_log().count("session_ended", {{"exitStatus", "124"}}), 1U);
}

TEST_F(Limit, TimeoutKillsWhatIgnoresSigterm) {
    EXPECT_THAT(inside({"--timeout", "500ms"}, "trap '' TERM; setsid sleep 600 & wait"), Exits(124));
    EXPECT_FALSE(user_has_processes());
}

TEST_F(Limit, CommandWithinItsTimeoutKeepsItsStatus) {
    EXPECT_THAT(inside({"--timeout", "1h"}, "exit 7"), AllOf(Exits(7), Err("")));
}

TEST_F(Limit, TimeoutEndsASession) {
    EXPECT_THAT(devs({"start", "work", "--foreground", "--timeout", "200ms"}), Exits(124));
    EXPECT_TRUE(lists_nothing());
}

TEST_F(Limit, PidsBitesWithoutACgroup) {
    EXPECT_THAT(inside({"--pids", "40"}, crowd), Exits(0));
    EXPECT_THAT(inside({"--pids", "20"}, crowd), AllOf(Fails(), Err(HasSubstr("fork"))));
}

TEST_F(Limit, PidsCannotBeRaisedFromInside) {
    EXPECT_THAT(inside({"--pids", "20"}, "ulimit -p 1000; " + crowd), AllOf(Fails(), Err(HasSubstr("fork"))));
}

TEST_F(Limit, PidsCoversAWholeSessionAndNothingOutsideIt) {
    start_session("work", {"--pids", "40"});
    start_session("other", {"--pids", "40"});
    EXPECT_THAT(exec("work", crowd), Exits(0));
    EXPECT_THAT(exec("other", crowd), Exits(0));
    EXPECT_THAT(exec("work", crowd), AllOf(Fails(), Err(HasSubstr("fork"))));
    EXPECT_THAT(devs({"stop", "work"}), Exits(0));
}

TEST_F(Limit, OneThatCannotBeEnforcedStopsTheRunAndSaysWhatIsNeeded) {
    for (const auto& limit : std::vector<Strings>{{"--memory", "1G"}, {"--cpus", "1"}}) {
        const auto refusal = AllOf(Exits(125), Err(AllOf(HasSubstr(limit[0]), HasSubstr("cgroup v2"))));
        EXPECT_THAT(inside(limit, "touch ran"), refusal);
        EXPECT_THAT(try_start("work", limit), refusal);
    }
    EXPECT_FALSE(fs::exists(project / "ran"));
    EXPECT_TRUE(lists_nothing());
}

// The kernel exempts root from the limit that stands in for a cgroup.
TEST_F(Limit, PidsForRootNeedsACgroup) {
    become(User::root);
    EXPECT_THAT(inside({"--pids", "20"}, "touch ran"),
                AllOf(Exits(125), Err(AllOf(HasSubstr("--pids"), HasSubstr("cgroup")))));
    EXPECT_FALSE(fs::exists(project / "ran"));
}

TEST_F(Limit, BadValueNamesItsOption) {
    for (const char* option : {"--timeout=soon", "--timeout=-1s", "--memory=lots", "--memory=0", "--cpus=0",
                               "--cpus=nan", "--pids=0", "--pids=1.5"}) {
        const auto name = split(option, "=")[0];
        EXPECT_THAT(inside({option}, "true"), AllOf(Exits(125), Err(HasSubstr(name)))) << option;
    }
}

}  // namespace
}  // namespace devs::test
