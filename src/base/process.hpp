#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <initializer_list>
#include <string>

#include "base/fd.hpp"

namespace devs {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

// The owner of a child process, which is killed and reaped at the latest by the destructor.
class Child {
public:
    // Runs `body` in a copy of this process, in new `namespaces` (CLONE_NEW*), and exits with its result.
    // With namespaces, no other thread may exist yet: a bare clone leaves their locks taken.
    Child(unsigned long namespaces, const std::function<int()>& body);
    Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)), handle_(std::move(other.handle_)) {}
    ~Child() { kill(); }

    pid_t pid() const { return pid_; }
    int handle() const { return handle_.get(); }  // A pidfd: readable once the process has ended.
    int wait();                                   // The exit status as a shell shows it.
    void signal(int number) const;                // Safe from any thread, also after the process is gone.
    void kill();

private:
    pid_t pid_ = 0;
    Fd handle_;
};

int shell_status(int wait_status);

struct FdPair {
    Fd first;
    Fd second;
};
FdPair make_pipe();         // Reading end first.
FdPair make_packet_pair();  // SOCK_SEQPACKET.

// Blocks these signals in this thread and those it starts later; they are then read from the result.
Fd take_signals(std::initializer_list<int> signals);

// False if the time passed first.
bool wait_readable(int fd, Duration limit);

// Runs a shell command on the host and returns its stdout; throws unless it exits 0.
std::string shell_output(const std::string& command);

}  // namespace devs
