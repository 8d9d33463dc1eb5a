// One running sandbox with its network, its limits and its audit log.
#pragma once

#include "init/client.hpp"
#include "policy/trust.hpp"
#include "session/credentials.hpp"
#include "session/enclosure.hpp"
#include "session/exit_status.hpp"
#include "session/gateway.hpp"
#include "session/github_step.hpp"
#include "session/load.hpp"
#include "session/trust_files.hpp"
#include "view/changes.hpp"

namespace devs {

class Session {
public:
    // Returns once commands can be started. No other thread may exist yet.
    Session(Invocation invocation, Loaded loaded, const Mounts& extra_mounts, std::unique_ptr<Enclosure> enclosure);

    const std::string& id() const { return id_; }
    const Loaded& loaded() const { return loaded_; }
    std::uint64_t started_ms() const { return started_ms_; }

    int control() const { return enclosure_->control(); }        // Init's.
    int end_handle() const { return enclosure_->end_handle(); }  // Readable once init is gone.
    init::Command command(Strings arguments) const {
        return {std::move(arguments), planned_.variables, planned_.folder};
    }

    void set_variable(const std::string& name, std::string value) { planned_.variables[name] = std::move(value); }
    Fd listen_inside(const Endpoint& endpoint) const;  // On the sandbox's own loopback; port 0 for any.

    AuditLog& log() { return *log_; }
    const std::vector<Secret>& secrets() const { return credentials_.secrets; }
    const SharedPolicy& policy() const { return policy_; }  // For the thread that changes it.
    Counters counters();
    std::string refusals_after(std::uint64_t count);  // Those that came after that many, for the user.
    std::uint64_t memory_kills() const { return enclosure_->memory_kills(); }
    std::optional<std::string> container_id() const { return enclosure_->container_id(); }

    // Each changes the network policy at one stroke, or throws and changes nothing.
    std::string add_rule(Effect effect, const std::string& rule);  // Returns a notice, if one is due.
    void reload();

    // Kills what is left, delivers what it had sent, closes the log, and returns the messages for the user.
    // A signal on `interrupt` cuts the delivery short.
    Strings finish(int status, int interrupt);
    std::set<Contact> contacts() { return gateway_->recorder().contacts(); }

private:
    void watch_policy_file();
    void open_audit_log();
    std::vector<std::pair<Fd, Port>> bind_published_ports() const;
    void set_proxy_variables();
    std::string certify(const Policy& policy);
    void change_policy(const Config& config);
    void keep_masks();

    Invocation invocation_;
    Loaded loaded_;
    std::string id_;
    std::uint64_t started_ms_;
    Credentials credentials_;
    SharedPolicy policy_;
    std::optional<RemovalWatch> removal_watch_;  // Outlives the enclosure.
    std::unique_ptr<Enclosure> enclosure_;
    PlannedView planned_;

    std::optional<AuditLog> log_;
    std::optional<GitHubStep> github_;
    std::optional<TrustFiles> trust_files_;
    std::optional<Changes> changes_;
    std::optional<Gateway> gateway_;
};

}  // namespace devs
