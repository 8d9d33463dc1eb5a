// The scheduler often queues a new process or thread behind its maker, and does not move it in the few milliseconds
// that a start takes. Work that is meant to overlap is therefore placed by hand.
#pragma once

#include <sched.h>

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

}  // namespace devs
