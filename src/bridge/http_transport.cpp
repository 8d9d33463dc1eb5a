#include "bridge/http_transport.hpp"

#include <sys/socket.h>

#include "base/digest.hpp"
#include "base/openssl.hpp"
#include "bridge/wire.hpp"
#include "policy/host.hpp"

namespace devs {
namespace {

using namespace std::chrono_literals;

// Any local user can connect, and must not be able to hold a place for long without the token.
constexpr Duration time_for_stranger = 5s;
constexpr Duration time_for_client = 120s;
constexpr Duration time_to_linger = 2s;

std::string_view phrase_of(int status) {
    static const std::map<int, std::string_view> phrases{{200, "OK"},
                                                         {202, "Accepted"},
                                                         {204, "No Content"},
                                                         {401, "Unauthorized"},
                                                         {403, "Forbidden"},
                                                         {404, "Not Found"},
                                                         {405, "Method Not Allowed"},
                                                         {413, "Content Too Large"},
                                                         {415, "Unsupported Media Type"},
                                                         {431, "Request Header Fields Too Large"}};
    const auto found = phrases.find(status);
    return found == phrases.end() ? "Bad Request" : found->second;
}

// With any port, since a tunnel may have changed that.
bool names_loopback(std::string_view host) {
    const auto colon = host.rfind(':');
    if (colon != std::string_view::npos && parse_number(host.substr(colon + 1))) host = host.substr(0, colon);
    return matches_any("localhost 127.0.0.1 [::1]", to_lower(host));
}

bool bears_token(const Head& head, std::string_view token) {
    const auto words = split(head.field("authorization").value_or(""), " ");
    return words.size() == 2 && equals_ignoring_case(words[0], "bearer") && words[1].size() == token.size() &&
           CRYPTO_memcmp(words[1].data(), token.data(), token.size()) == 0;
}

struct Body {
    std::shared_ptr<const void> place;  // Of a large one.
    std::string text;
};

class Connection {
public:
    Connection(McpServer& server, const HttpAccess& access, int socket, const Turnstile& large_reads,
               const Patience& patience)
        : server_(server),
          access_(access),
          socket_(socket),
          large_reads_(large_reads),
          patience_(patience),
          reader_(socket) {}

    void serve() {
        try {
            for (auto time = time_for_stranger; serve_request(patience_.within(time));) time = time_for_client;
        } catch (const HttpError& error) {
            headers_ += "Connection: close\r\n";
            respond(refusal(error.code(), error.what()));
        }
        linger();
    }

private:
    // False where no other may follow.
    bool serve_request(const Patience& patience) {
        headers_.clear();
        const auto text = read_head(patience);
        if (text.empty()) return false;
        const RequestHead head(text);
        check_origin(head);
        if (head.target.substr(0, head.target.find('?')) != "/mcp") throw HttpError(404, "the endpoint is /mcp");
        if (head.method == "OPTIONS" && head.field("origin")) {
            answer_preflight(head);
            return false;
        }
        check_request(head);
        const Caller caller{.scope = cat(head.field("mcp-session-id").value_or("")),
                            .head = &head,
                            .patience = patience_,
                            .hangup = {.fd = socket_, .events = POLLRDHUP}};
        const auto work = server_.accept(read_body(head).text, caller);
        const auto reply = work();
        const bool is_last =
            head.version == "HTTP/1.0" || contains(to_lower(head.field("connection").value_or("")), "close");
        headers_ += is_last ? "Connection: close\r\n" : "Keep-Alive: timeout=60\r\n";
        // It only keeps one client's request ids apart from another's; the token is what grants access.
        if (reply.opens_session) headers_ += cat("Mcp-Session-Id: ", random_uuid(), "\r\n");
        respond(reply);
        return !is_last;
    }

    std::string read_head(const Patience& patience) {
        std::string text;
        try {
            for (std::size_t scanned = 0; !find_head_end(text, scanned);) {
                const auto line = reader_.line(max_request_head - std::min(text.size(), max_request_head), patience);
                if (line.empty()) return "";
                if (!text.empty() || line != "\r\n") text += line;
            }
        } catch (const TooLong&) {
            throw HttpError(431, "the request's head is too long");
        }
        return text;
    }

