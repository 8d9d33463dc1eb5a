// One direction of a connection. Bodies stream through in constant memory, spliced where both ends are plain.
#pragma once

#include "proxy/http_head.hpp"
#include "proxy/secrets.hpp"
#include "proxy/stream.hpp"

namespace devs {

// Waits for a whole HTTP head and returns its size; nothing at the end of the stream.
// Throws HttpError with `status` past `limit`.
Task<std::optional<std::size_t>> await_head(Stream& stream, std::size_t limit, int status);

class Forwarder {
public:
    Forwarder(Stream& from, Stream& to, std::optional<Redactor> redactor = std::nullopt)
        : from_(from), to_(to), redactor_(std::move(redactor)) {}

    // Sends `head` and then the body that follows it in the source, in one write where the body is small.
    // The head is copied before the first wait. Throws HttpError for bad framing.
    Task<> message(std::string_view head, Framing framing, bool is_last = false);

    // Everything up to the end of the source, and then that end.
    Task<> rest();

    // The same for a server's WebSocket frames, which tell the redactor where each message ends.
    Task<> websocket_frames();

private:
    Task<> content(std::uint64_t size);
    Task<> chunks();
    Task<std::string_view> line();
    Task<> flush();
    Task<bool> flush_and_fill();
    void take_content(std::size_t size);
    void take_framing(std::size_t size);
    void end_content();

    Stream& from_;
    Stream& to_;
    std::optional<Redactor> redactor_;
    std::string out_;
};

}  // namespace devs
