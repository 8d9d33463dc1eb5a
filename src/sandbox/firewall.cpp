#include "sandbox/firewall.hpp"

#include <linux/netlink.h>
#include <malloc.h>
#include <nftables/libnftables.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/error.hpp"
#include "base/on_demand.hpp"
#include "sandbox/network.hpp"

namespace devs {
namespace {

// Loaded here, where that overlaps the planning of the mounts.
constexpr LibraryOnDemand libnftables{"libnftables.so.1", "libnftables1"};
DEVS_ON_DEMAND(libnftables, nft_ctx_buffer_error);
DEVS_ON_DEMAND(libnftables, nft_ctx_get_error_buffer);
DEVS_ON_DEMAND(libnftables, nft_ctx_new);
DEVS_ON_DEMAND(libnftables, nft_run_cmd_from_buffer);

// Only constants go in here. Protocols are numbers, since names would be looked up in /etc/protocols.
std::string ruleset() {
    return cat("table inet devs_sandbox {\n", "  chain divert {\n", "    type nat hook prerouting priority -100;\n",
               "    udp dport ", dns_port, " redirect\n", "    tcp dport ", dns_port, " redirect\n", "    ip daddr ",
               gateway_ipv4, " tcp dport ", explicit_proxy_port, " accept\n",
               "    meta l4proto 6 redirect to :", redirect_port, '\n', "  }\n", "  chain screen {\n",
               "    type filter hook prerouting priority 0; policy drop;\n", "    tcp dport ", redirect_port,
               " accept\n", "    udp dport ", dns_port, " accept\n", "    tcp dport ", explicit_proxy_port, " accept\n",
               "    tcp dport ", dns_port, " accept\n", "    meta l4proto != 6 reject\n", "  }\n", "}\n");
}

// libnftables fills most of a megabyte with empty hash tables. One call maps that sooner than a fault for each page.
void warm_heap() {
    constexpr std::size_t size = 768 << 10;
    ::mallopt(M_MMAP_THRESHOLD, 4 * size);
    ::mallopt(M_TRIM_THRESHOLD, 4 * size);
    const Owned<void, std::free> block(::valloc(size));
    ::madvise(block.get(), size, MADV_POPULATE_WRITE);
}

}  // namespace

void load_firewall() {
    // libnftables exits where it cannot open this socket, and then the cause would be lost.
    const Fd probe(check(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER), "use nftables"));
    warm_heap();
    // Never freed: closing its socket waits for the kernel, and this process is about to exec.
    static auto* const context = nft_ctx_new(NFT_CTX_DEFAULT);
    if (context == nullptr || nft_ctx_buffer_error(context) != 0) fail("cannot use nftables");
    if (nft_run_cmd_from_buffer(context, ruleset().c_str()) == 0) return;
    const auto problems = lines(nft_ctx_get_error_buffer(context));
    fail("cannot load the nftables rules: ", problems.empty() ? "" : problems.front());
}

}  // namespace devs
