// The scheduler often queues a new process or thread behind its maker, and does not move it in the few milliseconds
// that a start takes. Work that is meant to overlap is therefore placed by hand.
#pragma once

#include <sched.h>

#include "base/error.hpp"

namespace devs {

// Empty where the machine has more than fit.
inline cpu_set_t usable_cores() {
    cpu_set_t cores{};
    ::sched_getaffinity(0, sizeof cores, &cores);
    return cores;
}

// The same without the one we are on. The kernel refuses an empty set, and the scheduler's choice then stands.
inline cpu_set_t other_cores() {
    auto cores = usable_cores();
    CPU_CLR(::sched_getcpu(), &cores);
    return cores;
}

// Gives `task` the cores that we have. The kernel remembers a request, so one for every core comes first:
// a sandbox then also gets those that its cpuset gains later.
inline void give_usable_cores(pid_t task) {
    cpu_set_t given;
    std::memset(&given, 0xff, sizeof given);
    check(::sched_setaffinity(task, sizeof given, &given), "give the sandbox its cores");
    check(::sched_getaffinity(task, sizeof given, &given), "give the sandbox its cores");
    if (const auto ours = usable_cores(); !CPU_EQUAL(&ours, &given)) {
        check(::sched_setaffinity(task, sizeof ours, &ours), "give the sandbox its cores");
    }
}

}  // namespace devs
