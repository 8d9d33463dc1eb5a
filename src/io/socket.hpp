#pragma once

#include "io/pacing.hpp"

#include <boost/asio/posix/basic_stream_descriptor.hpp>

namespace devs {

// A non-blocking descriptor on the loop. Callers wait here and then make the system call themselves,
// so that idle connections hold no buffer and `splice` is possible.
class Socket {
public:
    Socket(Loop& loop, Fd fd) : descriptor_(loop.get_executor(), fd.release()) {}

    int fd() const { return const_cast<Descriptor&>(descriptor_).native_handle(); }
    bool is_open() const { return descriptor_.is_open(); }

    // These throw once the socket is closed or `cancel` is called.
    Task<> readable();
    Task<> writable();
    // False where it was closed or cancelled.
    Task<bool> try_readable();

    void cancel();
    void close();
    Fd release() { return Fd(descriptor_.release()); }

private:
    using Descriptor = asio::posix::basic_stream_descriptor<Executor>;
    Descriptor descriptor_;
    Activity activity_;
};

// Ends when one of the two is readable or closed. Nothing else may be waiting on either.
Task<> either_readable(Loop& loop, Socket& first, Socket& second);

// Hands each new connection to `serve`, for as long as the loop runs.
Task<> accept_forever(Loop& loop, Fd listener, std::function<void(Fd)> serve);

}  // namespace devs
