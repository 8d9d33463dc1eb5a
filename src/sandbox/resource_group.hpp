// Limits on memory, CPU and processes, through cgroup v2.
#pragma once

#include <sys/types.h>

#include "base/files.hpp"

namespace devs {

struct Limits {
    std::optional<std::uint64_t> memory_bytes;
    std::optional<double> cpus;
    std::optional<std::uint64_t> pids;  // Processes and threads, init among them.
};

// How many processes the kernel has killed for want of memory, by that file of a cgroup. Nothing where it is gone.
std::optional<std::uint64_t> memory_kills_in(const Path& file);

// Holds a sandbox's init, and so all that it starts later, to the limits. Destroy it after init is reaped.
class ResourceGroup {
public:
    // Throws where the limit on memory or CPU cannot be enforced.
    ResourceGroup(const Limits& limits, pid_t init, const std::string& session_id);
    ResourceGroup(const ResourceGroup&) = delete;
    ResourceGroup& operator=(const ResourceGroup&) = delete;
    ~ResourceGroup();

    // Where this is false, the caller has to enforce `Limits::pids` in another way.
    bool limits_pids() const { return limits_pids_; }

    // How many processes the kernel has killed for want of memory.
    std::uint64_t memory_kills() const;

private:
    void enter(const Limits& limits, pid_t init, const std::string& session_id);
    void release() noexcept;

    Path delegated_;  // The cgroup that is ours to divide.
    Path limited_;
    std::uint64_t earlier_kills_nearby_ = 0;
    bool limits_pids_ = false;
};

}  // namespace devs
