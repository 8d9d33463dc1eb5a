// Process 1 of a sandbox. It reaps orphans, and on request starts commands and hands out sockets, so that
// whatever runs in the sandbox inherits its confinement. When it ends, the kernel kills the rest.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "base/packet.hpp"
#include "init/job.hpp"

namespace devs::init {
namespace {

void hand_out_socket(const Request& request, int channel) {
    const Fd socket(::socket(request.family, request.socket_type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (socket) {
        send_value(channel, Message{Message::Kind::ready}, std::array{socket.get()});
    } else {
        send_value(channel, Message{Message::Kind::failed, errno});
    }
}

void start_job(const Request& request, std::vector<Fd> descriptors, int signals) {
    const pid_t leader = ::fork();
    if (leader < 0) send_value(descriptors[0].get(), Message{Message::Kind::failed, errno});
    if (leader != 0) return;
    ::close(control_fd);
    ::close(signals);
    lead_job(request, std::move(descriptors));
}

// False when there is no child left.
bool reap() {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    return reaped == 0;
}

// In a container nothing is inherited, so the supervisor is reached through a mounted socket.
bool call_supervisor(std::string_view path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    ::syscall(SYS_close_range, control_fd, ~0U, 0);
    const int socket = ::socket(AF_UNIX, SOCK_SEQPACKET, 0);
    return ::dup2(socket, control_fd) == control_fd &&
           ::connect(control_fd, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
}

int serve() {
    sigset_t set;
    sigfillset(&set);
    ::sigprocmask(SIG_SETMASK, &set, nullptr);
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    const int signals = ::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    // The command has our uid; this keeps it from our descriptors and memory.
    if (::getpid() != 1 || signals < 0 || ::prctl(PR_SET_DUMPABLE, 0) != 0 || !send_value(control_fd, Message{})) {
        return 125;
    }
    std::array<pollfd, 2> events{{{.fd = signals, .events = POLLIN}, {.fd = control_fd, .events = POLLIN | POLLRDHUP}}};
    for (bool terminating = false; reap() || !terminating;) {
        ::poll(events.data(), events.size(), -1);
        signalfd_siginfo ignored{};
        if (events[0].revents != 0 && ::read(signals, &ignored, sizeof ignored) < 0) continue;
        if (events[1].revents == 0) continue;

        Request request;
        std::vector<Fd> descriptors;
        if (!receive_value(control_fd, request, &descriptors)) {
            if ((events[1].revents & (POLLHUP | POLLRDHUP)) != 0) return 0;
        } else if (request.kind == Request::Kind::terminate) {
            terminating = true;
            ::kill(-1, SIGTERM);
            ::kill(-1, SIGCONT);
        } else if (request.kind == Request::Kind::socket && !descriptors.empty()) {
            hand_out_socket(request, descriptors[0].get());
        } else if (request.kind == Request::Kind::spawn && !descriptors.empty() && !terminating) {
            start_job(request, std::move(descriptors), signals);
        }
    }
    return 0;
}

}  // namespace
}  // namespace devs::init

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a failure here should end the sandbox.
    if (count > 1 && !devs::init::call_supervisor(words[1])) return 125;
    return devs::init::serve();
}
