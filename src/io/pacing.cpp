#include "io/pacing.hpp"

#include <thread>

namespace devs {
namespace {

constexpr std::chrono::milliseconds period_length(4);
constexpr std::chrono::microseconds pause(200);
constexpr unsigned many_sockets = 40;

thread_local std::uint32_t period = 1;
thread_local unsigned busy_sockets = 0;

}  // namespace

void note_crowd() {
    busy_sockets = many_sockets;
}

void Activity::note() {
    if (std::exchange(period_, period) != period) ++busy_sockets;
}

void run_paced(Loop& loop) {
    bool is_crowded = false;
    for (auto period_end = Clock::now(); loop.run_one() > 0;) {
        if (is_crowded) loop.poll();
        if (const auto now = Clock::now(); now >= period_end) {
            is_crowded = std::exchange(busy_sockets, 0) >= many_sockets && now < period_end + 4 * period_length;
            period_end = now + period_length;
            ++period;
        }
        if (is_crowded) std::this_thread::sleep_for(pause);
    }
}

}  // namespace devs
