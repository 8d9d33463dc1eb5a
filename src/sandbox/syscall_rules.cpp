// Which system calls are denied. The build runs this program, which prints the filters as C++:
// compiling them would add half a millisecond to every start.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <iostream>

#include "base/error.hpp"
#include "base/fd.hpp"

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

    std::vector<sock_filter> compile() const {
        // libseccomp cannot compare a call's number with a range, so these come before its program.
        std::vector<sock_filter> program{
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, arm_private_calls, 2, 0),
            BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first_unreviewed_call, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        };
        const Fd file(check(::memfd_create("filter", MFD_CLOEXEC), "make a file"));
        require(seccomp_export_bpf(get(), file.get()));
        check(::lseek(file.get(), 0, SEEK_SET), "rewind the filter");
        for (sock_filter step{}; check(::read(file.get(), &step, sizeof step), "read the filter") > 0;) {
            program.push_back(step);
        }
        return program;
    }

private:
    scmp_filter_ctx get() const { return context_.get(); }

    static void require(int result) {
        if (result < 0) fail_with(-result, "build the seccomp filter");
    }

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

Rules for_command(bool nested) {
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
    return rules;
}

// The supervisor parses hostile bytes, so it gives up running programs and reaching into other processes.
Rules for_supervisor() {
    Rules rules;
    rules.deny(EPERM, {SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv),
                       SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd)});
    return rules;
}

void print(std::string_view name, const Rules& rules) {
    std::cout << "const sock_filter " << name << "_steps[] = {\n";
    for (const auto& [code, if_true, if_false, operand] : rules.compile()) {
        std::cout << cat('{', code, ',', if_true, ',', if_false, ',', operand, "},\n");
    }
    std::cout << "};\nconst devs::SyscallFilter devs::" << name << " = " << name << "_steps;\n";
}

}  // namespace
}  // namespace devs

int main() {  // NOLINT(bugprone-exception-escape): that ends the build, with the message.
    std::cout << "#include \"sandbox/syscall_filter.hpp\"\n";
    devs::print("command_filter", devs::for_command(false));
    devs::print("nested_command_filter", devs::for_command(true));
    devs::print("supervisor_filter", devs::for_supervisor());
}
