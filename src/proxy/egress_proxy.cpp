#include "proxy/egress_proxy.hpp"

#include <netinet/tcp.h>

#include "io/sockets.hpp"
#include "proxy/front_end.hpp"

namespace devs {
namespace {

// How long the end of a run waits without progress: for a server that is slow to read, and otherwise.
constexpr Duration reader_patience = std::chrono::seconds(30);
constexpr Duration other_patience = std::chrono::seconds(2);

Endpoint endpoint_of(const SocketAddress& address) {
    return {Address::from_bytes(address.bytes()), address.port()};
}

Task<> serve_published(Connection& connection, Port port, const MakeSocket& make_socket) {
    std::vector<Endpoint> loopbacks{{Address::loopback(true), port}, {Address::loopback(false), port}};
    auto connected = co_await connect_to_first(connection.context.loop, std::move(loopbacks), make_socket);
    connection.adopt(std::move(connected.socket));
    co_await connection.tunnel();
}

}  // namespace

// Else clients that never finish their first message could hold every place.
bool EgressProxy::make_room() {
    const auto oldest = std::ranges::find_if(connections_, &Connection::is_opening);
    if (oldest != connections_.end()) oldest->reset();
    return oldest != connections_.end();
}

void EgressProxy::listen(Fd listener, Serve serve) {
    tune_for_relay(listener.get());
    // This hop has no loss and no delay, and the pacing of an inherited BBR would cost a fifth of its speed.
    ::setsockopt(listener.get(), IPPROTO_TCP, TCP_CONGESTION, "reno", 4);
    listeners_.push_back(listener.get());
    const auto accept = [this, serve = std::move(serve)](Fd client) {
        if (connections_.size() >= max_connections_ && !make_room()) {
            return context_.recorder.blocked(Attempt("(any)", 0, "TCP"), {Refusal::too_many});
        }
        const auto connection = connections_.emplace(connections_.end(), context_, std::move(client));
        connection->limit_time(Connection::opening_limit);
        const auto forget = [this, connection] { connections_.erase(connection); };
        try {
            spawn(context_.loop, serve(*connection), forget);
        } catch (const Error&) {
            forget();
        }
        if (!std::exchange(sweeping_, true)) spawn(context_.loop, sweep());
    };
    spawn(context_.loop, accept_forever(context_.loop, std::move(listener), accept));
}

void EgressProxy::serve_redirected(Fd listener) {
    listen(std::move(listener), [](Connection& connection) {
        const auto destination = SocketAddress::original_destination_of(connection.client.socket().fd());
        return serve_transparent(connection, endpoint_of(destination));
    });
}

void EgressProxy::serve_local(Fd listener) {
    listen(std::move(listener), [](Connection& connection) {
        return serve_transparent(connection, endpoint_of(SocketAddress::local_end_of(connection.client.socket().fd())));
    });
}

void EgressProxy::serve_explicit(Fd listener) {
    listen(std::move(listener), devs::serve_explicit);
}

void EgressProxy::publish(Fd listener, Port port, MakeSocket make_sandbox_socket) {
    listen(std::move(listener), [port, make_socket = std::move(make_sandbox_socket)](Connection& connection) {
        return serve_published(connection, port, make_socket);
    });
}

// One timer for all, and none while there is no connection.
Task<> EgressProxy::sweep() {
    while (!connections_.empty()) {
        co_await sleep_for(context_.loop, std::chrono::seconds(2));
        const auto now = Clock::now();
        for (auto& connection : connections_) connection.enforce_time_limit(now);
    }
    sweeping_ = false;
}

void EgressProxy::cut_refused_connections() {
    for (auto& connection : connections_) {
        if (!connection.is_still_permitted()) connection.reset();
    }
}

Task<bool> EgressProxy::drain() {
    std::uint64_t last_progress = 0;
    auto last_change = Clock::now();
    for (Duration pause(0);; pause = std::min(pause + Duration(1), Duration(20))) {
        bool pending = std::ranges::any_of(listeners_, [](int fd) { return wait_readable(fd, Duration(0)); });
        bool has_reader = false;
        std::uint64_t progress = 0;
        for (const auto& connection : connections_) {
            if (!connection.has_undelivered_data()) continue;
            pending = true;
            has_reader = has_reader || connection.is_delivering();
            progress += connection.progress();
        }
        if (!pending) co_return true;
        if (std::exchange(last_progress, progress) != progress) last_change = Clock::now();
        if (Clock::now() - last_change > (has_reader ? reader_patience : other_patience)) co_return !has_reader;
        co_await sleep_for(context_.loop, pause);
    }
}

Counters EgressProxy::counters() const {
    auto counters = context_.recorder.counters();
    for (const auto& connection : connections_) {
        if (!connection.route) continue;
        counters.bytes_sent += connection.upstream->sent();
        counters.bytes_received += connection.upstream->received();
    }
    return counters;
}

void EgressProxy::close_all() {
    for (auto& connection : connections_) connection.abandon();
}

}  // namespace devs
