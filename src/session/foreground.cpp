#include "session/foreground.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/sysmacros.h>

#include <csignal>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/packet.hpp"
#include "session/exit_status.hpp"
#include "session/input_feed.hpp"
#include "session/output_relay.hpp"
#include "session/terminal.hpp"

namespace devs {
namespace {

using Kind = init::Message::Kind;

// The user's Ctrl-C ended the command. `by_key`: it came as a key, so our caller has not heard of it.
struct Interruption {
    bool by_key;
};
std::optional<Interruption> interruption;

class Foreground {
public:
    Foreground(const init::Command& command, int signals, const ForegroundOptions& options)
        : command_(command), signals_(signals), streams_{0, options.output_to_stderr ? 2 : 1, 2} {
        if (options.timeout) deadline_ = Clock::now() + *options.timeout;
    }

    int run(int control) {
        start(control);
        while (!status_) step();
        for (int blocks = 0; terminal_ && blocks < 64 && terminal_->pass_output();) ++blocks;
        const bool by_key = terminal_ && terminal_->saw_interrupt_key();
        if (was_killed_by_interrupt_ && (by_key || was_interrupted_)) interruption = {by_key};
        terminal_.reset();
        for (auto& output : outputs_) output.finish();
        if (!failure_.empty()) log_error(failure_);
        if (timed_out_) log_error("the command ran out of time and was stopped; --timeout sets the limit");
        return timed_out_ ? timeout_status : *status_;
    }

private:
    void start(int control) {
        init::Request request{.umask = ::umask(0)};
        ::umask(request.umask);
        // Under nohup, or in the background of a script, the command would have inherited these.
        for (int number = 1; number < SIGRTMIN; ++number) {
            struct sigaction action{};
            ::sigaction(number, nullptr, &action);
            if (action.sa_handler == SIG_IGN) request.ignored_signals |= 1ULL << (number - 1);
        }
        std::vector<int> passed;
        std::pair<dev_t, ino_t> relayed;
        for (std::size_t at = 0; at < streams_.size(); ++at) {
            struct stat status{};
            check(::fstat(streams_[at], &status), "look at a standard stream");
            if (::isatty(streams_[at]) != 0) {
                request.streams[at] = init::StreamSource::terminal;
                if (!terminal_) terminal_.emplace(streams_).describe(request);
            } else if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3)) {
                request.streams[at] = init::StreamSource::null;
            } else if (at == 0 && !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) {
                passed.push_back(feed_.emplace(streams_[0]).command_end());
            } else if (S_ISREG(status.st_mode) && status.st_size > 0) {
                // One pipe for one file keeps the two streams in order.
                const std::pair file(status.st_dev, status.st_ino);
                if (std::exchange(relayed, file) != file) outputs_.emplace_back(streams_[at]);
                passed.push_back(outputs_.back().command_end());
            } else if (S_ISDIR(status.st_mode)) {
                fail("standard output is a folder, which would lead out of the sandbox");
            } else {
                passed.push_back(streams_[at]);
            }
        }
        channel_ = init::spawn(control, command_, request, passed);
        for (auto& output : outputs_) output.command_has_its_end();
    }

    void step() {
        const auto wanted = terminal_ ? terminal_->interest() : Terminal::Interest{-1, -1, false, false};
        std::array<pollfd, 7> events{{
            {.fd = channel_.get(), .events = POLLIN},
            {.fd = signals_, .events = POLLIN},
            {.fd = wanted.keyboard, .events = POLLIN},
            {.fd = wanted.master,
             .events = static_cast<short>(wanted.has_input_for_master ? POLLIN | POLLOUT : POLLIN)},
            {.fd = feed_ ? feed_->writing_end() : -1, .events = POLLOUT},
            {.fd = outputs_.empty() ? -1 : outputs_.front().reading_end(), .events = POLLIN},
            {.fd = outputs_.size() < 2 ? -1 : outputs_.back().reading_end(), .events = POLLIN},
        }};
        auto patience = wanted.needs_polling ? 50L : INT32_MAX;
        if (deadline_) {
            patience = std::clamp(std::chrono::ceil<Duration>(*deadline_ - Clock::now()).count(), 0L, patience);
        }
        ::poll(events.data(), events.size(), static_cast<int>(patience));

        if (events[1].revents != 0) forward_signal();
        if (events[2].revents != 0 && !terminal_->pass_input()) hang_up();
        if ((events[3].revents & POLLOUT) != 0) terminal_->pass_pending_input();
        if ((events[3].revents & ~POLLOUT) != 0) {
            terminal_->interest();  // Before a password's prompt shows, the echo must be off.
            terminal_->pass_output();
        }
        if (events[4].revents != 0) feed_->feed();
        if (events[5].revents != 0) outputs_.front().pass();
        if (events[6].revents != 0) outputs_.back().pass();
        if (events[0].revents != 0) hear_from_init();
        if (!status_ && deadline_ && Clock::now() >= *deadline_) time_out();
    }

