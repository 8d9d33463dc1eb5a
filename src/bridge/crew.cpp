#include "bridge/crew.hpp"

#include <csignal>
#include <thread>

namespace devs {
namespace {

// A new thread inherits its maker's mask.
class AllSignalsBlocked {
public:
    AllSignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        ::pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    ~AllSignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace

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
