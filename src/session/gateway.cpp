#include "session/gateway.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>

#include <future>
#include <thread>

#include "base/signals.hpp"
#include "dns/server.hpp"
#include "init/client.hpp"
#include "io/pacing.hpp"
#include "policy/network_policy.hpp"
#include "proxy/egress_proxy.hpp"
#include "session/loopback_doors.hpp"

namespace devs {
namespace {

constexpr std::size_t max_doors = 4096;

// Each connection takes two descriptors; the rest are for lookups and our own files.
std::size_t raise_descriptor_limit() {
    rlimit limit{};
    check(::getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
    limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, 1 << 17);
    check(::setrlimit(RLIMIT_NOFILE, &limit), "raise the limit on open files");
    return (limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur / 8, 1024)) / 2;
}

Task<> watch_forever(Loop& loop, int fd, std::function<void()> when_readable) {
    Socket watched(loop, Fd(::fcntl(fd, F_DUPFD_CLOEXEC, 0)));
    for (;;) {
        co_await watched.readable();
        when_readable();
    }
}

Task<> drain(EgressProxy& proxy, Recorder& recorder) {
    const bool delivered = co_await proxy.drain();
    if (!delivered) recorder.note("a server stopped reading, so some of what the command sent was not delivered");
}

}  // namespace

struct Gateway::State {
    State(Settings given, AuditLog& log)
        : settings(std::move(given)),
          log(log),
          recorder(log, settings.learning),
          secrets(std::move(settings.secrets)) {}

    // Never destroyed: its coroutines point into the members below, and the process is about to end.
    Loop& loop = *new Loop(1);
    Settings settings;
    AuditLog& log;
    Recorder recorder;
    Secrets secrets;
    std::unique_ptr<TlsAuthority> authority;
    std::unique_ptr<TlsTrust> trust;
    IsolatedDnsResolver resolver{loop, settings.policy, settings.dns};
    DnsServer dns{loop, settings.policy, resolver, recorder,
                  [this](const HostName& name) { return is_synthetic(name); }};
    Dialler dialler{loop, settings.policy, resolver, settings.proxies};
    EgressProxy proxy{{loop, settings.policy, resolver.book(), dialler, recorder, secrets, authority, trust},
                      raise_descriptor_limit()};
    std::optional<Alarm> flush;
    Fd held;
    int init_control = -1;
    bool has_only_loopback = false;
    std::set<std::pair<Address, Port>> doors;
    std::thread thread;

    // Makes that place on the sandbox's loopback lead to the proxy.
    void open_door(const Endpoint& door) {
        if (doors.contains({door.address, door.port})) return;
        if (doors.size() == max_doors) fail("at most ", max_doors, " ports can be opened on the sandbox's loopback");
        try {
            proxy.serve_local(init::listen(init_control, door, SOCK_STREAM));
        } catch (const Error& error) {
            if (!lacks_ipv6(door.address.is_ipv4(), error.code())) throw;
        }
        doors.emplace(door.address, door.port);
    }

    bool is_synthetic(const HostName& name) {
        if (!has_only_loopback) return settings.proxies.for_target({name, 443}, false) != nullptr;
        for (const auto port : ports_for(*settings.policy, name)) {
            try {
                open_door({resolver.book().synthetic_for(name), port});
            } catch (const Error& error) {
                recorder.note(cat(name.text(), " is reachable only through $DEVS_SANDBOX_PROXY: ", error.what()));
            }
        }
        return true;
    }
};

Gateway::Gateway(Settings settings, AuditLog& log) : state_(std::make_unique<State>(std::move(settings), log)) {
    // Buffers come and go with every burst; handing each back to the kernel would cost more than the copy.
    ::mallopt(M_MMAP_THRESHOLD, 2 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 4 << 20);
    ::mallopt(M_ARENA_MAX, 1);
    log.on_flush_due([state = state_.get()] {
        post(state->loop,
             [state] { state->flush.emplace(state->loop, Duration(1000), [state] { state->log.flush(); }); });
    });
}

Gateway::~Gateway() {
    state_->log.on_flush_due({});
    state_->loop.stop();
    if (state_->thread.joinable()) state_->thread.join();
}

void Gateway::serve(Listeners listeners, int init_control) {
    state_->init_control = init_control;
    state_->dns.serve_udp(std::move(listeners.dns_udp));
    state_->dns.serve_tcp(std::move(listeners.dns_tcp));
    state_->proxy.serve_explicit(std::move(listeners.explicit_proxy));
    state_->held = std::move(listeners.held);
    state_->has_only_loopback = !listeners.redirected;
    if (listeners.redirected) {
        state_->proxy.serve_redirected(std::move(listeners.redirected));
        // With no file to mount ours on, clients ask their own loopback.
        if (!status_of("/etc/resolv.conf")) {
            state_->dns.serve_udp(init::listen(init_control, {Address::loopback(true), dns_port}, SOCK_DGRAM));
            state_->dns.serve_tcp(init::listen(init_control, {Address::loopback(true), dns_port}, SOCK_STREAM));
        }
    } else {
        state_->resolver.book().use_loopback_addresses();
    }
    set_policy(state_->settings.policy);
}

void Gateway::publish(Fd listener, Port port) {
    const auto make_socket = [this](int family) {
        return init::make_socket(state_->init_control, family, SOCK_STREAM);
    };
    state_->proxy.publish(std::move(listener), port, make_socket);
}

void Gateway::watch(int fd, std::function<void()> when_readable) {
    spawn(state_->loop, watch_forever(state_->loop, fd, std::move(when_readable)));
}

void Gateway::start() {
    const AllSignalsBlocked blocked;
    state_->thread = std::thread([this] { run_paced(state_->loop); });
}

void Gateway::call(const std::function<void()>& work) {
    if (!state_->thread.joinable()) return work();
    const auto task = std::make_shared<std::packaged_task<void()>>(work);
    auto done = task->get_future();
    post(state_->loop, [task] { (*task)(); });
    done.get();
}

void Gateway::set_policy(SharedPolicy policy) {
    for (const auto& door : loopback_endpoints(*policy)) state_->open_door(door);
    state_->settings.policy = std::move(policy);
    state_->proxy.cut_refused_connections();
}

Counters Gateway::counters() const {
    return state_->proxy.counters();
}

Recorder& Gateway::recorder() {
    return state_->recorder;
}

std::unique_ptr<TlsAuthority>& Gateway::authority() {
    return state_->authority;
}

std::unique_ptr<TlsTrust>& Gateway::trust() {
    return state_->trust;
}

void Gateway::finish(int interrupt) {
    auto& state = *state_;
    post(state.loop, [&, interrupt] {
        const auto stop = [&] { state.loop.stop(); };
        if (interrupt >= 0) watch(interrupt, stop);
        spawn(state.loop, drain(state.proxy, state.recorder), stop);
    });
    state.thread.join();
    state.proxy.close_all();
}

}  // namespace devs
