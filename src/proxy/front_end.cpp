#include "proxy/front_end.hpp"

#include "proxy/forwarder.hpp"
#include "proxy/http_relay.hpp"
#include "proxy/opening.hpp"

namespace devs {
namespace {

using Kind = Opening::Kind;

// A refused client that waits for the server's greeting gets its reset after this long.
constexpr Duration refusal_delay(250);

class FrontEnd {
public:
    FrontEnd(Connection& connection, Target meant, std::optional<Address> address)
        : connection_(connection),
          context_(connection.context),
          client_(connection.client),
          meant_(std::move(meant)),
          address_(address),
          attempt_(meant_, "TCP") {}

    // Returns the relay to run, if any. Our own frames are then gone while the connection lasts.
    Task<Task<>> open() {
        std::optional<TlsAlert> alert;
        try {
            co_await watch_opening();
            co_await route();
            co_return std::move(relay_);
        } catch (const Refused& refused) {
            context_.recorder.blocked(attempt_, refused.why);
            alert =
                refused.why.reason == Refusal::http2_only ? TlsAlert::no_application_protocol : TlsAlert::access_denied;
        } catch (const UpstreamError& error) {
            context_.recorder.failed(meant_, error.what());
            alert = TlsAlert::internal_error;
        }
        connection_.drop_upstream();
        if (opening_.is_tls()) co_await connection_.answer_and_close(tls_alert(*alert));
        co_return Task<>();
    }

private:
    // Whether any protocol may pass to where the client meant to go, with no name to show for it.
    bool is_open() const {
        const auto verdict = context_.policy->decide(meant_);
        const auto* allowed = std::get_if<Allowed>(&verdict);
        return allowed != nullptr && !allowed->inspect && (!meant_.is_web() || has_address_rule(*allowed));
    }

    bool has_address_rule(const Allowed& allowed) const {
        return meant_.address() != nullptr && allowed.rule != Policy::learning_rule;
    }

    Task<> watch_opening() {
        const bool open = is_open();
        if (client_.buffered().empty()) client_.try_fill();
        opening_ = read_opening(client_.buffered());
        if (open && opening_.needs_more() && !connection_.upstream) co_await dial_early();

        if (open && connection_.upstream) co_return co_await watch_both_ends();
        const bool is_hopeless = !meant_.is_web() && std::holds_alternative<Blocked>(context_.policy->decide(meant_));
        std::optional<Alarm> patience;
        if (is_hopeless || early_failure_) patience.emplace(context_.loop, refusal_delay, [this] { stop_waiting(); });
        while (opening_.needs_more() && !client_.at_end()) {
            const bool woken = co_await client_.socket().try_readable();
            if (!woken) break;
            if (client_.try_fill()) opening_ = read_opening(client_.buffered());
        }
    }

    void stop_waiting() {
        if (client_.buffered().empty()) client_.socket().cancel();
    }

    // The server may be the one to speak first. A failure is kept until we know in which protocol to report it.
    Task<> dial_early() {
        try {
            connection_.admit(meant_, attempt_);
            co_await connection_.dial(meant_, false, address_);
        } catch (const Refused&) {
            early_failure_ = std::current_exception();
        } catch (const UpstreamError&) {
            early_failure_ = std::current_exception();
        }
    }

    // Bytes that are not yet HTTP or TLS go on at once, since the client may be waiting for an answer to them.
    // They name no host, and if they do become one of the two, that connection is dropped and dialled anew.
    Task<> watch_both_ends() {
        auto& upstream = *connection_.upstream;
        connection_.lift_time_limit();
        while (opening_.needs_more() && !client_.at_end() && upstream.buffered().empty() && !upstream.at_end()) {
            if (opening_.kind == Kind::undecided && passed_early_ < client_.buffered().size()) {
                co_await upstream.write(client_.buffered().substr(passed_early_));
                passed_early_ = client_.buffered().size();
            }
            co_await either_readable(context_.loop, client_.socket(), upstream.socket());
            if (client_.try_fill()) opening_ = read_opening(client_.buffered());
            if (opening_.needs_more()) upstream.try_fill();
        }
        // A server that greets is neither HTTP nor TLS; one that answers half a hello has ended the matter.
        if (opening_.needs_more()) opening_ = {Kind::other};
    }

    Task<> route() {
        // Browsers and pools open connections that they never use.
        if (client_.buffered().empty() && !connection_.upstream && !early_failure_ &&
            std::holds_alternative<Allowed>(context_.policy->decide(meant_)) && !is_open()) {
            co_return connection_.finish();
        }
        if (opening_.is_tls()) attempt_.method = "TLS";
        const bool by_address = meant_.address() != nullptr && is_open() &&
                                has_address_rule(std::get<Allowed>(context_.policy->decide(meant_)));
        const auto named = co_await claimed_host();
        if (by_address && !(named && needs_judging(*named))) co_return co_await pass_through();
        if (opening_.kind == Kind::http) {
            if (passed_early_ > 0) connection_.drop_upstream();
            relay_ = relay_http(connection_, {Entrance::Kind::plain, meant_, address_});
            co_return;
        }
        if (opening_.kind == Kind::malformed_tls) throw Refused{{Refusal::bad_request}};
        if (opening_.server_name) co_return co_await serve_tls(named);
        if (is_open()) co_return co_await pass_through();

        const bool inspect = require_allowed(context_.policy->decide(meant_)).inspect;
        // TLS has no way to name an address.
        if (opening_.is_tls() && (meant_.address() != nullptr || !meant_.is_web())) {
            co_return co_await serve_tls(meant_.host);
        }
        if (opening_.http2_only && inspect) throw Refused{{Refusal::http2_only}};
        throw Refused{{Refusal::unnamed, address_ && !inspect ? Target{*address_, meant_.port}.text() : ""}};
    }

