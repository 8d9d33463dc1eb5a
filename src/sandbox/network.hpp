// The sandbox's network: a veth pair to a gateway namespace of its own, from which no route leads on.
// The only things there are our listeners, so a dead supervisor or a wrong rule means no network.
#pragma once

#include "base/fd.hpp"
#include "policy/address.hpp"

namespace devs {

constexpr std::string_view gateway_ipv4 = "169.254.77.1";
constexpr Port dns_port = 53;
constexpr Port explicit_proxy_port = 3128;
constexpr Port redirect_port = 3129;

struct Listeners {
    Fd dns_udp;
    Fd dns_tcp;
    Fd explicit_proxy;
    Fd redirected;  // None in a container.
    Fd held;        // The command's last bytes are still in its sockets when it is gone, and need their namespace.
};

// Call it on a thread of its own in the sandbox's namespace: that thread moves to the gateway's.
Listeners set_up_network();

}  // namespace devs
