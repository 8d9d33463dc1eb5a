#include "bridge/tool_proxy.hpp"

#include "bridge/parameters.hpp"

namespace devs {

ToolProxy::ToolProxy(ToolRegistry registry, Grant grant, std::unique_ptr<SandboxExecutor> executor, Masker masker,
                     AuditLog& log)
    : registry_(std::move(registry)),
      grant_(std::move(grant)),
      executor_(std::move(executor)),
      masker_(std::move(masker)),
      log_(log) {}

ToolResult ToolProxy::route(std::string_view name, json::value arguments, const Patience& patience) {
    const ApprovedCall call(admit(name, arguments), arguments);
    const auto started = Clock::now();
    const auto record = [&](std::string_view outcome) {
        const auto taken = std::chrono::round<Duration>(Clock::now() - started);
        log_.record(event("tool_called", name).with("outcome", outcome).with("durationMs", taken.count()));
    };
    ToolResult result;
    try {
        if (const auto failure = log_.failure(); !failure.empty()) {
            fail("no tool runs while the audit log cannot be written: ", failure);
        }
        result = executor_->execute(call, patience);
    } catch (const Cancelled&) {
        record("cancelled");
        throw;
    } catch (const std::exception& error) {
        result = {json::object{{"error", json_text(error.what())}}, true};
    }
    masker_.mask(result.content);
    record(member(result.content, "timedOut") == true ? "timed_out" : result.is_error ? "error" : "ok");
    return result;
}

const Tool& ToolProxy::admit(std::string_view name, json::value& arguments) {
    const auto deny = [&](std::string_view reason) { log_.record(event("tool_denied", name).with("reason", reason)); };
    try {
        const auto& tool = registry_.resolve(name, grant_);
        validate(arguments, tool.parameters);
        return tool;
    } catch (const ToolNotFoundError&) {
        deny("unknown_tool");
        throw;
    } catch (const ToolForbiddenError&) {
        deny("not_permitted");
        throw;
    } catch (const InvalidArgumentsError&) {
        deny("invalid_arguments");
        throw;
    }
}

// The client chooses the name of a tool that does not exist.
Event ToolProxy::event(std::string_view kind, std::string_view tool) const {
    Event made(kind);
    made.with("tool", masker_.masked(tool).substr(0, 64)).with("role", grant_.role).with("phase", grant_.phase);
    return made;
}

}  // namespace devs
