#include "dns/upstream.hpp"

// Newer c-ares marks these calls as deprecated, but Debian 12's has no others.
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <sys/epoll.h>

#include "base/error.hpp"
#include "io/socket.hpp"

namespace devs {
namespace {

// One c-ares channel for one query, so that our deadline ends it and every retry with it.
// Its sockets are gathered in an epoll descriptor, which is all the loop has to watch.
class Exchange {
public:
    Exchange(Loop& loop, const DnsConfig& config)
        : sockets_(loop, Fd(check(::epoll_create1(EPOLL_CLOEXEC), "watch DNS sockets"))) {
        ares_options options{};
        options.flags = ARES_FLAG_NOALIASES;
        options.timeout = static_cast<int>(std::clamp<long>(config.timeout.count() * 2 / 5, 1, 2000));
        options.tries = 16;
        options.sock_state_cb = [](void* self, int fd, int reading, int writing) {
            static_cast<Exchange*>(self)->watch(fd, reading != 0, writing != 0);
        };
        options.sock_state_cb_data = this;
        // Enough retries to last until the deadline; each is twice as long as the one before.
        while (options.tries > 1 &&
               (long{options.timeout} << (options.tries - 1)) - options.timeout > config.timeout.count()) {
            --options.tries;
        }
        ares_channel channel = nullptr;
        constexpr int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;
        if (ares_init_options(&channel, &options, given) != ARES_SUCCESS) fail("cannot start c-ares");
        channel_.reset(channel);
        Strings servers;
        for (const auto& server : config.servers) servers.push_back(Target{server.address, server.port}.text());
        if (!servers.empty() && ares_set_servers_ports_csv(channel, join(servers, ",").c_str()) != ARES_SUCCESS) {
            fail("cannot set the DNS servers");
        }
    }

    void start(const HostName& name, RecordType type) {
        const ares_callback finish = [](void* self, int status, int, unsigned char* packet, int size) {
            auto& exchange = *static_cast<Exchange*>(self);
            exchange.done_ = true;
            exchange.status_ = status;
            if (packet != nullptr) exchange.packet_.assign(reinterpret_cast<char*>(packet), size);
        };
        // A bare `db` means `db` in the host's search domains, as it does outside.
        const auto ask = contains(name.text(), ".") ? ares_query : ares_search;
        ask(channel_.get(), name.text().c_str(), 1, static_cast<int>(type), finish, this);
    }

    Task<> run(Loop& loop, Clock::time_point deadline) {
        while (!done_ && Clock::now() < deadline) {
            timeval longest{.tv_sec = 1};
            timeval shortest{};
            const auto* retry = ares_timeout(channel_.get(), &longest, &shortest);
            const auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
            const Alarm alarm(loop, std::min(left, Duration(retry->tv_sec * 1000 + retry->tv_usec / 1000 + 1)),
                              [this] { sockets_.cancel(); });
            co_await sockets_.try_readable();
            epoll_event event{};
            const bool ready = ::epoll_wait(sockets_.fd(), &event, 1, 0) == 1;
            ares_process_fd(channel_.get(), ready && event.events != EPOLLOUT ? event.data.fd : ARES_SOCKET_BAD,
                            ready && (event.events & EPOLLOUT) != 0 ? event.data.fd : ARES_SOCKET_BAD);
        }
    }

    std::optional<Answer> answer(const HostName& name, RecordType type) const {
        if (status_ != ARES_SUCCESS && status_ != ARES_ENODATA && status_ != ARES_ENOTFOUND) return std::nullopt;
        if (packet_.empty()) return Answer{.exists = status_ != ARES_ENOTFOUND, .ttl = 0};
        return Answer::parse(packet_, contains(name.text(), ".") ? name : asked_name(name), type);
    }

private:
    HostName asked_name(const HostName& otherwise) const {
        auto as_query = packet_;
        as_query[2] = 0;
        const auto query = Query::parse(as_query);
        return HostName::parse(query ? query->spelling : "").value_or(otherwise);
    }

    void watch(int fd, bool reading, bool writing) {
        epoll_event event{.events = (reading ? EPOLLIN : 0U) | (writing ? EPOLLOUT : 0U), .data = {.fd = fd}};
        ::epoll_ctl(sockets_.fd(), EPOLL_CTL_DEL, fd, nullptr);
        if (event.events != 0) ::epoll_ctl(sockets_.fd(), EPOLL_CTL_ADD, fd, &event);
    }

    Socket sockets_;
    bool done_ = false;
    int status_ = ARES_ETIMEOUT;
    std::string packet_;
    Owned<ares_channeldata, ares_destroy> channel_;  // Last: destroying it calls back into the members above.
};

}  // namespace

Task<std::optional<Answer>> ask_upstream(Loop& loop, const DnsConfig& config, HostName name, RecordType type) {
    try {
        Exchange exchange(loop, config);
        exchange.start(name, type);
        co_await exchange.run(loop, Clock::now() + config.timeout);
        co_return exchange.answer(name, type);
    } catch (const std::exception&) {
        co_return std::nullopt;
    }
}

}  // namespace devs
