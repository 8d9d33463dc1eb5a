#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"

namespace devs {
namespace {

// An exception must never unwind into the copy of the parent's stack.
[[noreturn]] void become(const std::function<int()>& body) noexcept {
    ::_exit(body());
}

}  // namespace

Child::Child(unsigned long namespaces, const std::function<int()>& body) {
    const auto pid = namespaces == 0 ? ::fork() : ::syscall(SYS_clone, namespaces | SIGCHLD, 0, 0, 0, 0);
    pid_ = static_cast<pid_t>(check(pid, namespaces == 0 ? "start a process" : "create namespaces"));
    if (pid_ == 0) become(body);
    handle_ = Fd(::syscall(SYS_pidfd_open, pid_, 0));
    if (!handle_) {
        const int code = errno;
        kill();
        fail_with(code, "open a process handle");
    }
}

int Child::wait() {
    int status = SIGKILL;
    if (pid_ != 0) TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
    pid_ = 0;
    return shell_status(status);
}

void Child::signal(int number) const {
    ::syscall(SYS_pidfd_send_signal, handle_.get(), number, nullptr, 0);
}

void Child::kill() {
    if (pid_ != 0) ::kill(pid_, SIGKILL);
    wait();
}

int shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

FdPair make_pipe() {
    std::array<int, 2> ends{};
    check(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    return {Fd(ends[0]), Fd(ends[1])};
}

FdPair make_packet_pair() {
    std::array<int, 2> ends{};
    check(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
    return {Fd(ends[0]), Fd(ends[1])};
}

Fd take_signals(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int number : signals) sigaddset(&set, number);
    ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
    return Fd(check(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "watch signals"));
}

bool wait_readable(int fd, Duration limit) {
    pollfd watched{.fd = fd, .events = POLLIN};
    return TEMP_FAILURE_RETRY(::poll(&watched, 1, static_cast<int>(limit.count()))) > 0;
}

std::string shell_output(const std::string& command) {
    auto output = make_pipe();
    Child shell(0, [&] {
        ::dup2(output.second.get(), STDOUT_FILENO);
        ::execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
        return 127;
    });
    output.second.reset();
    auto text = read_all(output.first.get(), "the command's output");
    if (const int status = shell.wait(); status != 0) fail("the command exited with status ", status);
    return text;
}

}  // namespace devs
