#include "io/socket.hpp"

#include <sys/socket.h>

#include <boost/asio/redirect_error.hpp>

namespace devs {

Task<> Socket::readable() {
    activity_.note();
    return descriptor_.async_wait(Descriptor::wait_read, as_task);
}

Task<> Socket::writable() {
    return descriptor_.async_wait(Descriptor::wait_write, as_task);
}

Task<bool> Socket::try_readable() {
    boost::system::error_code error;
    co_await descriptor_.async_wait(Descriptor::wait_read, asio::redirect_error(as_task, error));
    co_return !error;
}

void Socket::cancel() {
    boost::system::error_code ignored;
    descriptor_.cancel(ignored);  // NOLINT(bugprone-unused-return-value): it returns `ignored`.
}

void Socket::close() {
    boost::system::error_code ignored;
    descriptor_.close(ignored);  // NOLINT(bugprone-unused-return-value): it returns `ignored`.
}

Task<> either_readable(Loop& loop, Socket& first, Socket& second) {
    const auto wait_then_cancel = [](Socket& watched, Socket& other) -> Task<> {
        const bool woken = co_await watched.try_readable();
        if (woken) other.cancel();
    };
    const auto both_are_open = [&] { return first.is_open() && second.is_open(); };
    if (both_are_open()) co_await run_both(loop, wait_then_cancel(first, second), wait_then_cancel(second, first));
    if (!both_are_open()) throw boost::system::system_error(asio::error::operation_aborted);
}

Task<> accept_forever(Loop& loop, Fd listener, std::function<void(Fd)> serve) {
    Socket socket(loop, std::move(listener));
    for (;;) {
        // One for each turn of the loop, so that a flood of new connections cannot starve the open ones.
        co_await socket.readable();
        Fd client(::accept4(socket.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
        if (client) {
            try {
                serve(std::move(client));
            } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): that client is closed; we go on.
            }
        } else if (errno != EAGAIN && errno != ECONNABORTED) {
            co_await sleep_for(loop, Duration(50));  // Out of descriptors or memory, for now.
        }
    }
}

}  // namespace devs
