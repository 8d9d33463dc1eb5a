#include "session/input_feed.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "io/sockets.hpp"

namespace devs {

InputFeed::InputFeed(int file) : file_(file), pipe_(make_pipe()) {
    check(::fcntl(writing_end(), F_SETFL, O_NONBLOCK), "make a pipe");
}

InputFeed::~InputFeed() {
    ::lseek(file_, -static_cast<off_t>(unread_bytes(command_end()) + pending_.size()), SEEK_CUR);
}

void InputFeed::feed() {
    if (pending_.empty()) {
        pending_.resize(64 << 10);
        const auto size = ::read(file_, pending_.data(), pending_.size());
        pending_.resize(std::max(size, 0L));
        // An end of file here would pass for the whole input.
        if (size < 0 && errno != EISDIR && errno != EBADF) fail_with(errno, "read standard input");
        if (size <= 0) return pipe_.second.reset();
    }
    const auto written = ::write(writing_end(), pending_.data(), pending_.size());
    if (written > 0) pending_.erase(0, written);
}

}  // namespace devs
