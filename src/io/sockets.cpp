#include "io/sockets.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/un.h>

#include "base/error.hpp"

namespace devs {

SocketAddress::SocketAddress(std::string_view address_bytes, std::uint16_t port) {
    if (address_bytes.size() == sizeof(in_addr)) {
        sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
        std::memcpy(&address.sin_addr, address_bytes.data(), sizeof address.sin_addr);
        std::memcpy(&storage_, &address, size = sizeof address);
    } else {
        sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(port)};
        std::memcpy(&address.sin6_addr, address_bytes.data(), sizeof address.sin6_addr);
        std::memcpy(&storage_, &address, size = sizeof address);
    }
}

SocketAddress SocketAddress::in_folder(int folder, const std::string& name) {
    sockaddr_un named{.sun_family = AF_UNIX};
    cat("/proc/self/fd/", folder, '/', name).copy(named.sun_path, sizeof named.sun_path - 1);
    SocketAddress address;
    std::memcpy(address.get(), &named, address.size = sizeof named);
    return address;
}

SocketAddress SocketAddress::local_end_of(int socket) {
    SocketAddress address;
    check(::getsockname(socket, address.get(), &address.size), "find a socket's address");
    return address;
}

SocketAddress SocketAddress::original_destination_of(int socket) {
    constexpr int original_destination = 80;  // SO_ORIGINAL_DST and IP6T_SO_ORIGINAL_DST.
    SocketAddress address;
    if (::getsockopt(socket, SOL_IP, original_destination, address.get(), &address.size) != 0) {
        check(::getsockopt(socket, SOL_IPV6, original_destination, address.get(), &address.size),
              "find a connection's destination");
    }
    return address;
}

std::string_view SocketAddress::bytes() const {
    const auto* start = reinterpret_cast<const char*>(&storage_);
    if (family() == AF_INET) return {start + offsetof(sockaddr_in, sin_addr), sizeof(in_addr)};
    return {start + offsetof(sockaddr_in6, sin6_addr), sizeof(in6_addr)};
}

std::uint16_t SocketAddress::port() const {
    sockaddr_in address{};  // Both families keep the port in this place.
    std::memcpy(&address, &storage_, sizeof address);
    return ntohs(address.sin_port);
}

Fd bind_socket(const SocketAddress& address, int type, Fd socket) {
    if (!socket) {
        socket = Fd(check(::socket(address.family(), type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket"));
    }
    if (address.family() == AF_INET6) set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (type == SOCK_STREAM) set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    check(::bind(socket.get(), address.get(), address.size), "listen on port ", address.port());
    if (type == SOCK_STREAM) check(::listen(socket.get(), 4096), "listen on port ", address.port());
    return socket;
}

Fd listen_in_folder(int folder, const std::string& name) {
    Fd socket(check(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make a socket"));
    const auto address = SocketAddress::in_folder(folder, name);
    check(::bind(socket.get(), address.get(), address.size), "make the socket ", name);
    check(::listen(socket.get(), 1024), "listen on ", name);
    return socket;
}

ucred peer_of(int unix_socket) {
    ucred peer{.uid = static_cast<uid_t>(-1)};
    socklen_t size = sizeof peer;
    ::getsockopt(unix_socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

void set_reset_on_close(int socket, bool on) {
    set_option(socket, SOL_SOCKET, SO_LINGER, linger{.l_onoff = on ? 1 : 0, .l_linger = 0});
}

void tune_for_relay(int socket) {
    set_reset_on_close(socket, true);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    // Without this, each stalled reader pins megabytes of socket memory.
    set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 128 << 10);
}

void lift_send_limit(int socket) {
    set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 0);
}

void set_buffer_growth(int socket, bool on) {
    constexpr int receive_buffer_lock = 2;  // SOCK_RCVBUF_LOCK
    set_option(socket, SOL_SOCKET, SO_BUF_LOCK, on ? 0 : receive_buffer_lock);
}

PeerEnd peer_end_of(int socket) {
    pollfd ended{.fd = socket, .events = POLLRDHUP};
    if (::poll(&ended, 1, 0) == 0) return PeerEnd::none;
    return (ended.revents & POLLERR) == 0 ? PeerEnd::clean : PeerEnd::reset;
}

std::size_t unread_bytes(int socket) {
    int count = 0;
    return ::ioctl(socket, SIOCINQ, &count) == 0 ? count : 0;
}

std::size_t unacknowledged_bytes(int socket) {
    int count = 0;
    tcp_info info{};
    socklen_t size = sizeof info;
    // After a reset the count stays where it was, though nothing will be sent.
    if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.tcpi_state == TCP_CLOSE) return 0;
    if (::ioctl(socket, SIOCOUTQ, &count) != 0 || count == 0) return 0;
    const bool fin_counted = info.tcpi_state != TCP_ESTABLISHED && info.tcpi_state != TCP_CLOSE_WAIT;
    return count - (fin_counted ? 1 : 0);
}

}  // namespace devs
