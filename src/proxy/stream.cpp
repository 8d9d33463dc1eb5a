#include "proxy/stream.hpp"

#include "io/sockets.hpp"
#include "proxy/pipe_load.hpp"

namespace devs {
namespace {

constexpr std::size_t plain_read_size = 16 << 10;  // A head and a small body; the rest is spliced.
constexpr std::size_t tls_read_size = 256 << 10;
constexpr std::size_t least_splice = 64 << 10;
constexpr std::uint64_t proven_reader = 16 << 20;  // Bytes taken.
constexpr unsigned most_reads_in_a_row = 8;        // Then other connections get their turn.
constexpr unsigned crowd = 32;                     // Of receivers that take nothing at the moment.
constexpr std::uint64_t proven_in_a_crowd = 1 << 20;

thread_local unsigned waiting_writers = 0;

void count_down(unsigned* count) {
    --*count;
}

}  // namespace

Task<> Stream::await_room() {
    ++waiting_writers;
    const Owned<unsigned, count_down> counted(&waiting_writers);
    co_await socket_.writable();
}

// The kernel takes our first reads for a fast reader's and lets megabytes gather here, though the real reader may
// have stopped. Hundreds of those would bring the whole machine's TCP under memory pressure.
void Stream::ration_buffer() {
    const bool grows = waiting_writers < crowd || received_ >= proven_in_a_crowd;
    if (std::exchange(buffer_grows_, grows) != grows) set_buffer_growth(socket_.fd(), grows);
}

void Stream::reached_end() {
    // The failed write took the socket's error with it, and left a plain end of file.
    if (was_reset_) fail_with(ECONNRESET, "read");
    at_end_ = true;
}

void Stream::write_failed(int code) {
    was_reset_ = was_reset_ || code != EPIPE;  // EPIPE: the peer had ended its direction before the reset.
    throw WriteError(std::strerror(code), code);
}

void Stream::free_idle_buffer() {
    if (consumed_ < buffer_.size()) return;
    std::string().swap(buffer_);
    consumed_ = 0;
}

bool Stream::try_fill() {
    if (tls_ && tls_->peer_closed()) at_end_ = true;
    if (at_end_) return false;
    static thread_local const auto block = std::make_unique_for_overwrite<char[]>(tls_read_size);
    const auto wanted = tls_ ? tls_read_size : plain_read_size;
    ration_buffer();
    const auto size = ::recv(socket_.fd(), block.get(), wanted, 0);
    if (size < 0 && errno != EAGAIN) fail_with(errno, "read");
    likely_readable_ = size == static_cast<long>(wanted);
    if (size == 0) reached_end();
    if (size <= 0) return false;

    received_ += size;
    buffer_.erase(0, std::exchange(consumed_, 0));
    const auto before = buffer_.size();
    if (tls_) {
        tls_->decrypt({block.get(), static_cast<std::size_t>(size)}, buffer_);
    } else {
        buffer_.append(block.get(), size);
    }
    return buffer_.size() > before;
}

Task<> Stream::wake() {
    free_idle_buffer();
    likely_readable_ = true;
    reads_in_a_row_ = 0;
    return socket_.readable();
}

Task<bool> Stream::fill() {
    while (!at_end_) {
        const bool closed = tls_ && tls_->peer_closed();
        if (!closed && (!likely_readable_ || ++reads_in_a_row_ > most_reads_in_a_row)) co_await wake();
        if (try_fill()) co_return true;
    }
    co_return false;
}

bool Stream::send_some(std::string_view& bytes, int flags) {
    const auto size = bytes.empty() ? 0 : ::send(socket_.fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL | flags);
    if (size < 0 && errno != EAGAIN) write_failed(errno);
    if (size > 0) {
        sent_ += size;
        bytes.remove_prefix(size);
    }
    return bytes.empty();
}

Task<> Stream::write(std::string_view bytes, bool end_follows) {
    std::string encrypted;
    if (tls_) {
        if (!bytes.empty()) tls_->encrypt(bytes);
        bytes = encrypted = tls_->take_output();
    }
    while (!send_some(bytes, end_follows ? MSG_MORE : 0)) co_await await_room();
}

Task<std::uint64_t> Stream::splice_to(Stream& to, std::uint64_t limit) {
    PipeLoad load;
    std::uint64_t moved = 0;
    while (moved < limit && !at_end_) {
        if (!likely_readable_ || ++reads_in_a_row_ > most_reads_in_a_row) co_await wake();
        // A stalled receiver keeps its last load, so loads grow only with what it has already taken.
        const auto step = std::clamp<std::uint64_t>(to.sent_ / 4, least_splice, PipeLoad::capacity);
        ration_buffer();
        const auto size = load.fill_from(socket_.fd(), std::min(step, limit - moved));
        if (size < 0 && errno != EAGAIN) fail_with(errno, "read");
        likely_readable_ = size >= static_cast<long>(plain_read_size);
        if (size == 0) reached_end();
        if (size <= 0) continue;
        received_ += size;
        moved += size;
        if (to.sent_ < proven_reader && to.sent_ + size >= proven_reader) lift_send_limit(to.socket_.fd());

        while (load.size() > 0) {
            const auto passed = load.pass_to(to.socket_.fd());
            if (passed < 0 && errno != EAGAIN) to.write_failed(errno);
            if (passed > 0) to.sent_ += passed;
            if (load.size() > 0) co_await to.await_room();
        }
    }
    co_return moved;
}

Task<> Stream::finish(const Stream* source) {
    if (tls_ && (source == nullptr || !source->tls_ || source->tls_->peer_closed())) {
        tls_->close();
        co_await write("");
    }
    ::shutdown(socket_.fd(), SHUT_WR);
}

Task<> Stream::start_tls(std::unique_ptr<TlsSession> session) {
    const std::string early(buffered());
    consume(early.size());
    tls_ = std::move(session);
    tls_->decrypt(early, buffer_);
    while (!tls_->is_established()) {
        co_await write("");
        co_await socket_.readable();
        try_fill();
        if (at_end_) fail("TLS failed: the peer closed the connection");
    }
    co_await write("");
}

void Stream::close_cleanly() {
    if (!socket_.is_open()) return;
    set_reset_on_close(socket_.fd(), false);
    socket_.close();
}

}  // namespace devs