    void send(Kind kind, int number) const { send_value(channel_.get(), init::Message{kind, number}); }

    void hang_up() {
        if (!std::exchange(has_hung_up_, true)) send(Kind::signal_group, SIGHUP);
    }

    void time_out() {
        if (std::exchange(timed_out_, true)) {
            send(Kind::signal_group, SIGKILL);
            status_ = timeout_status;
        } else {
            send(Kind::signal_group, SIGTERM);
            send(Kind::signal_group, SIGCONT);
            deadline_ = Clock::now() + termination_grace;
        }
    }

    // The terminal signals a whole job, and `kill` one process.
    void forward_signal() {
        signalfd_siginfo signal{};
        if (::read(signals_, &signal, sizeof signal) != sizeof signal) return;
        const auto number = static_cast<int>(signal.ssi_signo);
        if (number == SIGPIPE) return;
        if (number == SIGWINCH && terminal_) return terminal_->pass_size();
        if (number == SIGHUP && terminal_) return hang_up();
        if (number == SIGINT && signal.ssi_code == SI_KERNEL) was_interrupted_ = true;
        if (number == SIGTSTP) was_asked_to_stop_ = true;
        send(signal.ssi_code == SI_KERNEL || number == SIGTSTP ? Kind::signal_group : Kind::signal_command, number);
    }

    // Only for the user's sake: a command that stops itself must not be able to stop its timeout, or our caller.
    void stop_too(int number) {
        const bool by_key = terminal_ && terminal_->take_suspend_key();
        if (!std::exchange(was_asked_to_stop_, false) && !by_key && !(terminal_ && number == SIGTSTP && !deadline_)) {
            return;
        }
        if (terminal_) {
            for (int blocks = 0; blocks < 64 && terminal_->pass_output();) ++blocks;
            terminal_->release();
        }
        sigset_t stop;
        sigemptyset(&stop);
        sigaddset(&stop, SIGTSTP);
        ::kill(by_key ? 0 : ::getpid(), SIGTSTP);
        ::pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);  // We stop here, until `fg` or `bg`.
        ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);
        if (terminal_) terminal_->interest();
        send(Kind::signal_group, SIGCONT);
    }

    void hear_from_init() {
        init::Message message;
        std::vector<Fd> passed;
        if (!receive_value(channel_.get(), message, &passed)) {
            status_ = 128 + SIGKILL;  // The whole sandbox was killed.
        } else if (message.kind == Kind::ready && terminal_ && !passed.empty()) {
            terminal_->attach(std::move(passed[0]));
        } else if (message.kind == Kind::stopped) {
            stop_too(message.value);
        } else if (message.kind == Kind::ended) {
            status_ = shell_status(message.value);
            was_killed_by_interrupt_ = WIFSIGNALED(message.value) && WTERMSIG(message.value) == SIGINT;
        } else {
            failure_ = init::describe_failure(message, command_);
            status_ = message.kind != Kind::not_executed ? setup_failure_status : message.value == ENOENT ? 127 : 126;
        }
    }

    const init::Command& command_;
    int signals_;
    std::array<int, 3> streams_;
    Fd channel_;
    std::optional<Terminal> terminal_;
    std::optional<InputFeed> feed_;
    std::vector<OutputRelay> outputs_;
    std::optional<Clock::time_point> deadline_;
    std::optional<int> status_;
    std::string failure_;
    bool timed_out_ = false;
    bool has_hung_up_ = false;
    bool was_asked_to_stop_ = false;
    bool was_interrupted_ = false;
    bool was_killed_by_interrupt_ = false;
};

}  // namespace

Fd take_forwarded_signals() {
    return take_signals({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGWINCH, SIGPIPE});
}

void pass_on_interrupt() {
    if (!interruption || ::getsid(0) == ::getpid()) return;  // A session's leader has no shell above it.
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    ::kill(interruption->by_key ? 0 : ::getpid(), SIGINT);
    ::pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
}

int run_in_foreground(int control, const init::Command& command, int signals, const ForegroundOptions& options) {
    return Foreground(command, signals, options).run(control);
}

}  // namespace devs
