#include "session/terminal.hpp"

#include <fcntl.h>
#include <poll.h>

#include "base/error.hpp"

namespace devs {

Terminal::Terminal(const std::array<int, 3>& streams)
    : is_alone_(::isatty(streams[0]) != 0 && ::isatty(streams[1]) != 0), shares_screen_(::isatty(streams[1]) == 0) {
    if (!is_alone_) own_ = Fd(::open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC));
    keyboard_ = ::isatty(streams[0]) != 0 ? streams[0] : own_.get();
    screen_ = !shares_screen_ ? streams[1] : ::isatty(streams[2]) != 0 ? streams[2] : own_ ? own_.get() : streams[0];
    check(::tcgetattr(screen_, &modes_), "read the terminal's settings");
    // In the background these are the modes of the shell's line editor, or of some other program.
    if (!is_in_foreground()) {
        modes_.c_lflag |= ICANON | ECHO | ISIG | IEXTEN;
        modes_.c_iflag |= ICRNL;
    }
}

void Terminal::describe(init::Request& request) const {
    request.terminal_modes = modes_;
    ::ioctl(screen_, TIOCGWINSZ, &request.terminal_size);
}

void Terminal::attach(Fd master) {
    master_ = std::move(master);
    ::fcntl(master_.get(), F_SETFL, O_NONBLOCK);
    pass_size();
}

bool Terminal::is_in_foreground() const {
    const auto group = ::tcgetpgrp(keyboard_ >= 0 ? keyboard_ : screen_);
    return group <= 0 || group == ::getpgrp();  // One that does not control us has no job control to respect.
}

// In `run -- make | less` the keys are the pager's. They are the command's once it sets up its own
// terminal, as for a password, or once they lie unread.
bool Terminal::command_wants_keys() {
    termios inner{};
    if (::tcgetattr(master_.get(), &inner) == 0 && inner.c_lflag != modes_.c_lflag) return true;
    if (Clock::now() < next_look_) return false;
    next_look_ = Clock::now() + Duration(50);
    const bool has_unread_keys = wait_readable(keyboard_, Duration(0));
    return std::exchange(had_unread_keys_, has_unread_keys) && has_unread_keys;
}

void Terminal::take() {
    if (::tcgetattr(keyboard_, &modes_) != 0) return;
    // A switch to raw mode would turn an end of file that was typed ahead into a NUL.
    for (int lines = 0; lines < 64 && (modes_.c_lflag & ICANON) != 0 && wait_readable(keyboard_, Duration(0));
         ++lines) {
        std::array<char, 4096> line{};
        const auto size = ::read(keyboard_, line.data(), line.size());
        if (size < 0) break;
        pending_.append(line.data(), size);
        if (!pending_.ends_with('\n') || size == 0) pending_ += static_cast<char>(modes_.c_cc[VEOF]);
    }
    auto raw = modes_;
    ::cfmakeraw(&raw);
    if (shares_screen_) raw.c_oflag = modes_.c_oflag;
    is_raw_ = ::tcsetattr(keyboard_, TCSADRAIN, &raw) == 0;
    pass_size();
}

void Terminal::release() {
    if (std::exchange(is_raw_, false)) ::tcsetattr(keyboard_, TCSADRAIN, &modes_);
}

Terminal::Interest Terminal::interest() {
    const bool could_take = master_ && keyboard_ >= 0 && !is_raw_;
    if (could_take && is_in_foreground() && (is_alone_ || command_wants_keys())) take();
    return {is_raw_ && pending_.empty() ? keyboard_ : -1, master_.get(), !pending_.empty(), could_take && !is_raw_};
}

bool Terminal::pass_input() {
    std::array<char, 4096> keys{};
    const auto size = ::read(keyboard_, keys.data(), keys.size());
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return true;
    if (size <= 0) {
        release();
        keyboard_ = -1;
        return false;
    }
    pending_.append(keys.data(), size);
    saw_suspend_key_ = pending_.find(static_cast<char>(modes_.c_cc[VSUSP])) != std::string::npos;
    saw_interrupt_key_ = pending_.find(static_cast<char>(modes_.c_cc[VINTR])) != std::string::npos;
    pass_pending_input();
    return true;
}

void Terminal::pass_pending_input() {
    const auto size = ::write(master_.get(), pending_.data(), pending_.size());
    if (size > 0 || errno != EAGAIN) pending_.erase(0, size > 0 ? size : pending_.size());
}

bool Terminal::pass_output() {
    std::array<char, 16384> block;
    const auto size = ::read(master_.get(), block.data(), block.size());
    if (size == 0 || (size < 0 && errno != EAGAIN)) master_.reset();
    if (size <= 0) return false;
    std::string text(block.data(), size);
    // Else both terminals would put a carriage return before each line feed.
    if ((!is_raw_ || shares_screen_) && (modes_.c_oflag & (OPOST | ONLCR)) == (OPOST | ONLCR)) {
        text = replace_all(text, "\r\n", "\n");
    }
    for (std::string_view rest = text; !rest.empty();) {
        const auto written = ::write(screen_, rest.data(), rest.size());
        if (written < 0 && errno != EAGAIN && errno != EINTR) break;
        if (written > 0) rest.remove_prefix(written);
        pollfd room{.fd = screen_, .events = POLLOUT};
        if (written < 0) ::poll(&room, 1, -1);
    }
    return true;
}

void Terminal::pass_size() const {
    winsize size{};
    if (::ioctl(screen_, TIOCGWINSZ, &size) == 0) ::ioctl(master_.get(), TIOCSWINSZ, &size);
}

}  // namespace devs
