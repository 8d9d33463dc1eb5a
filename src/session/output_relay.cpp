#include "session/output_relay.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>

#include "base/error.hpp"
#include "base/files.hpp"

namespace devs {

OutputRelay::OutputRelay(int file) : file_(file), pipe_(make_pipe()) {
    check(::fcntl(reading_end(), F_SETFL, O_NONBLOCK), "make a pipe");
}

bool OutputRelay::pass() {
    std::array<char, 65536> block;
    const auto size = ::read(reading_end(), block.data(), block.size());
    if (size == 0) pipe_.first.reset();
    if (size > 0) write_all(file_, {block.data(), static_cast<std::size_t>(size)}, "the command's output");
    return size > 0;
}

void OutputRelay::finish() {
    for (int blocks = 0; blocks < 32 && pass();) ++blocks;
    if (!pipe_.first || ::fork() != 0) return;
    ::dup2(reading_end(), STDIN_FILENO);
    ::dup2(file_, STDOUT_FILENO);
    ::syscall(SYS_close_range, 2, ~0U, 0);
    pipe_.first = Fd(STDIN_FILENO);
    file_ = STDOUT_FILENO;
    try {
        while (pipe_.first && wait_readable(STDIN_FILENO, Duration(-1))) pass();
    } catch (const Error&) {
        ::_exit(1);
    }
    ::_exit(0);
}

}  // namespace devs
