// Every wait in the bridge goes through here, so that a deadline, a cancellation or the session's end cuts it short.
#pragma once

#include <poll.h>

#include <span>
#include <vector>

#include "base/error.hpp"
#include "base/process.hpp"

namespace devs {

class TimedOut : public Error {
public:
    TimedOut() : Error("timed out") {}
};

class Cancelled : public Error {
public:
    Cancelled() : Error("cancelled") {}
};

// A descriptor that is readable from the moment it is raised.
class Latch {
public:
    Latch();
    void raise() const;
    pollfd raised() const { return {.fd = fd_.get(), .events = POLLIN}; }

private:
    Fd fd_;
};

class Patience;

// Lets a number of holders in at a time.
class Turnstile {
public:
    explicit Turnstile(unsigned places);
    std::shared_ptr<const void> enter(const Patience& patience) const;  // The place is free when the result is gone.

private:
    Fd fd_;
};

// Without end, until it is narrowed.
class Patience {
public:
    Patience within(Duration time) const;
    Patience unless(pollfd event) const;

    void throw_if_cancelled() const;

    // Returns when one of `events` has happened. Throws TimedOut or Cancelled.
    void wait(std::span<pollfd> events) const;
    void wait(int fd, short events) const;

private:
    Clock::time_point deadline_ = Clock::time_point::max();
    std::vector<pollfd> cancellations_;
};

}  // namespace devs
