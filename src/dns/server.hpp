#pragma once

#include "audit/recorder.hpp"
#include "dns/resolver.hpp"
#include "io/socket.hpp"
#include "io/sockets.hpp"

namespace devs {

// Serves the resolver to the sandbox over UDP and TCP.
class DnsServer {
public:
    // True where a name's real address is of no use to the client or unknown to us:
    // in a container, and behind an upstream proxy.
    using IsSynthetic = std::function<bool(const HostName&)>;

    DnsServer(Loop& loop, const SharedPolicy& policy, IsolatedDnsResolver& resolver, Recorder& recorder,
              IsSynthetic is_synthetic);

    void serve_udp(Fd socket);
    void serve_tcp(Fd listener);

private:
    std::optional<std::string> reply_now(const Query& query, std::size_t max_size);
    Task<std::string> reply_later(Query query, std::size_t max_size);
    std::string reply_with(const Query& query, const HostName& name, const Resolution& resolution,
                           std::size_t max_size);

    Task<> receive_datagrams(Fd bound);
    std::string reply_to_datagram(int socket, std::string_view packet, const SocketAddress& client);
    Task<> answer_datagram(int socket, Query query, SocketAddress client);
    Task<> converse(Fd accepted);

    Loop& loop_;
    const SharedPolicy& policy_;
    IsolatedDnsResolver& resolver_;
    Recorder& recorder_;
    IsSynthetic is_synthetic_;
    std::size_t waiting_ = 0;
    std::size_t conversations_ = 0;
};

}  // namespace devs
