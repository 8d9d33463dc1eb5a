#include "support/process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pty.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <ostream>
#include <thread>

#include "base/error.hpp"

namespace devs::test {
namespace {

using Clock = std::chrono::steady_clock;
using Streams = std::array<Fd, 3>;

// The streams belong to the user, as a shell's do; otherwise /dev/stdout could not be opened.
void make_pipes(Streams& ours, Streams& theirs, uid_t owner) {
    for (int stream = 0; stream < 3; ++stream) {
        int ends[2];
        check(pipe2(ends, O_CLOEXEC), "make a pipe");
        check(fchown(ends[0], owner, owner), "give away a pipe");
        fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);  // Room for a server's log, which nobody reads meanwhile.
        ours[stream].reset(ends[stream == 0 ? 1 : 0]);
        theirs[stream].reset(ends[stream == 0 ? 0 : 1]);
    }
}

void make_terminal(Streams& ours, Streams& theirs, uid_t owner) {
    int master = -1, slave = -1;
    const winsize size{24, 80};
    check(openpty(&master, &slave, nullptr, nullptr, &size), "open a terminal");
    const Fd master_owner(master), slave_owner(slave);
    check(fchown(slave, owner, owner), "give away a terminal");
    for (Fd& stream : theirs) stream.reset(fcntl(slave, F_DUPFD_CLOEXEC, 3));
    for (int stream : {0, 1}) ours[stream].reset(fcntl(master, F_DUPFD_CLOEXEC, 3));
}

[[noreturn]] void become(const Strings& argv, const Options& options, const Streams& streams, uid_t id) {
    try {
        check(setsid(), "start a session");
        for (int stream = 0; stream < 3; ++stream) dup2(streams[stream].get(), stream);
        if (options.terminal) check(ioctl(0, TIOCSCTTY, 0), "take the terminal");
        if (options.side == Side::internet) {
            check(setns(open_file("/run/netns/internet", O_RDONLY).get(), CLONE_NEWNET), "enter the internet side");
        }
        close_range(3, ~0U, 0);
        for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
        const sigset_t none{};
        sigprocmask(SIG_SETMASK, &none, nullptr);
        check(setgroups(0, nullptr) | setgid(id) | setuid(id), "become user ", id);
        if (!options.cwd.empty()) check(chdir(options.cwd.c_str()), "enter ", options.cwd);
        clearenv();
        for (const auto& [name, value] : options.env) setenv(name.c_str(), value.c_str(), 1);
        std::vector<char*> words;
        words.reserve(argv.size() + 1);
        for (const auto& word : argv) words.push_back(const_cast<char*>(word.c_str()));
        words.push_back(nullptr);
        check(execvp(words[0], words.data()), "run ", argv[0]);
    } catch (const std::exception& error) {
        dprintf(2, "test harness: %s\n", error.what());
    }
    _exit(255);
}

void receive(Fd& from, std::string& into) {
    char buffer[65536];
    const auto size = read(from.get(), buffer, sizeof buffer);
    if (size > 0) {
        into.append(buffer, size);
    } else if (size == 0 || errno != EAGAIN) {
        from.reset();
    }
}

std::string abridged(const std::string& text) {
    constexpr std::size_t part = 3000;
    return text.size() <= 2 * part ? text : cat(text.substr(0, part), "\n[...]\n", text.substr(text.size() - part));
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\n--- stdout\n"
                  << abridged(outcome.out) << "\n--- stderr\n"
                  << abridged(outcome.err) << "\n---";
}

Process::Process(const Strings& argv, const Options& options)
    : name_(abridged(join(argv, " "))), deadline_(options.deadline), unsent_(options.input) {
    const auto id = static_cast<uid_t>(options.user.value_or(User::root));
    Streams ours, theirs;
    (options.terminal ? make_terminal : make_pipes)(ours, theirs, id);
    pid_ = check(fork(), "fork");
    if (pid_ == 0) become(argv, options, theirs, id);
    handle_ = Fd(check(syscall(SYS_pidfd_open, pid_, 0), "watch ", name_));
    for (const Fd& stream : ours) fcntl(stream.get(), F_SETFL, O_NONBLOCK);
    in_ = std::move(ours[0]);
    out_ = std::move(ours[1]);
    err_ = std::move(ours[2]);
    exchange(0);
}

Process::~Process() {
    if (!handle_) return;
    kill(pid_, SIGKILL);  // It may not have made its group yet.
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

// One round of reading, writing and noticing the exit; false when nothing was ready.
bool Process::exchange(int timeout_ms) {
    if (closing_input_ && unsent_.empty()) in_.reset();
    pollfd watched[] = {{unsent_.empty() ? -1 : in_.get(), POLLOUT},
                        {out_.get(), POLLIN},
                        {err_.get(), POLLIN},
                        {outcome_.status < 0 ? handle_.get() : -1, POLLIN}};
    if (poll(watched, std::size(watched), timeout_ms) <= 0) return false;
    if (watched[0].revents) {
        const auto sent = ::write(in_.get(), unsent_.data(), unsent_.size());
        if (sent >= 0 || errno != EAGAIN) unsent_.erase(0, sent >= 0 ? sent : unsent_.size());
    }
    if (watched[1].revents) receive(out_, outcome_.out);
    if (watched[2].revents) receive(err_, outcome_.err);
    if (watched[3].revents) {
        // Left unreaped, so that the destructor's kill cannot meet a reused id.
        siginfo_t info{};
        check(waitid(P_PID, pid_, &info, WEXITED | WNOWAIT), "wait for ", name_);
        outcome_.status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
    }
    return true;
}

void Process::exchange_until(const std::function<bool()>& done, std::string_view what) {
    const auto limit = Clock::now() + deadline_;
    while (!done()) {
        const bool ended = outcome_.status >= 0 && !out_ && !err_;
        if (ended || Clock::now() > limit) {
            fail(ended ? "it ended" : "time ran out", " while waiting for ", what, " from: ", name_, "\nstatus ",
                 outcome_.status, "\n--- stdout\n", abridged(outcome_.out), "\n--- stderr\n", abridged(outcome_.err));
        }
        exchange(100);
    }
}

void Process::write(std::string_view bytes) {
    unsent_ += bytes;
    exchange_until([&] { return unsent_.empty(); }, "room for input");
}

void Process::close_input() {
    closing_input_ = true;
    exchange(0);
}

void Process::signal(int number) const {
    check(kill(pid_, number), "signal ", name_);
}

void Process::resize(unsigned short rows, unsigned short columns) const {
    const winsize size{rows, columns};
    check(ioctl(out_.get(), TIOCSWINSZ, &size), "resize the terminal");
}

std::string Process::await(const std::string& stream, std::size_t& position, std::string_view text) {
    exchange_until([&] { return stream.find(text, position) != std::string::npos; }, in_quotes(text));
    const auto start = std::exchange(position, stream.find(text, position) + text.size());
    return stream.substr(start, position - start);
}

std::string Process::await_output(std::string_view text) {
    return await(outcome_.out, out_position_, text);
}

std::string Process::await_error(std::string_view text) {
    return await(outcome_.err, err_position_, text);
}

std::string Process::read_line() {
    auto line = await_output("\n");
    line.pop_back();
    return line;
}

bool Process::running() {
    return so_far().status < 0;
}

const Outcome& Process::so_far() {
    // Bounded, in case something never stops writing.
    for (int round = 0; round < 1000 && exchange(0); ++round) continue;
    return outcome_;
}

// Does not wait for the streams to end: a daemon that the program left may hold them.
Outcome Process::wait() {
    close_input();
    exchange_until([&] { return outcome_.status >= 0; }, "the exit");
    return so_far();
}

bool eventually(const std::function<bool()>& condition) {
    const auto limit = Clock::now() + patience;
    while (!condition()) {
        if (Clock::now() > limit) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

}  // namespace devs::test
