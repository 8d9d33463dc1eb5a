#include "sandbox/network.hpp"

#include <fcntl.h>
#include <sched.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "io/sockets.hpp"
#include "sandbox/diagnosis.hpp"
#include "sandbox/firewall.hpp"
#include "sandbox/link.hpp"

namespace devs {
namespace {

const Path settings = "/proc/sys/net";

// These only tune. In a container /proc/sys is read-only, and the sandbox is as tight without them.
void tune(const Path& setting, std::string_view value) {
    const Fd file(::open((settings / setting).c_str(), O_WRONLY | O_CLOEXEC));
    if (file) std::ignore = ::write(file.get(), value.data(), value.size());
}

}  // namespace

Listeners set_up_network() {
    const bool ipv6 = read_if_present(settings / "ipv6/conf/default/disable_ipv6") == "0\n";
    const auto bind_any = [&](Port port, int type) {
        return bind_socket({std::string(ipv6 ? 16 : 4, '\0'), port}, type);
    };
    Listeners listeners;

    listeners.held = open_file("/proc/thread-self/ns/net", O_RDONLY);
    Links sandbox;
    sandbox.raise_loopback();
    tune("ipv4/tcp_max_tw_buckets", "0");  // Else the ports run out at 7,000 connections a second.
    tune("ipv4/ip_unprivileged_port_start", "0");
    tune("ipv4/tcp_congestion_control", "reno");

    check(::unshare(CLONE_NEWNET), "create the gateway's network namespace");
    tune("ipv4/tcp_max_tw_buckets", "0");
    tune("ipv4/icmp_ratemask", "0");  // Each refused datagram is answered at once, so QUIC falls back.
    tune("ipv6/icmp/ratemask", "\n");
    needing(Feature::nftables, load_firewall);
    Links().add_gateway_end(listeners.held.get(), ipv6);
    sandbox.configure_sandbox_end(ipv6);

    listeners.dns_udp = bind_any(dns_port, SOCK_DGRAM);
    listeners.dns_tcp = bind_any(dns_port, SOCK_STREAM);
    listeners.explicit_proxy = bind_any(explicit_proxy_port, SOCK_STREAM);
    listeners.redirected = bind_any(redirect_port, SOCK_STREAM);
    return listeners;
}

}  // namespace devs
