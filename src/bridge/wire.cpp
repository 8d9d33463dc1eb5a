#include "bridge/wire.hpp"

#include <array>

namespace devs {

void WireReader::release() {
    const auto size = std::exchange(consumed_, 0);
    buffer_.erase(0, size);
    if (size > 0 && buffer_.capacity() > (1 << 20)) buffer_.shrink_to_fit();
}

bool WireReader::fill(const Patience& patience) {
    release();
    std::array<char, 65536> block;
    for (;;) {
        patience.wait(fd_, POLLIN);
        const auto size = ::read(fd_, block.data(), block.size());
        if (size < 0 && errno == EAGAIN) continue;
        buffer_.append(block.data(), check(size, "read a message"));
        return size > 0;
    }
}

std::string_view WireReader::line(std::size_t limit, const Patience& patience) {
    auto end = buffered().find('\n');
    while (end == std::string_view::npos && buffered().size() <= limit) {
        const auto scanned = buffered().size();
        if (!fill(patience)) break;
        end = buffered().find('\n', scanned);
    }
    if (std::min(end, buffered().size()) > limit) throw TooLong();
    const auto found = buffered().substr(0, end == std::string_view::npos ? end : end + 1);
    consumed_ += found.size();
    return found;
}

void WireReader::skip_line(const Patience& patience) {
    while (!contains(buffered(), "\n")) {
        consumed_ = buffer_.size();
        if (!fill(patience)) return;
    }
    consumed_ += buffered().find('\n') + 1;
}

void WireReader::take(std::size_t size, std::string& out, const Patience& patience) {
    while (size > 0) {
        if (buffered().empty() && !fill(patience)) fail("the message ends early");
        const auto piece = buffered().substr(0, size);
        out += piece;
        consumed_ += piece.size();
        size -= piece.size();
    }
}

void send_all(int fd, std::string_view bytes, const Patience& patience) {
    while (!bytes.empty()) {
        const auto size = ::write(fd, bytes.data(), bytes.size());
        if (size < 0 && errno == EAGAIN) {
            patience.wait(fd, POLLOUT);
        } else {
            bytes.remove_prefix(check(size, "send a message"));
        }
    }
}

}  // namespace devs
