// Workers are processes in the sandbox that open files and databases, so that the supervisor never opens a path
// that a client names. The workload can kill or replace them, so what they say is hostile input.
#pragma once

#include <mutex>

#include "bridge/job.hpp"
#include "bridge/json.hpp"
#include "bridge/wire.hpp"

namespace devs {

// Each worker serves one request at a time: a line of JSON each way.
class WorkerPool {
public:
    WorkerPool(int control, init::Command command) : control_(control), command_(std::move(command)) {}

    // These return an object, or throw with the worker's message. A worker that is interrupted is killed.
    json::value ask(const json::value& request, const Patience& patience);
    json::value ask_once(const json::value& request, const Patience& patience);  // Also ends what it has started.

private:
    class Worker {
    public:
        Worker(int control, const init::Command& command);
        json::value ask(std::string_view request, const Patience& patience);

    private:
        FdPair sockets_;
        Job job_;
        WireReader reader_;
    };

    std::unique_ptr<Worker> take_idle();

    int control_;
    init::Command command_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace devs
