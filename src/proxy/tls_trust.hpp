#pragma once

#include "base/files.hpp"
#include "policy/host.hpp"
#include "proxy/tls_session.hpp"

namespace devs {

// What the host trusts, for verifying the servers of inspected hosts.
class TlsTrust {
public:
    // `bundles` are the contents of CA files, read before the command could change them.
    TlsTrust(Strings bundles, Paths hashed_folders);
    ~TlsTrust();

    // The client's side of a connection that succeeds only if the server proves to be `host`.
    std::unique_ptr<TlsSession> connect(const Host& host);

private:
    struct State;
    std::unique_ptr<State> state_;
};

// The DER form of each certificate in a PEM file.
Strings certificates_in(std::string_view pem);

}  // namespace devs