    // The host in the hello or in the first request, if it is a valid one.
    Task<std::optional<Host>> claimed_host() {
        if (opening_.server_name) co_return parse_host(*opening_.server_name);
        if (opening_.kind != Kind::http || meant_.address() == nullptr || passed_early_ > 0) co_return std::nullopt;
        try {
            const auto size = co_await await_head(client_, max_request_head, 431);
            const auto host = size ? RequestHead(client_.buffered().substr(0, *size)).host : std::nullopt;
            co_return parse_host(Authority(host.value_or("")).host);
        } catch (const HttpError&) {
            co_return std::nullopt;
        }
    }

    // An address rule passes any protocol, but not a name that is denied or inspected.
    bool needs_judging(const Host& host) const {
        const auto verdict = context_.policy->decide({host, meant_.port});
        const auto* blocked = std::get_if<Blocked>(&verdict);
        return blocked != nullptr ? blocked->reason == Refusal::denied : std::get<Allowed>(verdict).inspect;
    }

    Task<> pass_through() {
        std::optional<std::string> answer;
        try {
            if (early_failure_) std::rethrow_exception(early_failure_);
            connection_.admit(meant_, attempt_);
            if (!connection_.route || connection_.route->target != meant_) {
                passed_early_ = 0;
                co_await connection_.dial(meant_, false, address_);
            }
        } catch (...) {
            if (opening_.kind != Kind::http) throw;
            answer = report_http_failure(context_.recorder, attempt_, meant_);
        }
        if (answer) co_return co_await connection_.answer_and_close(*answer);
        client_.consume(passed_early_);
        relay_ = connection_.tunnel();
    }

    Task<> serve_tls(std::optional<Host> named) {
        if (!named) {
            attempt_ = Attempt(*opening_.server_name, meant_.port, "TLS");
            throw Refused{{Refusal::bad_name}};
        }
        if (*named != meant_.host && !(address_ && address_->is_loopback() && host_text(*named) == "localhost")) {
            meant_.host = *named;
            early_failure_ = nullptr;
        }
        attempt_ = Attempt(meant_, "TLS");
        const auto verdict = context_.policy->decide(meant_);
        const auto* allowed = std::get_if<Allowed>(&verdict);
        if (allowed == nullptr || !allowed->inspect) co_return co_await pass_through();
        if (opening_.http2_only) throw Refused{{Refusal::http2_only}};

        connection_.drop_upstream();
        try {
            co_await client_.start_tls(context_.authority->accept(*named));
        } catch (const Error& error) {
            if (contains(error.what(), "alert")) {
                context_.recorder.note(cat("a client did not accept the session's certificate for ", meant_.text(),
                                           "; point it at $SSL_CERT_FILE, or use a plain --allow rule"));
            }
            co_return;
        }
        relay_ = relay_http(connection_, {Entrance::Kind::bound, meant_, address_, named});
    }

    Connection& connection_;
    ProxyContext& context_;
    Stream& client_;
    Target meant_;
    std::optional<Address> address_;
    Attempt attempt_;
    Opening opening_;
    std::size_t passed_early_ = 0;
    std::exception_ptr early_failure_;
    Task<> relay_;
};

// The address itself where a rule allows it; else the name that most likely led there.
Target meant_by(ProxyContext& context, const Endpoint& destination) {
    Target literal{destination.address, destination.port};
    const auto verdict = context.policy->decide(literal);
    const auto* allowed = std::get_if<Allowed>(&verdict);
    if (allowed != nullptr && allowed->rule != Policy::learning_rule) return literal;
    const auto names = context.book.names_of(destination.address);
    for (const auto& name : names) {
        Target named{name, destination.port};
        if (std::holds_alternative<Allowed>(context.policy->decide(named))) return named;
    }
    return names.empty() ? literal : Target{names.front(), destination.port};
}

Task<Task<>> open_front_end(Connection& connection, Target meant, std::optional<Address> address) {
    FrontEnd front_end(connection, std::move(meant), address);
    co_return co_await front_end.open();
}

}  // namespace

Task<> serve_transparent(Connection& connection, Endpoint destination) {
    auto relay = co_await open_front_end(connection, meant_by(connection.context, destination), destination.address);
    if (relay.valid()) co_await std::move(relay);
}

Task<> serve_explicit(Connection& connection) {
    auto& context = connection.context;
    auto& client = connection.client;
    Attempt attempt("(proxy)", 0, "CONNECT");
    Target target;
    std::optional<std::string> refusal;
    try {
        const auto size = co_await await_head(client, max_request_head, 431);
        if (!size) co_return connection.finish();
        if (!client.buffered().starts_with("CONNECT ")) {
            Entrance entrance{Entrance::Kind::explicit_proxy};
            co_return co_await relay_http(connection, std::move(entrance));
        }
        const RequestHead head(client.buffered().substr(0, *size));
        attempt = Attempt(head.target, 0, "CONNECT");
        const auto asked = parse_target(head.target, 0);
        if (!asked) throw Refused{{Refusal::bad_name}};
        target = *asked;
        attempt = Attempt(target, "CONNECT");
        // An inspected host is dialled only for a request that is allowed.
        if (!connection.admit(target, attempt).inspect) co_await connection.dial(target, false);
        client.consume(*size);
    } catch (...) {
        refusal = report_http_failure(context.recorder, attempt, target);
    }
    if (refusal) co_return co_await connection.answer_and_close(*refusal);

    co_await client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    auto relay = co_await open_front_end(connection, target, std::nullopt);
    if (relay.valid()) co_await std::move(relay);
}

}  // namespace devs