    // A page on another site can reach localhost, directly or by pointing its own name at it.
    void check_origin(const RequestHead& head) {
        if (!head.host || !names_loopback(*head.host)) throw HttpError(403, "the Host must be localhost or 127.0.0.1");
        const auto origin = head.field("origin");
        if (!origin) return;
        const Url page(*origin);
        if (page.scheme == "http" && names_loopback(page.authority) &&
            Authority(page.authority).port == Authority(*head.host).port) {
            return;
        }
        if (std::ranges::count(access_.origins, *origin) == 0) {
            throw HttpError(403, "this Origin is not allowed; --mcp-origin allows one");
        }
        headers_ += cat("Access-Control-Allow-Origin: ", *origin,
                        "\r\nAccess-Control-Expose-Headers: Mcp-Session-Id, WWW-Authenticate\r\nVary: Origin\r\n");
    }

    // A browser sends no token with this.
    void answer_preflight(const RequestHead& head) {
        headers_ += cat("Access-Control-Allow-Methods: POST, GET, DELETE\r\nAccess-Control-Allow-Headers: ",
                        head.field("access-control-request-headers").value_or("authorization"),
                        "\r\nAccess-Control-Allow-Private-Network: true\r\nAccess-Control-Max-Age: 600\r\n"
                        "Connection: close\r\n");
        respond({204});
    }

    void check_request(const RequestHead& head) {
        if (!bears_token(head, access_.token)) {
            headers_ += "WWW-Authenticate: Bearer\r\n";
            throw HttpError(401, "send the session's token as \"Authorization: Bearer TOKEN\"");
        }
        if (head.method != "POST") {
            headers_ += "Allow: POST\r\n";
            throw HttpError(405, "send each message with POST");
        }
        const auto type = head.field("content-type").value_or("");
        if (!equals_ignoring_case(trim(type.substr(0, type.find(';'))), "application/json")) {
            throw HttpError(415, "the Content-Type must be application/json");
        }
    }

    Body read_body(const RequestHead& head) {
        auto patience = patience_.within(time_for_client);
        const auto next_line = [&] { return reader_.line(max_request_head, patience); };
        Body body;
        const auto take = [&](std::uint64_t size) {
            if (size > max_message_size - body.text.size()) throw HttpError(413, "a message may have at most 16 MB");
            if (!body.place && body.text.size() + size > large_message_size) {
                body.place = large_reads_.enter(patience_);
                patience = patience_.within(time_for_client);  // The wait was not the client's doing.
            }
            reader_.take(size, body.text, patience);
        };
        if (head.framing.length <= max_message_size &&
            equals_ignoring_case(head.field("expect").value_or(""), "100-continue")) {
            send_all(socket_, "HTTP/1.1 100 Continue\r\n\r\n", patience);
        }
        take(head.framing.length);
        if (head.framing.kind != Framing::Kind::chunked) return body;
        while (const auto size = parse_chunk_size(next_line())) {
            take(size);
            if (next_line() != "\r\n") throw HttpError(400, "a chunk is longer than it says");
        }
        for (auto line = next_line(); line != "\r\n"; line = next_line()) parse_field(line);
        return body;
    }

    // A cancelled call has no answer, which only a stream of no events can say.
    void respond(const McpReply& reply) {
        if (!reply.body.empty()) headers_ += "Content-Type: application/json\r\n";
        if (reply.body.empty() && reply.status == 200) headers_ += "Content-Type: text/event-stream\r\n";
        if (reply.status != 204) headers_ += cat("Content-Length: ", reply.body.size(), "\r\n");
        send_all(socket_,
                 cat("HTTP/1.1 ", reply.status, ' ', phrase_of(reply.status), "\r\n", headers_, "\r\n", reply.body),
                 patience_.within(time_for_client));
    }

    // A close with unread input is a reset, which could overtake the refusal.
    void linger() {
        ::shutdown(socket_, SHUT_WR);
        const auto patience = patience_.within(time_to_linger);
        do {
            patience.wait(socket_, POLLIN);
        } while (::recv(socket_, nullptr, max_message_size, MSG_TRUNC) > 0);
    }

    McpServer& server_;
    const HttpAccess& access_;
    int socket_;
    const Turnstile& large_reads_;
    const Patience& patience_;
    WireReader reader_;
    std::string headers_;  // Of the response that is being made.
};

}  // namespace

void serve_http(McpServer& server, const HttpAccess& access, int socket, const Turnstile& large_reads,
                const Patience& patience) {
    Connection(server, access, socket, large_reads, patience).serve();
}

}  // namespace devs
