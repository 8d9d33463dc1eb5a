#include "sandbox/syscall_filter.hpp"

#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace devs {
namespace {

// One past `mseal`, the newest call that has been reviewed. New calls have one number on every architecture.
constexpr unsigned first_unreviewed_call = 463;
constexpr unsigned arm_private_calls = 0xf0000;

class Rules {
public:
    // A call of an architecture that has no rules here (x32, say) does not exist.
    Rules() { require(context_ ? seccomp_attr_set(get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)) : -ENOMEM); }

    void cover_32_bit_calls() {
        if (seccomp_arch_native() == SCMP_ARCH_X86_64) require(seccomp_arch_add(get(), SCMP_ARCH_X86));
        if (seccomp_arch_native() == SCMP_ARCH_AARCH64) require(seccomp_arch_add(get(), SCMP_ARCH_ARM));
    }

    void deny(int error, std::initializer_list<int> calls) {
        for (const int call : calls) require(seccomp_rule_add_array(get(), SCMP_ACT_ERRNO(error), call, 0, nullptr));
    }

    void deny_if(int error, int call, scmp_arg_cmp condition) {
        require(seccomp_rule_add_array(get(), SCMP_ACT_ERRNO(error), call, 1, &condition));
    }

    scmp_filter_ctx get() const { return context_.get(); }

    static void require(int result) {
        if (result < 0) fail_with(-result, "build the seccomp filter");
    }

private:
    Owned<void, seccomp_release> context_{seccomp_init(SCMP_ACT_ALLOW)};
};

// The kernel ignores the upper half of these arguments, so the filter must too.
scmp_arg_cmp low_half_is(unsigned argument, std::uint32_t value) {
    return {argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value};
}

void deny_socket_families(Rules& rules) {
    rules.deny_if(EAFNOSUPPORT, SCMP_SYS(socket), {0, SCMP_CMP_GT, AF_NETLINK, 0});
    for (unsigned family = AF_INET + 1; family < AF_NETLINK; ++family) {
        if (family != AF_INET6) rules.deny_if(EAFNOSUPPORT, SCMP_SYS(socket), {0, SCMP_CMP_EQ, family, 0});
    }
    rules.deny_if(EAFNOSUPPORT, SCMP_SYS(socketpair), {0, SCMP_CMP_GT, AF_UNIX, 0});
}

void deny_namespaces_and_mounts(Rules& rules) {
    const bool flags_come_second = seccomp_arch_native() == SCMP_ARCH_S390X;
    rules.deny_if(EPERM, SCMP_SYS(clone),
                  {flags_come_second ? 1U : 0U, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER});
    rules.deny_if(EPERM, SCMP_SYS(unshare), {0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER});
    rules.deny(EPERM, {SCMP_SYS(setns), SCMP_SYS(mount), SCMP_SYS(umount), SCMP_SYS(umount2), SCMP_SYS(pivot_root),
                       SCMP_SYS(open_tree), SCMP_SYS(move_mount), SCMP_SYS(fsopen), SCMP_SYS(fsconfig),
                       SCMP_SYS(fsmount), SCMP_SYS(fspick), SCMP_SYS(mount_setattr)});
}

}  // namespace

SyscallFilter::SyscallFilter(void* libseccomp_context)
    // libseccomp cannot compare a call's number with a range, so these come before its program.
    : program_{
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
          BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, arm_private_calls, 2, 0),
          BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first_unreviewed_call, 0, 1),
          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      } {
    const Fd file(check(::memfd_create("filter", MFD_CLOEXEC), "build the seccomp filter"));
    Rules::require(seccomp_export_bpf(libseccomp_context, file.get()));
    check(::lseek(file.get(), 0, SEEK_SET), "build the seccomp filter");
    const auto bytes = read_all(file.get(), "the seccomp filter");
    const auto start = program_.size();
    program_.resize(start + bytes.size() / sizeof(sock_filter));
    std::memcpy(&program_.at(start), bytes.data(), bytes.size());
}

SyscallFilter SyscallFilter::for_command(bool nested) {
    Rules rules;
    rules.cover_32_bit_calls();
    // Typing into a terminal that outlives the sandbox (CVE-2017-5226, CVE-2023-28100).
    rules.deny_if(EPERM, SCMP_SYS(ioctl), low_half_is(1, TIOCSTI));
    rules.deny_if(EPERM, SCMP_SYS(ioctl), low_half_is(1, TIOCLINUX));
    // The caller's keyrings and the kernel's log, and parts of the kernel that exploits favour.
    rules.deny(EPERM, {SCMP_SYS(add_key), SCMP_SYS(request_key), SCMP_SYS(keyctl), SCMP_SYS(syslog), SCMP_SYS(bpf),
                       SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(open_by_handle_at)});
    // A filter cannot see into these. ENOSYS makes programs fall back to calls that it can.
    rules.deny(ENOSYS,
               {SCMP_SYS(clone3), SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register)});
    deny_socket_families(rules);
    if (!nested) deny_namespaces_and_mounts(rules);
    return SyscallFilter(rules.get());
}

SyscallFilter SyscallFilter::for_supervisor() {
    Rules rules;
    rules.deny(EPERM, {SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv),
                       SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd)});
    return SyscallFilter(rules.get());
}

void SyscallFilter::install() const {
    const sock_fprog program{static_cast<unsigned short>(program_.size()), const_cast<sock_filter*>(program_.data())};
    check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
    // Before Linux 5.16 a filter would otherwise also turn on a speculation barrier that slows every program.
    check(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program),
          "install the seccomp filter");
}

}  // namespace devs
