#include "init/job.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/packet.hpp"

namespace devs::init {
namespace {

using Kind = Message::Kind;

[[noreturn]] void give_up(int channel, Kind kind, int status) {
    send_value(channel, Message{kind, errno});
    ::_exit(status);
}

// The folder, the arguments, a null, the variables, a null.
std::vector<char*> read_words(int file, std::size_t argument_count) {
    std::vector<char*> words;
    struct stat status{};
    if (::fstat(file, &status) != 0) return words;
    auto* text = static_cast<char*>(::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0));
    if (text == MAP_FAILED || text[status.st_size - 1] != '\0') return words;
    for (auto* word = text; word < text + status.st_size; word += std::strlen(word) + 1) {
        words.push_back(word);
        if (words.size() == 1 + argument_count) words.push_back(nullptr);
    }
    words.push_back(nullptr);
    return words;
}

// From the sandbox's own devpts, so that the terminal has a name there. Returns our end and passes on the master.
Fd open_terminal(const Request& request, int channel) {
    const Fd master(::open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (!master || ::unlockpt(master.get()) != 0) return {};
    Fd terminal(::ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
    const bool ready = terminal && ::ioctl(terminal.get(), TIOCSCTTY, 0) == 0 &&
                       ::tcsetattr(terminal.get(), TCSANOW, &request.terminal_modes) == 0 &&
                       ::ioctl(terminal.get(), TIOCSWINSZ, &request.terminal_size) == 0 &&
                       send_value(channel, Message{Kind::ready}, std::array{master.get()});
    return ready ? std::move(terminal) : Fd();
}

[[noreturn]] void become_command(const Request& request, const std::vector<Fd>& descriptors, std::vector<char*>& words,
                                 int terminal) {
    const int channel = descriptors[0].get();
    if (::setpgid(0, 0) != 0 || (terminal >= 0 && ::tcsetpgrp(terminal, ::getpid()) != 0)) {
        give_up(channel, Kind::failed, 125);
    }
    auto passed = descriptors.begin() + 2;
    for (int stream = 0; stream < 3; ++stream) {
        const auto source = request.streams.at(stream);
        const int from = source == StreamSource::terminal ? terminal
                         : source == StreamSource::null   ? ::open("/dev/null", O_RDWR | O_CLOEXEC)
                                                          : (passed++)->get();
        if (::dup2(from, stream) < 0) give_up(channel, Kind::failed, 125);
    }
    if (::chdir(words[0]) != 0) give_up(channel, Kind::no_folder, 125);
    ::umask(request.umask);
    for (int number = 1; number < NSIG; ++number) {
        (void)::signal(number, (request.ignored_signals >> (number - 1) & 1U) != 0 ? SIG_IGN : SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    environ = &words[request.argument_count + 2];
    ::execvp(words[1], &words[1]);
    give_up(channel, Kind::not_executed, errno == ENOENT ? 127 : 126);
}

[[noreturn]] void watch_command(pid_t command, int channel, int terminal) {
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    const Fd signals(::signalfd(-1, &watched, SFD_NONBLOCK));
    std::array<pollfd, 2> events{{{.fd = signals.get(), .events = POLLIN}, {.fd = channel, .events = POLLIN}}};
    for (;;) {
        for (int status = 0; ::waitpid(command, &status, WNOHANG | WUNTRACED) == command;) {
            const bool stopped = WIFSTOPPED(status);
            // As a shell would, so that our exit does not hang up what the command left running.
            if (!stopped && terminal >= 0) ::tcsetpgrp(terminal, ::getpid());
            send_value(channel, stopped ? Message{Kind::stopped, WSTOPSIG(status)} : Message{Kind::ended, status});
            if (!stopped) ::_exit(0);
        }
        ::poll(events.data(), events.size(), signals ? -1 : 10);
        signalfd_siginfo ignored{};
        while (::read(signals.get(), &ignored, sizeof ignored) > 0) continue;
        if (events[1].revents == 0) continue;
        Message message;
        if (!receive_value(channel, message)) {
            ::kill(-command, SIGKILL);
            ::kill(command, SIGKILL);
            ::_exit(0);
        }
        if (message.kind != Kind::signal_group || ::kill(-command, message.value) != 0) ::kill(command, message.value);
    }
}

}  // namespace

void lead_job(const Request& request, std::vector<Fd> descriptors) {
    const int channel = descriptors[0].get();
    const auto count = [&](StreamSource source) { return std::ranges::count(request.streams, source); };
    std::vector<char*> words;
    errno = EINVAL;
    if (std::ssize(descriptors) == 2 + count(StreamSource::passed)) {
        words = read_words(descriptors[1].get(), request.argument_count);
    }
    if (request.argument_count == 0 || words.size() < request.argument_count + std::size_t{3} || ::setsid() < 0) {
        give_up(channel, Kind::failed, 125);
    }
    const bool wants_terminal = count(StreamSource::terminal) > 0;
    const auto terminal = wants_terminal ? open_terminal(request, channel) : Fd();
    if (wants_terminal && !terminal) give_up(channel, Kind::failed, 125);
    const pid_t command = ::fork();
    if (command < 0) give_up(channel, Kind::failed, 125);
    if (command == 0) become_command(request, descriptors, words, terminal.get());
    ::setpgid(command, command);
    descriptors.resize(1);  // A reader of the command's output waits for every copy to close.
    watch_command(command, channel, terminal.get());
}

}  // namespace devs::init
