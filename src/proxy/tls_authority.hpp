#pragma once

#include <memory>

#include "policy/rule.hpp"
#include "proxy/tls_session.hpp"

namespace devs {

// The session's own CA. Its key exists only in this object, and its certificate is valid only for the hosts
// that are inspected.
class TlsAuthority {
public:
    explicit TlsAuthority(std::string session_id);
    ~TlsAuthority();

    // Returns a new certificate for the same key, as PEM. Those issued earlier stay valid for their hosts.
    std::string certify_for(const std::vector<const Rule*>& hosts);

    // The server's side of a connection from the sandbox to `host`.
    std::unique_ptr<TlsSession> accept(const Host& host);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace devs
