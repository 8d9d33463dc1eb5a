#include "sandbox/link.hpp"

#include <linux/if.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/route.h>

#include "base/error.hpp"
#include "sandbox/network.hpp"

namespace devs {
namespace {

using Link = Owned<rtnl_link, rtnl_link_put>;
using NetlinkAddress = Owned<nl_addr, nl_addr_put>;

// With equal indexes the kernel does not take the pair for stacked devices, and may report its carrier a second late.
constexpr int loopback_index = 1;
constexpr int sandbox_index = 2;
constexpr int gateway_index = 3;

void require(int result, const char* action) {
    if (result < 0) throw Error(cat("cannot ", action, ": ", nl_geterror(result)), result == -NLE_PERM ? EPERM : 0);
}

NetlinkAddress parse(const char* text, int family = AF_UNSPEC) {
    nl_addr* address = nullptr;
    require(nl_addr_parse(text, family, &address), "read an address");
    return NetlinkAddress(address);
}

// Both ends have one hardware address and no ARP, so the first packet waits for no neighbour discovery.
void describe_end(rtnl_link* end, const char* name, int index) {
    rtnl_link_set_name(end, name);
    rtnl_link_set_ifindex(end, index);
    rtnl_link_set_mtu(end, 65535);
    rtnl_link_set_num_tx_queues(end, 1);
    rtnl_link_set_num_rx_queues(end, 1);
    rtnl_link_set_flags(end, IFF_NOARP);
    rtnl_link_set_addr(end, parse("02:00:00:00:77:01", AF_LLC).get());
}

}  // namespace

Links::Links() : socket_(nl_socket_alloc()) {
    require(socket_ == nullptr ? -NLE_NOMEM : nl_connect(socket_, NETLINK_ROUTE), "open a netlink socket");
}

Links::~Links() {
    nl_socket_free(socket_);
}

void Links::raise(int index) {
    const Link link(rtnl_link_alloc());
    const Link change(rtnl_link_alloc());
    rtnl_link_set_ifindex(link.get(), index);
    rtnl_link_set_flags(change.get(), IFF_UP);
    require(rtnl_link_change(socket_, link.get(), change.get(), 0), "bring a network link up");
}

void Links::raise_loopback() {
    raise(loopback_index);
}

void Links::add_address(int index, const char* address) {
    const Owned<rtnl_addr, rtnl_addr_put> entry(rtnl_addr_alloc());
    rtnl_addr_set_ifindex(entry.get(), index);
    rtnl_addr_set_flags(entry.get(), IFA_F_NODAD);
    rtnl_addr_set_scope(entry.get(), RT_SCOPE_UNIVERSE);
    require(rtnl_addr_set_local(entry.get(), parse(address).get()), "address the veth pair");
    require(rtnl_addr_add(socket_, entry.get(), 0), "address the veth pair");
}

void Links::add_default_route(const char* gateway) {
    const auto via = parse(gateway);
    const Owned<rtnl_route, rtnl_route_put> route(rtnl_route_alloc());
    auto* hop = rtnl_route_nh_alloc();
    rtnl_route_nh_set_ifindex(hop, sandbox_index);
    rtnl_route_nh_set_gateway(hop, via.get());
    rtnl_route_add_nexthop(route.get(), hop);
    require(rtnl_route_set_dst(route.get(), parse("default", nl_addr_get_family(via.get())).get()), "add a route");
    require(rtnl_route_add(socket_, route.get(), 0), "add a route");
}

void Links::add_gateway_end(int sandbox_namespace, bool ipv6) {
    const Link link(rtnl_link_veth_alloc());
    if (!link) fail("cannot make a veth pair");
    const Link peer(rtnl_link_veth_get_peer(link.get()));
    describe_end(link.get(), "gateway", gateway_index);
    describe_end(peer.get(), "eth0", sandbox_index);
    rtnl_link_set_ns_fd(peer.get(), sandbox_namespace);
    rtnl_link_set_flags(link.get(), IFF_UP);
    require(rtnl_link_add(socket_, link.get(), NLM_F_CREATE | NLM_F_EXCL), "make a veth pair");
    add_address(gateway_index, cat(gateway_ipv4, "/30").c_str());
    if (ipv6) add_address(gateway_index, "fd77:de75::1/126");
}

void Links::configure_sandbox_end(bool ipv6) {
    raise(sandbox_index);
    add_address(sandbox_index, "169.254.77.2/30");
    add_default_route(std::string(gateway_ipv4).c_str());
    if (!ipv6) return;
    add_address(sandbox_index, "fd77:de75::2/126");
    add_default_route("fd77:de75::1");
}

}  // namespace devs
