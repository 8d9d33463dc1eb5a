// Under load, waking us for each packet costs its sender more than the packet does. So while many sockets are busy,
// a loop that has run out of work pauses for a moment, and then serves a batch. With few, it never does:
// each of those is waiting for us, and not for its turn among the others.
#pragma once

#include "io/loop.hpp"

namespace devs {

// Until the loop is stopped.
void run_paced(Loop& loop);

// For one socket that is seen to have many clients waiting.
void note_crowd();

// Counts its socket as busy.
class Activity {
public:
    void note();

private:
    std::uint32_t period_ = 0;
};

}  // namespace devs
