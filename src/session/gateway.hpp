// The resolver and the proxy of one session, on a thread of their own, so that a slow terminal never stalls the
// network.
#pragma once

#include "audit/recorder.hpp"
#include "policy/config.hpp"
#include "proxy/secrets.hpp"
#include "proxy/tls_authority.hpp"
#include "proxy/tls_trust.hpp"
#include "proxy/upstream_proxy.hpp"
#include "sandbox/network.hpp"

namespace devs {

class Gateway {
public:
    struct Settings {
        SharedPolicy policy;
        DnsConfig dns;
        UpstreamProxies proxies;
        std::vector<Secret> secrets;
        bool learning = false;
    };

    Gateway(Settings settings, AuditLog& log);
    ~Gateway();

    // These come before `start`.
    void serve(Listeners listeners, int init_control);
    void publish(Fd listener, Port port);
    void watch(int fd, std::function<void()> when_readable);
    void start();

    // Runs `work` on the network thread and waits for it. The members below belong to that thread.
    void call(const std::function<void()>& work);
    // Opens the loopback ports that it names, or throws; then cuts the connections that it refuses.
    void set_policy(SharedPolicy policy);
    Recorder& recorder();
    Counters counters() const;
    std::unique_ptr<TlsAuthority>& authority();
    std::unique_ptr<TlsTrust>& trust();

    // Delivers what the command had sent, unless `interrupt` becomes readable first, and ends the thread.
    void finish(int interrupt);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace devs
