// Starts a sandbox on the target that its configuration asks for, with the tool bridge where that is wanted.
#pragma once

#include "bridge/bridge.hpp"

namespace devs {

class SandboxTarget;

struct InjectionConfig {
    Invocation invocation;
    Loaded loaded;
    bool listens_on_host = false;  // For an orchestrator; otherwise the endpoint is on the sandbox's loopback.
    std::optional<std::string> page_origin;  // Of a page that runs the workload in a WebContainer.
};

class SandboxSession {
public:
    ~SandboxSession();

    const std::string& session_id() const { return session_->id(); }
    const std::optional<std::string>& mcp_endpoint() const { return mcp_endpoint_; }
    std::optional<std::string> container_id() const { return session_->container_id(); }

    // One line of JSON, for whatever drives this target. The session must have a bridge.
    std::string describe(bool with_token) const;

    Session& session() const { return *session_; }
    Bridge& bridge() const { return *bridge_; }
    void close_bridge() { bridge_.reset(); }  // Before the session finishes, so that its log has every call.

private:
    friend class SandboxInjector;
    SandboxSession(std::unique_ptr<SandboxTarget> target, InjectionConfig config);

    std::unique_ptr<SandboxTarget> target_;
    std::unique_ptr<Session> session_;
    std::unique_ptr<Bridge> bridge_;
    std::optional<std::string> mcp_endpoint_;
};

class SandboxInjector {
public:
    // Returns once commands can be started and tools called. No other thread may exist yet.
    static SandboxSession inject(InjectionConfig config);
};

}  // namespace devs
