// Machines on which the sandbox cannot be made: the command does not run, and `run` and `doctor` say why.
#include <linux/netlink.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "support/workstation.hpp"

namespace devs::test {
namespace {

class Machine : public WorkstationOfEitherUser {
protected:
    Machine() { install_program(program_folder / "syscalls"); }

    static Strings refusing(int error, const Strings& calls) {
        return Strings{"syscalls", "refuse", cat(error)} + calls + Strings{"--"};
    }

    Outcome run_under(const Strings& wrapper) {
        fs::remove(project / "ran");
        return run(wrapper + Strings{product, "run", "--", "touch", "ran"});
    }

    void expect_diagnosis(const Strings& wrapper, const testing::Matcher<const std::string&>& advice) {
        EXPECT_THAT(run_under(wrapper), AllOf(Exits(125), Out(""), Err(advice)));
        EXPECT_FALSE(fs::exists(project / "ran"));
        EXPECT_THAT(run(wrapper + Strings{product, "doctor"}), AllOf(Not(Exits(0)), Out(advice)));
    }
};
FOR_BOTH_USERS(Machine);

TEST_P(Machine, FailureOfAnyStepStopsTheRun) {
    ASSERT_THAT(run_under(refusing(EIO, {"acct"})), Exits(0));
    ASSERT_TRUE(fs::exists(project / "ran"));
    const std::vector<Strings> steps = {
        {cat("clone:0&", CLONE_NEWUSER), cat("unshare:0&", CLONE_NEWUSER)},
        {cat("unshare:0&", CLONE_NEWNET)},
        {cat("socket:0=", AF_NETLINK)},
        {cat("socket:2=", NETLINK_NETFILTER)},
        {"bind"},
        {"listen"},
        {"sendmsg"},
        {"open_tree"},
        {"openat2"},
        {"mount_setattr"},
        {"move_mount"},
        {"pivot_root"},
        {"umount2"},
        {"capset"},
        {cat("prctl:0=", PR_CAPBSET_DROP)},
        {cat("prctl:0=", PR_SET_SECUREBITS)},
        {cat("prctl:0=", PR_SET_NO_NEW_PRIVS)},
        {cat("prctl:0=", PR_SET_DUMPABLE)},
        {"close_range"},
        {"seccomp", cat("prctl:0=", PR_SET_SECCOMP)},
        {"execveat"},
        {"setsid"},
    };
    for (const auto& calls : steps) {
        EXPECT_THAT(run_under(refusing(EIO, calls)), AllOf(Exits(125), Err(HasSubstr("devs-sandbox: ")))) << calls[0];
        EXPECT_FALSE(fs::exists(project / "ran")) << calls[0];
    }
}

TEST_P(Machine, KernelWithoutLandlockStillRuns) {
    EXPECT_THAT(run_under(refusing(ENOSYS, {"landlock_create_ruleset"})), Exits(0));
}

TEST_P(Machine, MissingInitStopsTheRun) {
    must("cp /usr/local/sbin/devs-sandbox* /srv; rm /srv/devs-sandbox-init");
    EXPECT_THAT(run({"/srv/devs-sandbox", "run", "--", "echo", "ran"}),
                AllOf(Exits(125), Out(""), Err(HasSubstr("devs-sandbox-init"))));
}

TEST_P(Machine, UnwritableAuditLogStopsTheRun) {
    for (const auto* log : {"/proc/absent/log", "/dev/full"}) {
        EXPECT_THAT(inside({"--audit-log", log}, "echo ran"),
                    AllOf(Exits(125), Out(""), Err(AnyOf(HasSubstr(log), HasSubstr("--audit-log")))));
    }
}

TEST_P(Machine, NeedsNoOtherProgram) {
    EXPECT_THAT(run(refusing(EIO, {}) + Strings{"env", "PATH=/srv", product, "run", "--", "/bin/echo", "ran"}),
                Prints("ran\n"));
}

TEST_P(Machine, DoctorPassesOnAWorkingMachine) {
    EXPECT_THAT(devs({"doctor"}), Prints(AllOf(HasSubstr("namespace"), HasSubstr("nftables"), HasSubstr("seccomp"))));
}

TEST_P(Machine, DisabledUserNamespacesAreNamed) {
    // The limit belongs to the user namespace, so the machine's stays as it is.
    expect_diagnosis({"unshare", "-Ur", "sh", "-c", "echo 0 >/proc/sys/user/max_user_namespaces; exec \"$@\"", "sh"},
                     HasSubstr("max_user_namespaces"));
}

TEST_P(Machine, DockersFilterIsNamed) {
    expect_diagnosis(refusing(EPERM, {cat("clone:0&", CLONE_NEWUSER), "unshare", "mount"}),
                     AllOf(HasSubstr("Docker"), HasSubstr("--security-opt")));
}

TEST_P(Machine, KernelWithoutNftablesIsNamed) {
    expect_diagnosis(refusing(EPROTONOSUPPORT, {cat("socket:2=", NETLINK_NETFILTER)}), HasSubstr("nf_tables"));
}

// Ubuntu lets the namespace be made and then refuses every capability in it.
TEST_P(Machine, AppArmorsLimitIsNamed) {
    use_empty("/proc/sys/kernel");
    write("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n");
    expect_diagnosis(refusing(EPERM, {"unshare", "sethostname", "mount", "fsopen"}), HasSubstr("AppArmor"));
}

}  // namespace
}  // namespace devs::test
