// The Model Context Protocol, apart from its transports. A request that carries its version in `_meta` is served by the
// stateless revision, any other by the `initialize` revisions; neither needs us to remember a client.
#pragma once

#include <map>

#include "bridge/tool_proxy.hpp"
#include "proxy/http_head.hpp"

namespace devs {

// Messages are held outside the sandbox's memory limit, so one that is larger waits for a place, to be read and again
// to be parsed.
constexpr std::size_t large_message_size = 128 << 10;

struct McpReply {
    int status = 200;  // For HTTP.
    std::string body;  // Empty where there is nothing to say.
    bool opens_session = false;
};

// An error that belongs to no request.
McpReply refusal(int status, std::string_view message);

struct Caller {
    std::string scope;           // Within which its request ids are unique.
    const Head* head = nullptr;  // Of an HTTP request.
    Patience patience;
    pollfd hangup{.fd = -1};  // Cancels a stateless request.
};

class McpServer {
public:
    explicit McpServer(ToolProxy& proxy) : proxy_(proxy) {}

    // Does all that is quick, in the order of arrival, so that a cancellation always finds its call.
    // The result does the rest, on any thread.
    using Work = std::function<McpReply()>;
    Work accept(std::string_view text, const Caller& caller);

private:
    Work accept_batch(json::array& messages, const Caller& caller);
    Work accept_message(json::value& message, const Caller& caller);
    Work accept_call(json::value& message, bool is_stateless, const Caller& caller);
    json::object list_tools() const;
    void cancel(const std::string& key);

    ToolProxy& proxy_;
    Turnstile large_messages_{2};  // Parsed, one can take twenty times its size.
    std::mutex mutex_;
    std::multimap<std::string, std::weak_ptr<Latch>> calls_;  // By scope and request id.
};

}  // namespace devs
