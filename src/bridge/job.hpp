#pragma once

#include "base/process.hpp"
#include "init/client.hpp"

namespace devs {

// A command that init runs for a tool. Its process group is killed with this object, unless it has ended.
class Job {
public:
    // Standard input, output and error; -1 for /dev/null.
    Job(int control, init::Command command, const std::array<int, 3>& streams);

    int news() const { return channel_.get(); }  // Readable when `hear` has something to hear.

    // The exit status, once there is one. Throws where the command could not be started.
    std::optional<int> hear();

private:
    init::Command command_;
    Fd channel_;
};

}  // namespace devs
