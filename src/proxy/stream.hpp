// One end of a relayed connection, plain or TLS. It ends with a reset unless `close_cleanly` is called,
// so that no failure, not even our own death, looks like a complete transfer.
#pragma once

#include "base/error.hpp"
#include "io/socket.hpp"
#include "proxy/tls_session.hpp"

namespace devs {

// The peer no longer takes data. What it sent before that can still be read.
class WriteError : public Error {
public:
    using Error::Error;
};

class Stream {
public:
    Stream(Loop& loop, Fd fd) : socket_(loop, std::move(fd)) {}

    // What has arrived and is not yet consumed. Valid until the next `fill` or `try_fill`.
    std::string_view buffered() const { return std::string_view(buffer_).substr(consumed_); }
    void consume(std::size_t size) { consumed_ += size; }

    // Waits for more; false at the end of the stream.
    Task<bool> fill();
    // Takes what has arrived; false if that was nothing, or only the end.
    bool try_fill();
    bool at_end() const { return at_end_; }

    // Between messages, `if (is_idle()) co_await wake();` waits without the frames that reading one takes.
    bool is_idle() const { return buffered().empty() && !at_end_ && !(tls_ && tls_->peer_closed()); }
    Task<> wake();

    // With `end_follows`, the kernel waits up to 200 ms to send it in one packet with that end.
    Task<> write(std::string_view bytes, bool end_follows = false);

    // Moves up to `limit` bytes inside the kernel, until the end of this stream. Both must be plain,
    // and nothing buffered. Returns how many there were.
    Task<std::uint64_t> splice_to(Stream& to, std::uint64_t limit);

    // Ends our direction as `source` ended: in TLS, with a close_notify only if that had one.
    Task<> finish(const Stream* source = nullptr);

    // Runs the handshake; whatever is buffered belongs to it.
    Task<> start_tls(std::unique_ptr<TlsSession> session);
    bool is_tls() const { return tls_ != nullptr; }

    void close_cleanly();
    Socket& socket() { return socket_; }
    const Socket& socket() const { return socket_; }
    std::uint64_t sent() const { return sent_; }
    std::uint64_t received() const { return received_; }

private:
    Task<> await_room();
    void ration_buffer();
    bool send_some(std::string_view& bytes, int flags);
    void reached_end();
    void free_idle_buffer();
    [[noreturn]] void write_failed(int code);

    Socket socket_;
    std::unique_ptr<TlsSession> tls_;
    std::string buffer_;
    std::size_t consumed_ = 0;
    std::uint64_t sent_ = 0;
    std::uint64_t received_ = 0;
    bool at_end_ = false;
    bool was_reset_ = false;
    bool buffer_grows_ = true;
    bool likely_readable_ = true;
    unsigned reads_in_a_row_ = 0;
};

}  // namespace devs
