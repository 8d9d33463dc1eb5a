#include "sandbox/probes.hpp"

#include <fcntl.h>

#include "base/user.hpp"
#include "sandbox/diagnosis.hpp"
#include "sandbox/firewall.hpp"
#include "sandbox/launcher.hpp"
#include "sandbox/link.hpp"
#include "sandbox/privileges.hpp"
#include "sandbox/root.hpp"
#include "sandbox/syscall_filter.hpp"

namespace devs {
namespace {

// Returns the problem, if any.
std::string try_in_namespaces(Feature feature, const std::function<void()>& step) {
    try {
        auto report = make_pipe();
        auto child = start_in_namespaces([&, user = ::geteuid(), group = ::getegid()] {
            try {
                needing(Feature::user_namespaces, [&] { take_namespaces(user, group); });
                needing(feature, step);
            } catch (const std::exception& error) {
                write_all(report.second.get(), error.what(), "a pipe");
            }
            return 0;
        });
        report.second.reset();
        const auto problem = read_all(report.first.get(), "a pipe");
        const int status = child.wait();
        return status == 0 ? problem : cat("the probe ended with status ", status);
    } catch (const Error& error) {
        return error.what();
    }
}

void try_veth() {
    const auto here = open_file("/proc/self/ns/net", O_RDONLY);
    Links().add_gateway_end(here.get(), false);
}

void try_mounts() {
    using enum Mount::Kind;
    enter_root(build_root({{"/proc", {proc}}, {"/pts", {terminals}}, {"/etc", {read_only, "/etc"}}}).root.get());
}

}  // namespace

std::vector<Finding> probe_kernel() {
    // Where AppArmor limits them, the namespaces are made and only using them fails.
    const auto use_a_capability = [] { check(::sethostname("probe", 5), "use a user namespace"); };
    std::vector<Finding> findings{{"user namespaces", try_in_namespaces(Feature::user_namespaces, use_a_capability)}};
    if (!findings[0].problem.empty()) return findings;

    const auto probe = [&](const char* name, Feature feature, const std::function<void()>& step, bool required = true) {
        findings.push_back({name, try_in_namespaces(feature, step), required});
    };
    probe("veth", Feature::network, try_veth);
    probe("nftables", Feature::nftables, load_firewall);
    probe("mounts", Feature::mounts, try_mounts);
    probe("dropping capabilities", Feature::privileges, drop_privileges);
    probe("seccomp", Feature::seccomp, [] { install_filter(command_filter); });
    const auto try_overlay = [] { build_root({{"/shims", {Mount::Kind::scratch_copy, program_folder()}}}); };
    probe("overlayfs, for the shims of pyenv and its like", Feature::mounts, try_overlay, false);
    const auto try_landlock = [] {
        if (!landlock_guards_sockets()) fail("it needs Linux 7.1; the host's sockets are masked instead");
        drop_privileges();
        restrict_sockets({});
    };
    probe("Landlock for unix sockets", Feature::privileges, try_landlock, false);
    return findings;
}

}  // namespace devs
