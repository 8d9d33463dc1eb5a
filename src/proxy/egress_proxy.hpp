// Accepts the sandbox's connections and keeps account of them.
#pragma once

#include <list>

#include "proxy/connection.hpp"

namespace devs {

class EgressProxy {
public:
    EgressProxy(ProxyContext context, std::size_t max_connections)
        : context_(context), max_connections_(max_connections) {}

    void serve_redirected(Fd listener);  // Connections that nftables sent here.
    void serve_local(Fd listener);       // Connections meant for the listener's own address.
    void serve_explicit(Fd listener);

    // Relays the host's connections to `port` on the sandbox's loopback.
    void publish(Fd listener, Port port, MakeSocket make_sandbox_socket);

    // After a change of policy.
    void cut_refused_connections();

    // Once the command is gone: waits while what it sent is still on its way. False if some was left.
    Task<bool> drain();
    void close_all();

    Counters counters() const;  // With the bytes of the connections that are still open.

private:
    using Serve = std::function<Task<>(Connection&)>;

    void listen(Fd listener, Serve serve);
    bool make_room();
    Task<> sweep();

    ProxyContext context_;
    std::size_t max_connections_;
    std::list<Connection> connections_;
    std::vector<int> listeners_;
    bool sweeping_ = false;
};

}  // namespace devs
