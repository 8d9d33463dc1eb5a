#pragma once

#include "audit/audit_log.hpp"
#include "bridge/executor.hpp"
#include "bridge/masker.hpp"

namespace devs {

// The one way from a client to the sandbox's tools. Any number of threads may use it.
class ToolProxy {
public:
    ToolProxy(ToolRegistry registry, Grant grant, std::unique_ptr<SandboxExecutor> executor, Masker masker,
              AuditLog& log);

    std::vector<const Tool*> tools() const { return registry_.tools_for(grant_); }

    // Resolves, validates, executes, masks and records.
    // Throws ToolNotFoundError, ToolForbiddenError, InvalidArgumentsError or Cancelled.
    ToolResult route(std::string_view name, json::value arguments, const Patience& patience);

private:
    const Tool& admit(std::string_view name, json::value& arguments);
    Event event(std::string_view kind, std::string_view tool) const;

    ToolRegistry registry_;
    Grant grant_;
    std::unique_ptr<SandboxExecutor> executor_;
    Masker masker_;
    AuditLog& log_;
};

}  // namespace devs
