#include "proxy/http_relay.hpp"

#include "proxy/forwarder.hpp"

namespace devs {
namespace {

constexpr std::size_t max_pipelined = 256;

std::string failure_response(int status, std::string_view reason, bool is_head) {
    return final_response(status, cat("devs-sandbox: ", printable(reason), '\n'), is_head);
}

class HttpRelay {
public:
    HttpRelay(Connection& connection, Entrance entrance)
        : connection_(connection),
          context_(connection.context),
          client_(connection.client),
          entrance_(std::move(entrance)),
          attempt_(entrance_.target, "HTTP"),
          changed_(context_.loop) {}

    Task<> run() {
        co_await read_request();
        while (head_ && !last_words_ && !connection_.has_failed()) {
            co_await open_upstream();
            if (last_words_) break;
            leaving_upstream_ = upstream_ended_ = has_responded_ = false;
            co_await connection_.exchange(send_requests(), return_responses());
            if (!leaving_upstream_) break;
        }
        if (last_words_ && !connection_.has_failed()) {
            connection_.drop_upstream();
            co_await connection_.answer_and_close(*last_words_);
        }
        connection_.finish();
    }

private:
    struct Awaited {
        bool is_head = false;
        bool upgrade = false;
        bool carries_secret = false;
    };

    // Leaves the judged request in `head_`, still in the client's buffer; or the refusal in `last_words_`;
    // or neither, at the end of the stream.
    Task<> read_request() {
        head_.reset();
        try {
            const auto size = co_await await_head(client_, max_request_head, 431);
            if (!size) co_return;
            connection_.lift_time_limit();
            head_.emplace(client_.buffered().substr(0, *size));
            judged_ = judge_request(connection_, entrance_, *head_, attempt_);
        } catch (const Refused&) {
            refuse();
        } catch (const HttpError&) {
            refuse();
        }
    }

    void refuse() { last_words_ = report_http_failure(context_.recorder, attempt_, judged_.target); }

    // TRACE would echo the upstream proxy's password, and proxies pass no upgrade.
    bool suits_a_proxy() const {
        return !client_.is_tls() && !judged_.upgrade && !equals_ignoring_case(head_->method, "TRACE");
    }

    bool can_use_upstream() const {
        const auto& route = connection_.route;
        return route && route->target == judged_.target && connection_.upstream->socket().is_open() &&
               (route->takes_requests == nullptr || suits_a_proxy());
    }

    Task<> open_upstream() {
        if (can_use_upstream()) co_return;
        try {
            co_await connection_.dial(judged_.target, suits_a_proxy(), entrance_.address);
            if (client_.is_tls()) co_await secure_upstream();
        } catch (const Refused&) {
            refuse();
        } catch (const UpstreamError&) {
            refuse();
        }
    }

    Task<> secure_upstream() {
        bool late = false;
        const Alarm alarm(context_.loop, std::chrono::seconds(15), [&] {
            late = true;
            connection_.upstream->socket().close();
        });
        try {
            co_await connection_.upstream->start_tls(
                context_.trust->connect(entrance_.tls_name.value_or(judged_.target.host)));
        } catch (const std::exception& error) {
            throw UpstreamError(late ? 504 : 502, late ? "the server did not finish the TLS handshake" : error.what());
        }
    }

    Task<> send_requests() {
        try {
            while (head_ && !last_words_ && can_use_upstream()) {
                while (awaited_.size() >= max_pipelined && !upstream_ended_) co_await changed_.wait();
                if (upstream_ended_) break;
                co_await send_request();
                if (upgraded_ || leaving_upstream_) co_return;
                head_.reset();
                if (client_.is_idle()) co_await client_.wake();
                co_await read_request();
            }
            co_await leave_upstream();
        } catch (const std::exception&) {
            if (!leaving_upstream_) throw;  // Else it is the other direction that stopped us.
        }
    }

    Task<> send_request() {
        auto& upstream = *connection_.upstream;
        const auto outgoing = rewrite_head(connection_, entrance_, *head_, judged_);
        awaited_.push_back({head_->method == "HEAD", judged_.upgrade, outgoing.carries_secret});
        client_.consume(head_->text.size());
        Forwarder forwarder(client_, upstream);
        try {
            co_await forwarder.message(outgoing.text.empty() ? head_->text : outgoing.text, head_->framing);
        } catch (const HttpError&) {
            // The server has half a request and must not see a clean end of it.
            if (awaited_.size() > 1 || is_responding_) throw;
            refuse();
            leaving_upstream_ = true;
            upstream.socket().close();
            co_return;
        }
        // Nothing more passes until the server has said whether it is still HTTP.
        while (judged_.upgrade && !awaited_.empty() && !upstream_ended_) co_await changed_.wait();
        if (upgraded_) co_await forwarder.rest();
    }

    Task<> leave_upstream() {
        auto& upstream = *connection_.upstream;
        if (!head_ && !last_words_) co_return co_await upstream.finish(&client_);
        while (!awaited_.empty() && !upstream_ended_) co_await changed_.wait();
        if (leaving_upstream_) co_return;
        if (upstream_ended_) {
            last_words_.reset();  // The client has been sent the end of the stream, and will try again.
            co_return;
        }
        leaving_upstream_ = true;
        upstream.close_cleanly();
    }

