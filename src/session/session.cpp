#include "session/session.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "audit/log_folder.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/openssl.hpp"
#include "io/sockets.hpp"
#include "policy/network_policy.hpp"
#include "policy/options.hpp"
#include "sandbox/syscall_filter.hpp"
#include "session/hints.hpp"
#include "session/loopback_doors.hpp"

namespace devs {

// Everything that can be wrong with the user's input is found before the enclosure gets its mounts.
// The supervisor's own preparations overlap the enclosure's.
Session::Session(Invocation invocation, Loaded loaded, const Mounts& extra_mounts, std::unique_ptr<Enclosure> enclosure)
    : invocation_(std::move(invocation)),
      loaded_(std::move(loaded)),
      id_(random_uuid()),
      started_ms_(now_ms()),
      credentials_(loaded_.config),
      policy_(make_policy(loaded_.config, credentials_.hosts, invocation_.learning)),
      enclosure_(std::move(enclosure)),
      planned_(plan_view(loaded_.config, loaded_.project, enclosure_->prepare(loaded_.config), credentials_.npmrc)) {
    const auto& config = loaded_.config;
    const bool is_named = !invocation_.session_name.empty();
    const bool can_dial = is_named || invocation_.learning || !policy_->allow_rules().empty();
    auto proxies = can_dial ? UpstreamProxies(config.upstream_proxy, all_variables()) : UpstreamProxies();
    auto published = bind_published_ports();
    open_audit_log();
    credentials_.disguise(planned_.variables);
    // A named session may get its first request rule later.
    if (is_named || !policy_->inspecting_rules().empty()) trust_files_.emplace(planned_);
    for (const auto& [target, mount] : extra_mounts) planned_.view.put(target, mount);
    if (GitHubStep::is_present()) github_.emplace(planned_, id_);
    watch_policy_file();
    seal_view(planned_, config);
    if (planned_.folder == empty_folder) {
        log_notice(cat(loaded_.project.folder, " is not a project",
                       is_within(home_folder(), loaded_.project.folder) ? " (it holds $HOME)" : "",
                       ", so the command starts in an empty, read-only folder;",
                       " change to a project, or use --write PATH"));
    }

    const auto& mounts = planned_.view.mounts();
    enclosure_->start(planned_, config, id_);

    gateway_.emplace(
        Gateway::Settings{policy_, config.dns, std::move(proxies), credentials_.secrets, invocation_.learning}, *log_);
    // These may need it later, when a command could have put another on the user's LD_LIBRARY_PATH.
    if (is_named || config.bridge.enabled) openssl.find("SSL_new");
    const auto authority = certify(*policy_);
    changes_.emplace(mounts, std::move(planned_.survey), loaded_.project.root, planned_.home, planned_.home_store);
    prune_logs(false);
    Event started("session_started");
    started.with("formatVersion", 1)
        .with("policyDigest", policy_->digest())
        .with("project", loaded_.project.root.native());
    if (!invocation_.command.empty()) started.with("command", Path(invocation_.command[0]).filename().native());

    auto listeners = enclosure_->await_ready();
    if (!listeners.redirected && needs_proxy_variables(*policy_)) set_proxy_variables();
    gateway_->serve(std::move(listeners), control());
    if (trust_files_) trust_files_->write(enclosure_->generated(), authority);
    changes_->note_home(enclosure_->open_home());
    if (!log_->record_unfolded(started)) {
        fail("cannot write the audit log: ", log_->failure(), "; make room, or name another with --audit-log");
    }
    for (auto& [listener, port] : published) gateway_->publish(std::move(listener), port);
    gateway_->watch(enclosure_->mask_events(), [this] { keep_masks(); });

    const rlimit no_core_dump{0, 0};  // It would hold the secrets and the CA's key.
    check(::setrlimit(RLIMIT_CORE, &no_core_dump), "turn off core dumps");
    install_filter(supervisor_filter);
    gateway_->start();
}

void Session::watch_policy_file() {
    const auto file = loaded_.project.policy_file();
    if (loaded_.project.root.empty() || !was_ever_trusted(file)) return;
    if (can_mark_removal(file)) {
        removal_watch_.emplace(file);
    } else {
        planned_.view.guard(file);  // The trust records are read-only, as in an image for CI.
    }
}

void Session::open_audit_log() {
    const auto& chosen = loaded_.config.audit_log;
    if (const auto planted = chosen ? planned_.view.trace(*chosen).planted : std::nullopt) {
        fail("--audit-log ", *chosen, ": ", *planted,
             " is a symlink that a sandboxed command could have made; remove it");
    }
    const auto status = chosen && planned_.view.is_writable_area(*chosen) ? status_of(*chosen) : std::nullopt;
    if (status && (S_ISFIFO(status->st_mode) || (S_ISREG(status->st_mode) && status->st_nlink > 1))) {
        fail("--audit-log ", *chosen, " is a FIFO or has a second name, which a command could reach; remove it");
    }
    try {
        log_.emplace(open_log(chosen, id_), id_);
    } catch (const Error& error) {
        fail(error.what(), "; name a writable log with --audit-log, or a folder for it in XDG_STATE_HOME");
    }
}

std::vector<std::pair<Fd, Port>> Session::bind_published_ports() const {
    std::vector<std::pair<Fd, Port>> listeners;
    for (const auto& [host, inside] : loaded_.config.publish) {
        for (const bool ipv4 : {true, false}) {
            const Endpoint outside{Address::loopback(ipv4), host};
            if (std::ranges::count(loopback_endpoints(*policy_), Endpoint{outside.address, inside}) != 0) {
                fail("port ", inside, " cannot both lead to the host and be published; choose one");
            }
            try {
                listeners.emplace_back(bind_socket({outside.address.bytes(), host}, SOCK_STREAM), inside);
            } catch (const Error& error) {
                if (lacks_ipv6(ipv4, error.code())) continue;
                fail("--publish: ", error.what(), "; choose another with --publish HOSTPORT:", inside);
            }
        }
    }
    return listeners;
}

void Session::set_proxy_variables() {
    auto& variables = planned_.variables;
    for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"}) {
        variables.try_emplace(name, variables["DEVS_SANDBOX_PROXY"]);
    }
    for (const char* name : {"no_proxy", "NO_PROXY"}) variables.try_emplace(name, "localhost,127.0.0.1,::1");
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
        enclosure_->keep_masks();
    } catch (const Error& error) {
        log_error(cat(error.what(), "; the sandbox is stopped"));
        enclosure_->kill();
    }
}

