// Lines and counted bytes on a socket or a pipe, in bounded memory.
#pragma once

#include "bridge/patience.hpp"

namespace devs {

class TooLong : public Error {
public:
    TooLong() : Error("the message is too long") {}
};

class WireReader {
public:
    explicit WireReader(int fd) : fd_(fd) {}

    // With its line feed, which the last may lack; empty at the end. Valid until the next call.
    // Throws TooLong, after which a higher limit may be tried, or `skip_line` finds the start of the next.
    std::string_view line(std::size_t limit, const Patience& patience);
    void skip_line(const Patience& patience);

    // Appends to `out`; throws where the stream ends first.
    void take(std::size_t size, std::string& out, const Patience& patience);

    void release();  // Frees the memory of a long line now, not at the next read.

private:
    std::string_view buffered() const { return std::string_view(buffer_).substr(consumed_); }
    bool fill(const Patience& patience);

    int fd_;
    std::string buffer_;
    std::size_t consumed_ = 0;
};

// `patience` counts only where `fd` is non-blocking.
void send_all(int fd, std::string_view bytes, const Patience& patience);

}  // namespace devs
