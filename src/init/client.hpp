// The other end of init's protocol.
#pragma once

#include "base/user.hpp"
#include "init/protocol.hpp"
#include "policy/address.hpp"

namespace devs::init {

struct Command {
    Strings arguments;
    Variables variables;
    Path folder;
};

// Returns the job's channel. `streams` are those that `request` marks as passed, in order.
Fd spawn(int control, const Command& command, Request request, const std::vector<int>& streams);

// None, with errno set, on failure.
Fd make_socket(int control, int family, int type);

// A socket bound in the sandbox's network; port 0 for any.
Fd listen(int control, const Endpoint& endpoint, int type);

void terminate(int control);

// What to tell the user about a `failed`, `no_folder` or `not_executed` message.
std::string describe_failure(const Message& message, const Command& command);

}  // namespace devs::init
