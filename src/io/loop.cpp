#include "io/loop.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

namespace devs {

void spawn(Loop& loop, Task<> task, std::function<void()> done) {
    asio::co_spawn(loop.get_executor(), std::move(task), [done = std::move(done)](const std::exception_ptr&) {
        if (done) done();
    });
}

void post(Loop& loop, std::function<void()> work) {
    asio::post(loop, std::move(work));
}

Task<> sleep_for(Loop& loop, Duration time) {
    Timer timer(loop.get_executor(), time);
    co_await timer.async_wait(as_task);
}

Alarm::Alarm(Loop& loop, Duration time, std::function<void()> action)
    : action_(std::make_shared<std::function<void()>>(std::move(action))), timer_(loop.get_executor(), time) {
    // A timer that has just expired can no longer be cancelled, so the handler checks that we still exist.
    timer_.async_wait([alive = std::weak_ptr(action_)](const boost::system::error_code&) {
        if (const auto due = alive.lock()) (*due)();
    });
}

Task<> Notifier::wait() {
    const auto enlist = [this]<typename Handler>(Handler handler) {
        waiters_.emplace_back([held = std::make_shared<Handler>(std::move(handler))] { (*held)(); });
    };
    auto token = as_task;
    return asio::async_initiate<decltype(token), void()>(enlist, token);
}

void Notifier::notify() {
    for (auto& waiter : waiters_) post(loop_, std::move(waiter));
    waiters_.clear();
}

Task<> run_both(Loop& loop, Task<> first, Task<> second) {
    Notifier changed(loop);
    bool ended = false;
    spawn(loop, std::move(second), [&] {
        ended = true;
        changed.notify();
    });
    co_await std::move(first);
    while (!ended) co_await changed.wait();
}

}  // namespace devs
