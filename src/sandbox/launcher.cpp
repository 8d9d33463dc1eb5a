#include "sandbox/launcher.hpp"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <future>

#include "base/cores.hpp"
#include "base/packet.hpp"
#include "base/user.hpp"
#include "init/protocol.hpp"
#include "sandbox/diagnosis.hpp"
#include "sandbox/privileges.hpp"
#include "sandbox/root.hpp"
#include "sandbox/syscall_filter.hpp"

namespace devs {
namespace {

// The child's packets start with one of these. Init's first, its `ready`, starts with a zero.
constexpr char handover_mark = 'H';
constexpr char failure_mark = 'F';

Mounts receive_mounts(int control) {
    char mark = 0;
    std::vector<Fd> passed;
    if (!receive_value(control, mark, &passed) || passed.size() != 1) fail("the supervisor sent no mounts");
    return unpack_mounts(read_all(passed[0].get(), "the list of mounts"));
}

void hand_over(int control, const Listeners& listeners, int generated) {
    const std::array descriptors{generated,
                                 listeners.dns_udp.get(),
                                 listeners.dns_tcp.get(),
                                 listeners.explicit_proxy.get(),
                                 listeners.redirected.get(),
                                 listeners.held.get()};
    if (!send_value(control, handover_mark, descriptors)) fail_with(errno, "pass the listeners out");
}

Paths sockets_in(const Mounts& mounts) {
    Paths sockets;
    for (const auto& [target, mount] : mounts) {
        if (mount.kind == Mount::Kind::socket) sockets.push_back(target);
    }
    return sockets;
}

// Init gets /dev/null and the control socket, and nothing else that we or our caller had open.
void close_descriptors(int control) {
    const int null = open_file("/dev/null", O_RDWR).release();  // It may have the control socket's number.
    for (int stream = 0; stream < 3; ++stream) check(::dup2(null, stream), "close the standard streams");
    check(::syscall(SYS_close_range, 3, ~0U, CLOSE_RANGE_CLOEXEC), "close inherited descriptors");
    check(::dup2(control, init::control_fd), "pass the control socket");
    check(::fcntl(init::control_fd, F_SETFD, 0), "pass the control socket");
}

// Order matters: the network and the mounts need the capabilities that are given up after them.
[[noreturn]] void become_init(bool nested, int control, uid_t user, gid_t group) {
    check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the sandbox to its supervisor");
    check(::setsid(), "leave the caller's session");
    needing(Feature::user_namespaces, [&] { take_namespaces(user, group); });
    auto network = std::async(std::launch::async, [] { return needing(Feature::network, set_up_network); });

    const auto program_path = program_folder() / "devs-sandbox-init";
    const Fd program(check(::fcntl(open_file(program_path, O_PATH).get(), F_DUPFD_CLOEXEC, 10), "open ", program_path));
    const auto mounts = receive_mounts(control);
    const auto built = needing(Feature::mounts, [&] {
        check(::sethostname(sandbox_host_name.data(), sandbox_host_name.size()), "set the host name");
        return build_root(mounts);
    });
    hand_over(control, network.get(), built.generated.get());

    needing(Feature::mounts, [&] { enter_root(built.root.get()); });
    needing(Feature::privileges, drop_privileges);
    // Landlock forbids mounting, which is what `--nested` is for. The sockets are still masked.
    if (!nested) restrict_sockets(sockets_in(mounts));
    close_descriptors(control);
    needing(Feature::seccomp, [&] { install_filter(nested ? nested_command_filter : command_filter); });

    // /proc/1 would show whatever we passed here.
    std::string name = "devs-sandbox-init";
    const std::array<char*, 2> arguments{name.data(), nullptr};
    ::syscall(SYS_execveat, program.get(), "", arguments.data(), &arguments[1], AT_EMPTY_PATH);
    fail_with(errno, "start ", program_path);
}

Child start_child(bool nested, FdPair& control) {
    if (nested && ::getuid() == 0) {
        fail("--nested is not for root, who could then mount the kernel's settings writable; run as another user");
    }
    return start_in_namespaces([&, user = ::geteuid(), group = ::getegid()] {
        control.first.reset();
        try {
            become_init(nested, control.second.get(), user, group);
        } catch (const std::exception& error) {
            send_packet(control.second.get(), cat(failure_mark, error.what()).substr(0, 4096));
        }
        return 125;
    });
}

}  // namespace

Child start_in_namespaces(const std::function<int()>& body) {
    constexpr auto namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;
    return needing(Feature::user_namespaces, [&] { return Child(namespaces, body); });
}

void take_namespaces(uid_t user, gid_t group) {
    map_identity(user, group);
    check(::unshare(CLONE_NEWNET), "create namespaces");
}

Sandbox::Sandbox(bool nested) : Sandbox(nested, make_packet_pair()) {}

Sandbox::Sandbox(bool nested, FdPair control)
    : init_(start_child(nested, control)), control_(std::move(control.first)) {
    const auto cores = other_cores();
    is_placed_ = ::sched_setaffinity(init_.pid(), sizeof cores, &cores) == 0;
}

void Sandbox::build(const Mounts& mounts) {
    // The network's thread stays where it is; commands inherit from the main one.
    if (is_placed_) give_usable_cores(init_.pid());
    const Fd list(check(::memfd_create("mounts", MFD_CLOEXEC), "pass the mounts"));
    write_all(list.get(), pack_mounts(mounts), "the list of mounts");
    check(::lseek(list.get(), 0, SEEK_SET), "pass the mounts");
    // A child that has already failed has left its reason for `await_ready`.
    if (!send_value(control(), 'M', std::array{list.get()}) && errno != EPIPE) fail_with(errno, "pass the mounts");
}

Listeners Sandbox::await_ready() {
    Listeners listeners;
    for (;;) {
        std::array<char, 4096> packet{};
        std::vector<Fd> passed;
        const auto size = check(receive_packet(control(), packet, &passed), "hear from the sandbox");
        if (size == 0) fail("the sandbox ended during its set-up, with status ", init_.wait());
        if (packet[0] == failure_mark) fail(std::string_view(packet.data() + 1, size - 1));
        if (packet[0] != handover_mark) return listeners;

        auto next = passed.begin();
        for (auto* each : {&generated_, &listeners.dns_udp, &listeners.dns_tcp, &listeners.explicit_proxy,
                           &listeners.redirected, &listeners.held}) {
            *each = std::move(*next++);
        }
    }
}

}  // namespace devs
