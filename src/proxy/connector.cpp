#include "proxy/connector.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <list>

#include "io/socket.hpp"
#include "io/sockets.hpp"

namespace devs {
namespace {

constexpr Duration head_start(250);
constexpr Duration connect_limit = std::chrono::seconds(15);

struct Race {
    explicit Race(Loop& loop) : changed(loop) {}
    Notifier changed;
    std::list<Socket> attempts;
    std::size_t running = 0;
    std::optional<Connected> winner;
    int error = EHOSTUNREACH;
};

Task<> await_attempt(std::shared_ptr<Race> race, Socket& socket, Endpoint peer) {
    co_await socket.writable();
    int error = EBADF;
    socklen_t size = sizeof error;
    ::getsockopt(socket.fd(), SOL_SOCKET, SO_ERROR, &error, &size);
    if (error != 0) {
        race->error = error;
    } else if (!race->winner) {
        race->winner = Connected{socket.release(), peer};
    }
    --race->running;
    race->changed.notify();
}

void start_attempt(Loop& loop, const std::shared_ptr<Race>& race, const Endpoint& peer, const MakeSocket& make_socket) {
    const SocketAddress address(peer.address.bytes(), peer.port);
    auto socket = make_socket(address.family());
    if (socket) {
        tune_for_relay(socket.get());
        // The client's own keep-alives end with us, and a NAT on the way would forget an idle connection.
        set_option(socket.get(), IPPROTO_TCP, TCP_KEEPIDLE, 60);
        set_option(socket.get(), SOL_SOCKET, SO_KEEPALIVE, 1);
    }
    // A peer on this machine has answered by the time the first call returns, and the second call says so.
    const auto connect = [&] { return ::connect(socket.get(), address.get(), address.size) == 0; };
    if (socket && (connect() || (errno == EINPROGRESS && connect()))) {
        race->winner = Connected{std::move(socket), peer};
    } else if (socket && errno == EALREADY) {
        ++race->running;
        spawn(loop, await_attempt(race, race->attempts.emplace_back(loop, std::move(socket)), peer));
    } else if (race->error != ECONNREFUSED) {
        race->error = errno;
    }
}

}  // namespace

Fd make_host_socket(int family) {
    return Fd(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

Task<Connected> connect_to_first(Loop& loop, std::vector<Endpoint> candidates, const MakeSocket& make_socket) {
    const auto race = std::make_shared<Race>(loop);
    const auto deadline = Clock::now() + connect_limit;
    const auto wake = [&] { race->changed.notify(); };
    for (auto next = candidates.begin(); !race->winner && Clock::now() < deadline;) {
        if (next != candidates.end()) start_attempt(loop, race, *next++, make_socket);
        if (race->running == 0 && next == candidates.end()) break;
        if (race->running == 0 || race->winner) continue;
        const auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
        const Alarm alarm(loop, next == candidates.end() ? left : head_start, wake);
        co_await race->changed.wait();
    }
    for (auto& attempt : race->attempts) attempt.close();
    if (race->winner) co_return *std::move(race->winner);
    if (race->running > 0 || race->error == ETIMEDOUT) throw UpstreamError(504, "the server did not answer");
    throw UpstreamError(502, cat("cannot connect: ", std::strerror(race->error)));
}

}  // namespace devs
