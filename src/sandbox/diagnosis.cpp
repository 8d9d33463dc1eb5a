#include "sandbox/diagnosis.hpp"

#include "base/user.hpp"

namespace devs {
namespace {

bool setting_is(const Path& name, std::string_view value) {
    return trim(read_if_present("/proc/sys" / name).value_or("")) == value;
}

bool is_under_seccomp() {
    return contains(read_if_present("/proc/self/status").value_or(""), "Seccomp:\t2");
}

constexpr std::string_view container_fix =
    "In Docker, start the container with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined";

std::string apparmor_fix() {
    return cat(
        "AppArmor limits unprivileged user namespaces here, as on Ubuntu 24.04. To allow them for this program ",
        "alone, save this line as /etc/apparmor.d/devs-sandbox and run `sudo apparmor_parser -r` on that file:\n",
        "abi <abi/4.0>, profile devs-sandbox ", in_quotes(main_program().native()), " flags=(unconfined) { userns, }");
}

std::string cause_of(Feature feature, const Error& error) {
    const bool refused = error.code() == EPERM || error.code() == EACCES;
    if (refused && setting_is("kernel/apparmor_restrict_unprivileged_userns", "1")) return apparmor_fix();
    if (feature == Feature::user_namespaces) {
        if (setting_is("kernel/unprivileged_userns_clone", "0")) {
            return "User namespaces are disabled. Fix: sudo sysctl kernel.unprivileged_userns_clone=1";
        }
        if (error.code() == ENOSPC) {
            return "User namespaces are disabled or used up. Fix: sudo sysctl user.max_user_namespaces=15000, and "
                   "likewise any other user.max_*_namespaces that is 0";
        }
        if (variable("DEVS_SANDBOX")) return "This is a sandbox already; the outer one needs --nested.";
        if (refused && is_under_seccomp()) {
            return cat("A seccomp filter forbids user namespaces, as in a default Docker container.\n", container_fix);
        }
        return "The kernel must allow unprivileged user namespaces (CONFIG_USER_NS), and this must not be a chroot.";
    }
    if (feature == Feature::nftables) {
        return "The kernel needs nftables with NAT. Fix: sudo modprobe -a nf_tables nft_chain_nat nft_redir "
               "nft_reject_inet, or use a kernel that has them";
    }
    if (feature == Feature::network && error.code() == 0) return "The kernel needs veth. Fix: sudo modprobe veth";
    if (feature == Feature::seccomp) return "The kernel needs seccomp filters (CONFIG_SECCOMP_FILTER).";
    if (error.code() == ENOSYS) return "Linux 5.15 or later is needed.";
    if (feature == Feature::mounts && refused && contains(error.what(), "mount proc")) {
        return cat("Parts of /proc are masked, as in a container.\n", container_fix);
    }
    return "";
}

}  // namespace

std::string diagnose(Feature feature, const Error& error) {
    const auto cause = cause_of(feature, error);
    return cause.empty() ? error.what() : cat(error.what(), '\n', cause);
}

}  // namespace devs
