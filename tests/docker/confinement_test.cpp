// What a command in a container may do: privileges, files, environment and limits.

#include "docker/engines.hpp"

namespace devs::test {
namespace {

class Confinement : public EitherEngine {};
FOR_BOTH_ENGINES(Confinement);

TEST_P(Confinement, HasTheCallersIdentityAndNoPrivilege) {
    const auto outcome = inside(busybox, "id -u; id -g; grep -E '^(Cap|NoNewPrivs)' /proc/self/status");
    EXPECT_THAT(outcome, Prints(AllOf(StartsWith("1000\n1000\n"), HasSubstr("NoNewPrivs:\t1"))));
    for (const char* set : {"Inh", "Prm", "Eff", "Bnd", "Amb"}) {
        EXPECT_THAT(outcome.out, HasSubstr(cat("Cap", set, ":\t0000000000000000")));
    }
}

TEST_P(Confinement, FilesItWritesBelongToTheCaller) {
    EXPECT_THAT(inside(busybox, "pwd; mkdir out; echo made >out/file"), Prints(cat(project, '\n')));
    EXPECT_EQ(read("out/file"), "made\n");
    EXPECT_EQ(must("find ~ ! -user tester -o ! -group tester"), "");
    EXPECT_EQ(names_in(project), Strings{"out"});
}

TEST_P(Confinement, FileRulesHold) {
    must("git init -q; git remote add origin https://me:made-up-password@example.com/r");
    write(".env", "made-up-key\n");
    write(".devs/state", "made-up-state\n");
    write(home / ".aws/credentials", "made-up-credentials\n");
    write(home / "data/set", "numbers\n");
    write(home / "results/old", "");
    const auto script = R"(cat ~/data/set .env .devs/state ~/.aws/credentials .git/config
                           for file in .git/hooks/pre-commit ~/data/new ~/results/new; do echo x >$file; done; true)";

    const auto outcome =
        inside(busybox + Strings{"--hide", ".env", "--read", home / "data", "--write", home / "results"}, script);
    EXPECT_THAT(outcome, Prints(AllOf(StartsWith("numbers\n"), HasSubstr("example.com/r"), Not(HasSubstr("made-up")))));
    EXPECT_FALSE(fs::exists(project / ".git/hooks/pre-commit"));
    EXPECT_FALSE(fs::exists(home / "data/new"));
    EXPECT_EQ(read(home / "results/new"), "x\n");

    EXPECT_THAT(outside(script), Prints(HasSubstr("made-up-key\nmade-up-state\nmade-up-credentials\n")));
    EXPECT_TRUE(fs::exists(project / ".git/hooks/pre-commit"));
}

TEST_P(Confinement, HomeIsPrivateAndKeptUnlessFresh) {
    EXPECT_THAT(inside(busybox, "echo warm >~/.cache-file"), Exits(0));
    EXPECT_FALSE(fs::exists(home / ".cache-file"));
    EXPECT_THAT(inside(busybox, "cat ~/.cache-file"), Prints("warm\n"));
    EXPECT_THAT(inside(busybox + Strings{"--fresh-home"}, "touch ~/.new; ls -A ~"),
                Prints(AllOf(HasSubstr(".new"), Not(HasSubstr(".cache-file")))));
}

TEST_P(Confinement, EnvironmentIsTheImagesAndWhatWasPassed) {
    EXPECT_THAT(inside(busybox + Strings{"--env", "WANTED"}, "env; cat /proc/*/environ; true",
                       {.env = {{"WANTED", "this"}, {"API_TOKEN", "made-up-token"}}}),
                Prints(AllOf(HasSubstr("FROM_IMAGE=yes"), HasSubstr("WANTED=this"), HasSubstr("DEVS_SANDBOX=1"),
                             Not(HasSubstr("made-up-token")), Not(HasSubstr("DOCKER_HOST")))));
}

TEST_P(Confinement, MemoryLimitKillsAndSaysSo) {
    const auto script = "dd if=/dev/zero of=/dev/null bs=100M count=1";
    EXPECT_THAT(inside(busybox + Strings{"--memory", "32M"}, script), AllOf(Exits(137), Err(HasSubstr("memory"))));
    EXPECT_THAT(inside(busybox + Strings{"--memory", "256M"}, script), Exits(0));
}

TEST_P(Confinement, ProcessLimitStopsForks) {
    const auto script = "for i in $(seq 30); do sleep 100 & done";
    EXPECT_THAT(inside(busybox + Strings{"--pids", "20"}, script), AllOf(Fails(), Err(HasSubstr("fork"))));
    EXPECT_THAT(inside(busybox + Strings{"--pids", "60"}, script), Exits(0));
}

TEST_P(Confinement, ProcessorQuotaReachesTheKernel) {
    // The files of cgroup versions 2 and 1.
    EXPECT_THAT(inside(busybox + Strings{"--cpus", "0.5"},
                       "cd /sys/fs/cgroup; echo $(cat cpu.max cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us)"),
                Prints("50000 100000\n"));
}

TEST_P(Confinement, TimeoutIs124) {
    EXPECT_THAT(inside(busybox + Strings{"--timeout", "1s"}, "sleep 1000"), Exits(124));
}

}  // namespace
}  // namespace devs::test
