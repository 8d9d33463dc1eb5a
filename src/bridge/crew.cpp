#include "bridge/crew.hpp"

#include <thread>

#include "base/signals.hpp"

namespace devs {

Crew::~Crew() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return busy_ == 0; });
}

void Crew::start(std::function<void()> work) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return busy_ < size_; });
    const AllSignalsBlocked blocked;
    std::thread([this, work = std::move(work)]() mutable {
        try {
            work();
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its client is gone, or the session ends.
        }
        work = nullptr;  // What it holds may not outlive the crew's owner.
        const std::scoped_lock leaving(mutex_);
        --busy_;
        changed_.notify_all();
    }).detach();
    ++busy_;
}

}  // namespace devs
