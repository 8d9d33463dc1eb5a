#include "session/session.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "audit/log_folder.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "io/sockets.hpp"
#include "policy/network_policy.hpp"
#include "policy/options.hpp"
#include "sandbox/syscall_filter.hpp"
#include "view/environment.hpp"

namespace devs {
namespace {

constexpr std::uint64_t own_processes = 2;  // Init, and the leader of the command's session.

// A client should hear our SERVFAIL before it gives up by itself.
std::string resolv_conf(const DnsConfig& dns) {
    return cat("nameserver ", gateway_ipv4, "\noptions timeout:", std::min<long>(dns.timeout.count() / 1000 + 2, 30),
               '\n');
}

}  // namespace

std::string memory_kill_message() {
    return "a process was killed for running out of memory; --memory sets the limit";
}

// Everything that can be wrong with the user's input is found before the clone. After it, the
// supervisor's own preparations overlap the child's.
Session::Session(Invocation invocation, Loaded loaded, const Mounts& extra_mounts)
    : invocation_(std::move(invocation)),
      loaded_(std::move(loaded)),
      id_(random_uuid()),
      started_ms_(now_ms()),
      credentials_(loaded_.config),
      policy_(make_policy(loaded_.config, credentials_.hosts, invocation_.learning)),
      planned_(plan_view(loaded_.config, loaded_.project, resolv_conf(loaded_.config.dns), credentials_.npmrc)),
      local_endpoints_(loopback_endpoints(*policy_)) {
    const auto& config = loaded_.config;
    const bool is_named = !invocation_.session_name.empty();
    const bool can_dial = is_named || invocation_.learning || !policy_->allow_rules().empty();
    auto proxies = can_dial ? UpstreamProxies(config.upstream_proxy, all_variables()) : UpstreamProxies();
    auto published = bind_published_ports();
    open_audit_log();
    credentials_.disguise(planned_.variables);
    planned_.variables["DEVS_SANDBOX_PROXY"] = cat("http://", gateway_ipv4, ':', explicit_proxy_port);
    // A named session may get its first request rule later.
    if (is_named || !policy_->inspecting_rules().empty()) trust_files_.emplace(planned_);
    for (const auto& [target, mount] : extra_mounts) planned_.view.put(target, mount);
    seal_view(planned_, config);
    if (planned_.folder == empty_folder) {
        log_notice(cat(loaded_.project.folder,
                       " is not a project, so the command starts in an empty, read-only folder;",
                       " change to a project, or use --write PATH"));
    }

    const auto& mounts = planned_.view.mounts();
    masks_.emplace(mounts);
    sandbox_.emplace(SandboxPlan{mounts, local_endpoints_, config.nested});

    gateway_.emplace(
        Gateway::Settings{policy_, config.dns, std::move(proxies), credentials_.secrets, invocation_.learning}, *log_);
    const auto authority = certify(*policy_);
    changes_.emplace(mounts, std::move(planned_.survey), loaded_.project.root, planned_.home, planned_.home_store);
    const auto filter = SyscallFilter::for_supervisor();
    prune_logs(false);
    Event started("session_started");
    started.with("formatVersion", 1)
        .with("policyDigest", policy_->digest())
        .with("project", loaded_.project.root.native());
    if (!invocation_.command.empty()) started.with("command", Path(invocation_.command[0]).filename().native());

    gateway_->serve(sandbox_->await_ready());
    apply_limits();
    if (trust_files_) trust_files_->write(sandbox_->generated(), authority);
    changes_->note_home(
        Fd(::open(cat("/proc/", sandbox_->init().pid(), "/root", planned_.home).c_str(), O_PATH | O_CLOEXEC)));
    if (!log_->record_unfolded(started)) {
        fail("cannot write the audit log: ", log_->failure(), "; make room, or name another with --audit-log");
    }
    for (auto& [listener, port] : published) gateway_->publish(std::move(listener), port, control());
    gateway_->watch(masks_->events(), [this] { keep_masks(); });

    const rlimit no_core_dump{0, 0};  // It would hold the secrets and the CA's key.
    check(::setrlimit(RLIMIT_CORE, &no_core_dump), "turn off core dumps");
    filter.install();
    gateway_->start();
}

void Session::open_audit_log() {
    const auto& chosen = loaded_.config.audit_log;
    if (const auto planted = chosen ? planned_.view.trace(*chosen).planted : std::nullopt) {
        fail("--audit-log ", *chosen, ": ", *planted,
             " is a symlink that a sandboxed command could have made; remove it");
    }
    try {
        log_.emplace(open_log(chosen, id_), id_);
    } catch (const Error& error) {
        fail(error.what(), "; the audit log needs a writable --audit-log FILE and $XDG_STATE_HOME");
    }
}

std::vector<std::pair<Fd, Port>> Session::bind_published_ports() const {
    std::vector<std::pair<Fd, Port>> listeners;
    for (const auto& [host, inside] : loaded_.config.publish) {
        for (const bool ipv4 : {true, false}) {
            const Endpoint outside{Address::loopback(ipv4), host};
            if (std::ranges::count(local_endpoints_, Endpoint{outside.address, inside}) != 0) {
                fail("port ", inside, " cannot both lead to the host and be published; choose one");
            }
            try {
                listeners.emplace_back(bind_socket({outside.address.bytes(), host}, SOCK_STREAM), inside);
            } catch (const Error& error) {
                const bool lacks_ipv6 = !ipv4 && (error.code() == EADDRNOTAVAIL || error.code() == EAFNOSUPPORT);
                if (!lacks_ipv6) fail("--publish: ", error.what(), "; choose another with --publish HOSTPORT:", inside);
            }
        }
    }
    return listeners;
}

void Session::apply_limits() {
    const auto& config = loaded_.config;
    if (!config.memory && !config.cpus && !config.pids) return;
    const auto pids = config.pids ? std::optional(*config.pids + own_processes) : std::nullopt;
    group_.emplace(Limits{config.memory, config.cpus, pids}, sandbox_->init().pid(), id_);
    if (!pids || group_->limits_pids()) return;
    // The kernel counts this limit for each user namespace, but never applies it to root.
    if (::getuid() == 0) fail("--pids as root needs cgroup v2 with the pids controller; or run as another user");
    rlimit limit{};
    check(::getrlimit(RLIMIT_NPROC, &limit), "limit the number of processes");
    limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(limit.rlim_max, *pids);
    check(::prlimit(sandbox_->init().pid(), RLIMIT_NPROC, &limit, nullptr), "limit the number of processes");
}

// Returns the CA's certificate; nothing, and no TLS work is done, while no host is inspected.
std::string Session::certify(const Policy& policy) {
    const auto hosts = policy.inspecting_rules();
    if (hosts.empty()) return "";
    auto& authority = gateway_->authority();
    if (!authority) {
        authority = std::make_unique<TlsAuthority>(id_);
        gateway_->trust() = trust_files_->host_trust();
    }
    return authority->certify_for(hosts);
}

void Session::keep_masks() {
    try {
        masks_->restore(sandbox_->init());
    } catch (const Error& error) {
        log_error(cat(error.what(), "; the sandbox is stopped"));
        sandbox_->init().signal(SIGKILL);
    }
}

Fd Session::listen_inside(const Endpoint& endpoint) const {
    const SocketAddress address(endpoint.address.bytes(), endpoint.port);
    auto socket = init::make_socket(control(), address.family());
    if (!socket) fail_with(errno, "listen on port ", endpoint.port);
    return bind_socket(address, SOCK_STREAM, std::move(socket));
}

Counters Session::counters() {
    Counters counters;
    gateway_->call([&] { counters = gateway_->counters(); });
    return counters;
}

void Session::change_policy(const Config& config) {
    auto policy = make_policy(config, credentials_.hosts, false);
    std::vector<std::pair<Endpoint, Fd>> listeners;
    for (const auto& endpoint : loopback_endpoints(*policy)) {
        if (std::ranges::count(local_endpoints_, endpoint) == 0)
            listeners.emplace_back(endpoint, listen_inside(endpoint));
    }
    gateway_->call([&] {
        if (const auto authority = certify(*policy); !authority.empty())
            trust_files_->write(sandbox_->generated(), authority);
        for (auto& [endpoint, listener] : listeners) {
            local_endpoints_.push_back(endpoint);
            gateway_->listen_locally(std::move(listener));
        }
        gateway_->set_policy(policy);
    });
    policy_ = std::move(policy);
    log_->record_unfolded(Event("policy_changed").with("policyDigest", policy_->digest()));
}

void Session::add_rule(Effect effect, const std::string& rule) {
    auto config = loaded_.config;
    const Setting setting{&option_named(effect == Effect::allow ? "allow" : "deny"), rule,
                          std::make_shared<const Source>(Source::Kind::command_line, "", "/")};
    config.add(setting);
    if (effect == Effect::allow && config.offline) fail("this session is offline; start it without --offline");
    change_policy(config);
    loaded_.config = std::move(config);
    invocation_.options.push_back(setting);
}

void Session::reload() {
    try {
        auto config = load(invocation_).config;
        change_policy(config);
        auto& current = loaded_.config;
        std::tie(current.allow, current.deny, current.offline, current.host_ports, current.secrets) =
            std::tie(config.allow, config.deny, config.offline, config.host_ports, config.secrets);
    } catch (const Error& error) {
        log_->record_unfolded(Event("policy_rejected").with("reason", error.what()));
        fail(error.what(), "\nthe session keeps its old policy");
    }
}

Strings Session::hints_after_failure() const {
    Strings hints;
    auto withheld = withheld_variables(all_variables(), planned_.variables);
    if (const auto count = withheld.size(); count > 0) {
        // Tokens first: they are what a command most often misses.
        std::ranges::stable_partition(
            withheld, [](const auto& name) { return matches_any("*TOKEN* *KEY* *SECRET* *URL*", name); });
        withheld.resize(std::min<std::size_t>(count, 4));
        hints.push_back(cat("withheld from the environment: ", join(withheld, ", "),
                            count > withheld.size() ? cat(" and ", count - withheld.size(), " more") : "",
                            "; --env NAME passes one"));
    }
    const auto& root = loaded_.project.root;
    const auto& mounts = planned_.view.mounts();
    if (!root.empty() && !loaded_.config.files.write_git && mounts.contains(root / ".git")) {
        hints.emplace_back(".git is read-only; --write .git allows commits");
    }
    const auto status = root.empty() ? std::nullopt : status_of(root);
    if (::getuid() == 0 && status && status->st_uid != 0) {
        hints.push_back(cat("the project belongs to user ", status->st_uid,
                            ", and root has no privileges inside; run as that user"));
    }
    return hints;
}

Strings Session::finish(int status, int interrupt) {
    const bool ran_out_of_memory = memory_kills() > 0;
    sandbox_->init().signal(SIGKILL);
    wait_readable(end_handle(), Duration(-1));
    gateway_->finish(interrupt);
    sandbox_->init().wait();

    auto& recorder = gateway_->recorder();
    log_->close(Event("session_ended").with("exitStatus", status).with_json("counters", recorder.counters().json()));
    if (log_->size() > (1 << 20)) prune_logs(true);

    auto messages = recorder.summary();
    if (ran_out_of_memory) log_error(memory_kill_message());
    if (!log_->failure().empty()) log_error("the audit log is incomplete: " + log_->failure());
    std::ranges::move(changes_->report(invocation_.command), std::back_inserter(messages));
    // Statuses from 124 up are ours, the shell's or a signal's, and say why by themselves.
    if (status != 0 && (status < timeout_status || status == 128 || status > 192)) {
        std::ranges::move(hints_after_failure(), std::back_inserter(messages));
    }
    return messages;
}

}  // namespace devs
