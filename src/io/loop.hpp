// The event loop. Everything on it runs on one thread, so none of it takes locks.
#pragma once

#include <utility>  // Asio 1.81 uses std::exchange without including this.

#include <boost/asio/awaitable.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <functional>

#include "base/process.hpp"

namespace devs {

namespace asio = boost::asio;
using Loop = asio::io_context;
using Executor = Loop::executor_type;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

template <typename Result = void>
using Task = asio::awaitable<Result, Executor>;
inline constexpr asio::use_awaitable_t<Executor> as_task;

// Starts `task` beside the caller. A failure ends that task alone; `done` is called either way.
void spawn(Loop& loop, Task<> task, std::function<void()> done = {});

// Runs `work` on the loop's thread. Any thread may call this.
void post(Loop& loop, std::function<void()> work);

Task<> sleep_for(Loop& loop, Duration time);

// Calls `action` after `time`, unless it is destroyed first.
class Alarm {
public:
    Alarm(Loop& loop, Duration time, std::function<void()> action);

private:
    std::shared_ptr<std::function<void()>> action_;
    Timer timer_;
};

// A condition variable for coroutines: `while (!condition) co_await changed.wait();`.
class Notifier {
public:
    explicit Notifier(Loop& loop) : loop_(loop) {}
    Task<> wait();
    void notify();

private:
    Loop& loop_;
    std::vector<std::function<void()>> waiters_;
};

// Runs both and returns when both have ended. Neither may throw.
Task<> run_both(Loop& loop, Task<> first, Task<> second);

}  // namespace devs