Fd Session::listen_inside(const Endpoint& endpoint) const {
    return init::listen(control(), endpoint, SOCK_STREAM);
}

Counters Session::counters() {
    Counters counters;
    gateway_->call([&] { counters = gateway_->counters(); });
    return counters;
}

std::string Session::refusals_after(std::uint64_t count) {
    std::string text;
    gateway_->call([&] { text = gateway_->recorder().describe_refusals(count); });
    return text;
}

void Session::change_policy(const Config& config) {
    auto policy = make_policy(config, credentials_.hosts, false);
    gateway_->call([&] {
        const auto authority = certify(*policy);
        if (!authority.empty()) trust_files_->write(enclosure_->generated(), authority);
        gateway_->set_policy(policy);
    });
    policy_ = std::move(policy);
    log_->flush();
    log_->record_unfolded(Event("policy_changed").with("policyDigest", policy_->digest()));
}

std::string Session::add_rule(Effect effect, const std::string& rule) {
    auto config = loaded_.config;
    const Setting setting{&option_named(effect == Effect::allow ? "allow" : "deny"), rule,
                          std::make_shared<const Source>(Source::Kind::command_line, "", "/")};
    config.add(setting);
    if (effect == Effect::allow && config.offline) fail("this session is offline; start it without --offline");
    change_policy(config);
    loaded_.config = std::move(config);
    invocation_.options.push_back(setting);
    if (effect == Effect::deny) return "";
    const auto& added = loaded_.config.allow.back();
    const auto denied = policy_->denial(added.host, added.port);
    return denied
               ? cat("the deny rule ", shell_word(denied->rule), " still wins; only a restart takes an added one back")
               : "";
}

void Session::reload() {
    try {
        auto [config, project, project_file, notices] = load(invocation_);
        if (project.root != loaded_.project.root || (loaded_.project_file && !project_file)) {
            fail("the project or its policy file is no longer where it was; restore it, or restart the session");
        }
        const auto names = [](const Config& of) {
            std::set<std::string> uses;
            for (const auto& use : of.secrets) uses.insert(use.name + use.host.text());
            return uses;
        };
        if (names(config) != names(loaded_.config)) fail("secrets cannot change in a running session; restart it");
        change_policy(config);
        auto& current = loaded_.config;
        std::tie(current.allow, current.deny, current.offline, current.host_ports) =
            std::tie(config.allow, config.deny, config.offline, config.host_ports);
    } catch (const Error& error) {
        log_->record_unfolded(Event("policy_rejected").with("reason", error.what()));
        fail(error.what(), "\nthe session keeps its old policy");
    }
}

Strings Session::finish(int status, int interrupt) {
    const bool ran_out_of_memory = memory_kills() > 0;
    enclosure_->kill();
    wait_readable(end_handle(), Duration(-1));
    gateway_->finish(interrupt);
    enclosure_->remove();
    removal_watch_.reset();

    auto& recorder = gateway_->recorder();
    log_->close(Event("session_ended").with("exitStatus", status).with_json("counters", recorder.counters().json()));
    if (log_->size() > (1 << 20)) prune_logs(true);

    try {
        if (github_) github_->finish(recorder, log_->path(), loaded_.config.fail_on_block);
    } catch (const Error& error) {
        log_error(error.what());
    }

    auto messages = recorder.summary();
    if (ran_out_of_memory) log_error(memory_kill_message);
    if (!log_->failure().empty()) log_error("the audit log is incomplete: " + log_->failure());
    std::ranges::move(changes_->report(invocation_.command), std::back_inserter(messages));
    if (loaded_.config.offline && !recorder.refusals().empty()) {
        messages.emplace_back("no --allow applies while offline is set");
    }
    std::ranges::move(hints_after(status, loaded_, planned_), std::back_inserter(messages));
    return messages;
}

}  // namespace devs
