#include "bridge/patience.hpp"

#include <sys/eventfd.h>

#include <algorithm>

namespace devs {

Latch::Latch() : fd_(check(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor")) {}

void Latch::raise() const {
    ::eventfd_write(fd_.get(), 1);
}

Turnstile::Turnstile(unsigned places)
    : fd_(check(::eventfd(places, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE), "make an event descriptor")) {}

std::shared_ptr<const void> Turnstile::enter(const Patience& patience) const {
    for (eventfd_t taken = 0; ::eventfd_read(fd_.get(), &taken) != 0;) patience.wait(fd_.get(), POLLIN);
    return {&fd_, [](const Fd* places) { ::eventfd_write(places->get(), 1); }};
}

Patience Patience::within(Duration time) const {
    auto narrower = *this;
    narrower.deadline_ = std::min(deadline_, Clock::now() + time);
    return narrower;
}

Patience Patience::unless(pollfd event) const {
    auto narrower = *this;
    narrower.cancellations_.push_back(event);
    return narrower;
}

void Patience::throw_if_cancelled() const {
    auto events = cancellations_;
    if (::poll(events.data(), events.size(), 0) > 0) throw Cancelled();
}

void Patience::wait(std::span<pollfd> events) const {
    std::vector<pollfd> all(events.begin(), events.end());
    all.insert(all.end(), cancellations_.begin(), cancellations_.end());
    for (int ready = 0; ready <= 0;) {
        const auto left = std::chrono::ceil<Duration>(deadline_ - Clock::now()).count();
        if (left <= 0) throw TimedOut();
        ready = ::poll(all.data(), all.size(), left > INT32_MAX ? -1 : static_cast<int>(left));
        if (ready < 0 && errno != EINTR) fail_with(errno, "wait");
    }
    const auto own_end = all.begin() + std::ssize(events);
    if (std::any_of(own_end, all.end(), [](const pollfd& each) { return each.revents != 0; })) throw Cancelled();
    std::copy(all.begin(), own_end, events.begin());
}

void Patience::wait(int fd, short events) const {
    pollfd watched{.fd = fd, .events = events};
    wait({&watched, 1});
}

}  // namespace devs
