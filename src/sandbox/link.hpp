#pragma once

#include "base/fd.hpp"

struct nl_sock;

namespace devs {

// A netlink socket in the calling thread's network namespace, where it stays.
class Links {
public:
    Links();
    ~Links();
    Links(const Links&) = delete;

    void raise_loopback();

    // In the gateway: makes the pair, with the other end in `sandbox_namespace`.
    void add_gateway_end(int sandbox_namespace, bool ipv6);
    // In the sandbox: addresses that end and routes everything to it.
    void configure_sandbox_end(bool ipv6);

private:
    void raise(int index);
    void add_address(int index, const char* address);
    void add_default_route(const char* gateway);

    nl_sock* socket_;
};

}  // namespace devs
