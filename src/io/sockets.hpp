// Socket calls that need no event loop.
#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace devs {

class SocketAddress {
public:
    SocketAddress() = default;
    SocketAddress(std::string_view address_bytes, std::uint16_t port);  // 4 bytes or 16.

    // By way of the folder's descriptor, since a socket's path may have only 107 characters.
    static SocketAddress in_folder(int folder, const std::string& name);
    static SocketAddress local_end_of(int socket);
    // Where the client meant to go before nftables redirected it.
    static SocketAddress original_destination_of(int socket);

    int family() const { return storage_.ss_family; }
    std::string_view bytes() const;
    std::uint16_t port() const;

    sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }
    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
    socklen_t size = sizeof(sockaddr_storage);

private:
    sockaddr_storage storage_{};
};

template <typename Value>
int set_option(int socket, int level, int name, const Value& value) {
    return ::setsockopt(socket, level, name, &value, sizeof value);
}

// Non-blocking, and listening if `type` is SOCK_STREAM. `[::]` takes both families.
// `socket` is one to use in place of a new one, such as one of another network namespace.
Fd bind_socket(const SocketAddress& address, int type, Fd socket = {});

// Whether a failure to bind a loopback address says no more than that IPv6 is turned off.
inline bool lacks_ipv6(bool ipv4, int error) {
    return !ipv4 && (error == EADDRNOTAVAIL || error == EAFNOSUPPORT);
}

Fd listen_in_folder(int folder, const std::string& name);  // SOCK_SEQPACKET.
ucred peer_of(int unix_socket);

// While this is on, a close, or our death, reaches the peer as a reset and not as a clean end of file.
void set_reset_on_close(int socket, bool on);

// For a relay's sockets; accepted ones inherit it from their listener.
void tune_for_relay(int socket);
// Its limit on unsent bytes costs a long, fast transfer a fifth of its speed.
void lift_send_limit(int socket);

// Whether the kernel may grow the receive buffer, as it does for a fast reader.
void set_buffer_growth(int socket, bool on);

// What has arrived of the peer's end, without reading up to it.
enum class PeerEnd { none, clean, reset };
PeerEnd peer_end_of(int socket);

// Bytes that have arrived and are not yet read; bytes written that the peer has not acknowledged.
std::size_t unread_bytes(int socket);
std::size_t unacknowledged_bytes(int socket);

}  // namespace devs