    Task<> return_responses() {
        try {
            for (bool more = true; more;) {
                if (connection_.upstream->is_idle()) co_await connection_.upstream->wake();
                more = co_await return_response();
            }
        } catch (const WriteError&) {
            end_upstream();
            throw;
        } catch (const std::exception& error) {
            if (leaving_upstream_) co_return;
            end_upstream();
            // On a connection that has been used, clients expect the server's own close, and try again.
            const bool is_ours = dynamic_cast<const HttpError*>(&error) || dynamic_cast<const UpstreamError*>(&error);
            if (awaited_.empty() || is_responding_ || (has_responded_ && !is_ours)) throw;
            report_upstream_failure(error);
        }
        end_upstream();
    }

    void end_upstream() {
        upstream_ended_ = true;
        changed_.notify();
    }

    void report_upstream_failure(const std::exception& error) {
        const auto* known = dynamic_cast<const UpstreamError*>(&error);
        context_.recorder.failed(connection_.route->target, error.what());
        last_words_ = failure_response(known != nullptr ? known->code() : 502, error.what(), awaited_.front().is_head);
        leaving_upstream_ = true;
        connection_.upstream->socket().close();
        client_.socket().cancel();
    }

    // False once nothing more can come.
    Task<bool> return_response() {
        auto& upstream = *connection_.upstream;
        const auto size = co_await await_head(upstream, max_response_head, 502);
        if (!size) {
            if (!upstream.buffered().empty() || (!awaited_.empty() && !has_responded_)) {
                fail("the server closed the connection without a reply");
            }
            end_upstream();
            co_await client_.finish(&upstream);
            co_return false;
        }
        // Servers send a 408 unasked before they close an idle connection.
        const auto asked = awaited_.empty() ? Awaited() : awaited_.front();
        const ResponseHead head(upstream.buffered().substr(0, *size), asked.is_head);
        std::optional<Redactor> redactor;
        if (upstream.is_tls() && context_.secrets.any_for(connection_.route->target)) {
            redactor = context_.secrets.redactor();
        }
        check_response(head, asked);
        const bool reads_frames = redactor && equals_ignoring_case(head.field("upgrade").value_or(""), "websocket");
        Forwarder forwarder(upstream, client_, std::move(redactor));
        upstream.consume(*size);

        is_responding_ = true;
        const bool is_last = equals_ignoring_case(head.field("connection").value_or(""), "close");
        co_await forwarder.message(head.text, head.framing, is_last);
        is_responding_ = false;
        if (head.status < 200 && head.status != 101) co_return true;
        has_responded_ = true;
        upgraded_ = head.status == 101;
        if (!awaited_.empty()) awaited_.erase(awaited_.begin());
        changed_.notify();
        if (!upgraded_) co_return head.framing.kind != Framing::Kind::until_close;
        if (reads_frames) {
            co_await forwarder.websocket_frames();
        } else {
            co_await forwarder.rest();
        }
        co_return false;
    }

    void check_response(const ResponseHead& head, const Awaited& asked) const {
        if (head.status == 101 && !asked.upgrade) throw HttpError(502, "the server switched protocols unasked");
        // The proxy's own pages are not the host's answer, and may quote the request with its password.
        if (connection_.route->takes_requests != nullptr && (head.status == 407 || head.field("x-squid-error"))) {
            throw proxy_refusal(head.status);
        }
        const bool is_encoded =
            !equals_ignoring_case(head.field("content-encoding").value_or("identity"), "identity") ||
            !equals_ignoring_case(head.field("transfer-encoding").value_or("chunked"), "chunked");
        if (asked.carries_secret && is_encoded && !head.framing.is_empty()) {
            throw HttpError(502, "the reply is compressed against our request, and so cannot be checked for secrets");
        }
    }

    Connection& connection_;
    ProxyContext& context_;
    Stream& client_;
    Entrance entrance_;

    std::optional<RequestHead> head_;
    JudgedRequest judged_;
    Attempt attempt_;
    std::optional<std::string> last_words_;

    Notifier changed_;
    std::vector<Awaited> awaited_;
    bool leaving_upstream_ = false;  // We end this upstream, and the client's connection goes on.
    bool upstream_ended_ = false;
    bool is_responding_ = false;
    bool has_responded_ = false;
    bool upgraded_ = false;
};

}  // namespace

std::string report_http_failure(Recorder& recorder, const Attempt& attempt, const Target& target) {
    const bool is_head = attempt.method == "HEAD";
    try {
        throw;
    } catch (const Refused& refused) {
        recorder.blocked(attempt, refused.why);
        return final_response(403, blocked_body, is_head);
    } catch (const HttpError& error) {
        recorder.blocked(attempt, {Refusal::bad_request});
        return failure_response(error.code(), error.what(), is_head);
    } catch (const UpstreamError& error) {
        recorder.failed(target, error.what());
        return failure_response(error.code(), error.what(), is_head);
    }
}

Task<> relay_http(Connection& connection, Entrance entrance) {
    HttpRelay relay(connection, std::move(entrance));
    co_await relay.run();
}

}  // namespace devs
