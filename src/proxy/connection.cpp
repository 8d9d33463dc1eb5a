#include "proxy/connection.hpp"

#include "io/sockets.hpp"
#include "proxy/forwarder.hpp"

namespace devs {
namespace {

// How long a connection that has failed may go without delivering any of what it still holds.
constexpr Duration stall_limit = std::chrono::seconds(10);

}  // namespace

Allowed Connection::admit(const Target& target, const Attempt& attempt) {
    auto allowed = require_allowed(context.policy->decide(target));
    record_once(target, attempt, allowed);
    return allowed;
}

void Connection::record_once(const Target& target, const Attempt& attempt, const Allowed& allowed) {
    if (admitted_ == target) return;
    record(attempt, allowed);
    admitted_ = target;
}

void Connection::record(const Attempt& attempt, const Allowed& allowed) {
    if (!context.recorder.allowed(attempt, allowed)) throw Refused{{Refusal::unrecorded}};
}

Task<> Connection::dial(Target target, bool plain_http, std::optional<Address> preferred) {
    drop_upstream();
    dialling_ = true;
    try {
        auto dialled = co_await context.dialler.dial(target, plain_http, preferred);
        upstream = std::move(dialled.stream);
        route = std::move(dialled.route);
        context.recorder.opened(route->target);
    } catch (...) {
        dialling_ = false;
        throw;
    }
    dialling_ = false;
}

void Connection::adopt(Fd connected) {
    upstream = std::make_unique<Stream>(context.loop, std::move(connected));
}

void Connection::drop_upstream() {
    if (route) context.recorder.closed(route->target, upstream->sent(), upstream->received());
    route.reset();
    upstream.reset();
}

Task<> Connection::guarded(Task<> direction) {
    bool abort = false;
    try {
        co_await std::move(direction);
        co_return;
    } catch (const std::exception& error) {
        // After a failed write, what that peer had sent, an error page perhaps, still passes the other way.
        abort = dynamic_cast<const WriteError*>(&error) == nullptr;
    }
    failed_ = true;
    limit_time(stall_limit);
    if (abort) co_await settle();
}

// A reset discards what the socket has not yet sent, so it waits for that.
Task<> Connection::settle() {
    for (Duration pause(1);
         unacknowledged_bytes(client.socket().fd()) + unacknowledged_bytes(upstream->socket().fd()) > 0;
         pause = std::min(pause * 2, Duration(100))) {
        co_await sleep_for(context.loop, pause);
    }
    reset();
}

Task<> Connection::exchange(Task<> outward, Task<> inward) {
    co_await run_both(context.loop, guarded(std::move(outward)), guarded(std::move(inward)));
    if (failed_) co_await settle();
}

Task<> Connection::tunnel() {
    lift_time_limit();
    Forwarder outward(client, *upstream);
    Forwarder inward(*upstream, client);
    co_await exchange(outward.rest(), inward.rest());
    finish();
}

void Connection::finish() {
    client.close_cleanly();
    if (upstream) upstream->close_cleanly();
}

Task<> Connection::answer_and_close(std::string answer) {
    limit_time(stall_limit);
    co_await client.write(answer);
    co_await client.finish();
    set_reset_on_close(client.socket().fd(), false);
    for (bool more = true; more; more = co_await client.fill()) client.consume(client.buffered().size());
}

void Connection::reset() {
    client.socket().close();
    if (upstream) upstream->socket().close();
}

void Connection::abandon() {
    if (upstream && !failed_ && !has_undelivered_data() && (route || upstream->at_end())) finish();
    reset();
    if (route) context.recorder.closed(route->target, upstream->sent(), upstream->received());
    route.reset();
}

std::uint64_t Connection::progress() const {
    const auto delivered = [](const Stream& stream) {
        return stream.sent() - unacknowledged_bytes(stream.socket().fd());
    };
    return delivered(client) + (upstream ? delivered(*upstream) : 0);
}

void Connection::enforce_time_limit(Clock::time_point now) {
    if (!deadline_ || now < *deadline_) return;
    if (failed_ && std::exchange(progress_at_failure_, progress()) != progress()) return limit_time(stall_limit);
    reset();
}

bool Connection::is_still_permitted() {
    if (!route) return true;
    if (context.dialler.objection(*route)) return false;
    if (!request) return !std::get<Allowed>(context.policy->decide(route->target)).inspect;
    const Request latest{request->method, request->path, request->two_way};
    return std::holds_alternative<Allowed>(context.policy->decide(route->target, latest));
}

bool Connection::is_delivering() const {
    // A client that has sent only a hello or a GET, and has given up, loses nothing.
    const auto first = client.buffered();
    const bool only_asks = first.starts_with("\x16\x03") || first.starts_with("GET ") || first.starts_with("CONNECT ");
    return dialling_ ? !only_asks : upstream && upstream->sent() > 0;
}

bool Connection::has_undelivered_data() const {
    if (!client.socket().is_open()) return false;
    if (upstream && !route) {  // A published port: here the sandbox is the upstream.
        return unread_bytes(upstream->socket().fd()) + unacknowledged_bytes(client.socket().fd()) > 0;
    }
    if (upstream && unacknowledged_bytes(upstream->socket().fd()) > 0) return true;
    // The kernel goes on sending for a process that is gone, and its end of file comes last.
    if (peer_end_of(client.socket().fd()) == PeerEnd::none) return true;
    const bool has_taker = dialling_ || (upstream && !failed_);
    return unread_bytes(client.socket().fd()) > 0 || (has_taker && !client.buffered().empty());
}

}  // namespace devs
