#pragma once

#include "bridge/json.hpp"
#include "bridge/patience.hpp"
#include "bridge/tool_registry.hpp"

namespace devs {

struct ToolResult {
    json::value content;  // An object.
    bool is_error = false;
};

// A call that was resolved for the caller's role and phase, with valid arguments.
// Only ToolProxy can make one, so there is no other way to an executor.
class ApprovedCall {
public:
    ApprovedCall(const ApprovedCall&) = delete;

    const Tool& tool() const { return tool_; }
    const json::value& arguments() const { return arguments_; }

private:
    friend class ToolProxy;
    ApprovedCall(const Tool& tool, const json::value& arguments) : tool_(tool), arguments_(arguments) {}

    const Tool& tool_;
    const json::value& arguments_;
};

class SandboxExecutor {
public:
    virtual ~SandboxExecutor() = default;

    // Any number of threads may call this. It keeps the time limit, and throws Cancelled when `patience` says so.
    virtual ToolResult execute(const ApprovedCall& call, const Patience& patience) = 0;
};

}  // namespace devs
