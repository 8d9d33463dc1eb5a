// Where a session's commands run: our own namespaces, or a container. Either way init is process 1 there,
// and the network ends at listeners that the supervisor holds.
#pragma once

#include "sandbox/network.hpp"
#include "view/plan.hpp"

namespace devs {

class Enclosure {
public:
    virtual ~Enclosure() = default;

    // In the order of their use. No other thread exists during any of these.
    virtual Surroundings prepare(const Config& config) = 0;
    virtual void start(const PlannedView& planned, const Config& config, const std::string& session_id) = 0;
    virtual Listeners await_ready() = 0;  // With the limits in force.

    virtual int control() const = 0;     // Init's socket.
    virtual int generated() const = 0;   // A writable handle on the files that we make for it.
    virtual int end_handle() const = 0;  // Readable once init is gone.
    virtual Fd open_home() const = 0;
    virtual std::uint64_t memory_kills() const = 0;
    virtual std::optional<std::string> container_id() const { return std::nullopt; }

    // Call `keep_masks` when this is readable. It throws where a hidden file has come to light.
    virtual int mask_events() const = 0;
    virtual void keep_masks() = 0;

    virtual void kill() = 0;    // From any thread.
    virtual void remove() = 0;  // Waits until nothing is left.
};

// Init and the leader of a command's session count against `--pids` too.
constexpr std::uint64_t own_processes = 2;

std::unique_ptr<Enclosure> make_namespace_enclosure();

}  // namespace devs
