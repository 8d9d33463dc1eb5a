#include "proxy/forwarder.hpp"

#include "base/bytes.hpp"
#include "io/sockets.hpp"

namespace devs {
namespace {

constexpr std::uint64_t unlimited = UINT64_MAX;
constexpr std::uint64_t worth_splicing = 16 << 10;
constexpr std::size_t max_line = 16 << 10;

}  // namespace

Task<std::optional<std::size_t>> await_head(Stream& stream, std::size_t limit, int status) {
    for (std::size_t scanned = 0;;) {
        // Old clients send a line end after a body (RFC 9112, section 2.2).
        while (stream.buffered().starts_with("\r\n")) {
            stream.consume(2);
            scanned = 0;
        }
        const auto size = find_head_end(stream.buffered(), scanned);
        if (size.value_or(scanned) > limit) throw HttpError(status, cat("the head is over ", limit >> 10U, " KiB"));
        if (size) co_return size;
        const bool more = co_await stream.fill();
        if (!more) co_return std::nullopt;
    }
}

void Forwarder::take_content(std::size_t size) {
    const auto bytes = from_.buffered().substr(0, size);
    if (redactor_) {
        redactor_->content(bytes, out_);
    } else {
        out_ += bytes;
    }
    from_.consume(size);
}

void Forwarder::take_framing(std::size_t size) {
    if (!redactor_) return take_content(size);
    redactor_->framing(from_.buffered().substr(0, size), out_);
    from_.consume(size);
}

void Forwarder::end_content() {
    if (redactor_) redactor_->finish(out_);
}

Task<> Forwarder::flush() {
    const auto bytes = std::move(out_);
    out_.clear();
    if (!bytes.empty()) co_await to_.write(bytes);
}

// Nothing is ever held while we wait, so event streams are not delayed.
Task<bool> Forwarder::flush_and_fill() {
    co_await flush();
    co_return co_await from_.fill();
}

Task<> Forwarder::content(std::uint64_t size) {
    const bool until_end = size == unlimited;
    while (size > 0) {
        if (const auto ready = std::min<std::uint64_t>(size, from_.buffered().size()); ready > 0) {
            if (redactor_ || !out_.empty() || ready < worth_splicing) {
                take_content(ready);
            } else {
                co_await to_.write(from_.buffered().substr(0, ready));
                from_.consume(ready);
            }
            size -= ready;
        } else if (from_.at_end()) {
            end_content();
            co_await flush();
            if (until_end) co_return;
            fail("the connection ended in mid-body");
        } else if (size >= worth_splicing && !redactor_ && !from_.is_tls() && !to_.is_tls()) {
            co_await flush();
            size -= co_await from_.splice_to(to_, size);
        } else {
            co_await flush_and_fill();
        }
    }
}

Task<std::string_view> Forwarder::line() {
    for (std::size_t scanned = 0;;) {
        const auto end = from_.buffered().find('\n', scanned);
        scanned = std::min(end, from_.buffered().size());
        if (scanned > max_line) throw HttpError(400, "a chunk's line is too long");
        if (end != std::string_view::npos) co_return from_.buffered().substr(0, end + 1);
        const bool more = co_await flush_and_fill();
        if (!more) fail("the connection ended in mid-body");
    }
}

Task<> Forwarder::chunks() {
    for (;;) {
        const auto first = co_await line();
        const auto size = parse_chunk_size(first);
        take_framing(first.size());
        if (size == 0) break;
        co_await content(size);
        const auto last = co_await line();
        if (last != "\r\n") throw HttpError(400, "a chunk is longer than its size");
        take_framing(last.size());
    }
    end_content();
    for (;;) {
        const auto trailer = co_await line();
        const bool is_last = trailer == "\r\n";
        if (!is_last) parse_field(trailer);
        take_framing(trailer.size());
        if (is_last) break;
    }
}

Task<> Forwarder::message(std::string_view head, Framing framing, bool is_last) {
    out_.reserve(head.size() + std::min<std::uint64_t>(framing.length, from_.buffered().size()));
    if (redactor_) {
        out_ += redactor_->whole(head);
    } else {
        out_ += head;
    }
    if (framing.kind == Framing::Kind::until_close) co_return co_await rest();
    if (framing.kind == Framing::Kind::chunked) co_await chunks();
    if (framing.length > 0) co_await content(framing.length);
    end_content();
    // Each packet costs the client a wake-up, so an end that has already arrived shares this one.
    co_await to_.write(out_, is_last && peer_end_of(from_.socket().fd()) == PeerEnd::clean);
    out_.clear();
}

Task<> Forwarder::rest() {
    co_await content(unlimited);
    co_await to_.finish(&from_);
}

// RFC 6455, section 5.2.
Task<> Forwarder::websocket_frames() {
    for (;;) {
        ByteReader frame(from_.buffered());
        const auto flags = frame.number(1);
        const auto second = frame.number(1);
        std::uint64_t size = second & 0x7fU;
        if (size == 126) {
            size = frame.number(2);
        } else if (size == 127) {
            size = std::uint64_t{frame.number(4)} << 32U;
            size |= frame.number(4);
        }
        // A control frame may stand in the middle of a message, so all of it counts as framing.
        const bool is_control = (flags & 0x08U) != 0 && size < 126;
        if (is_control) frame.take(size);
        if (!frame.ok()) {
            const bool more = co_await flush_and_fill();
            if (!more) co_return co_await rest();
            continue;
        }
        if ((flags & 0x70U) != 0 || (second & 0x80U) != 0 || size > INT64_MAX) {
            fail("a WebSocket frame is compressed or masked, and so cannot be checked for secrets");
        }
        take_framing(from_.buffered().size() - frame.rest().size());
        if (is_control) continue;
        co_await content(size);
        if ((flags & 0x80U) != 0) end_content();
    }
}

}  // namespace devs
