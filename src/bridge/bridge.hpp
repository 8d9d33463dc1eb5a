// The tools of one session, and the listeners through which clients reach them.
#pragma once

#include "session/session.hpp"

namespace devs {

// Destroying it cancels the calls under way, and waits until they are in the audit log.
class Bridge {
public:
    // What the sandbox must be started with.
    static Mounts mounts(const BridgeConfig& config);

    // Listens in the sandbox, and gives the session's commands the `MCP_` variables.
    explicit Bridge(Session& session);
    ~Bridge();

    const std::string& token() const;
    std::string inside_endpoint() const;
    std::string listen_on_host();  // Returns the endpoint.

    // Serves one client on these descriptors. The result is readable once that client has left.
    int serve_stdio(int input, int output);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace devs
