#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>

#include "base/error.hpp"
#include "sandbox/launcher.hpp"
#include "sandbox/mask_keeper.hpp"
#include "sandbox/resource_group.hpp"
#include "session/enclosure.hpp"

namespace devs {
namespace {

class NamespaceEnclosure : public Enclosure {
public:
    Surroundings prepare(const Config& config) override {
        sandbox_.emplace(config.nested);
        return {*Address::parse(gateway_ipv4)};
    }

    void start(const PlannedView& planned, const Config& config, const std::string& session_id) override {
        home_ = planned.home;
        session_id_ = session_id;
        limits_ = {config.memory, config.cpus, config.pids};
        if (limits_.pids) *limits_.pids += own_processes;
        masks_.emplace(planned.view.mounts());
        sandbox_->build(planned.view.mounts());
    }

    Listeners await_ready() override {
        auto listeners = sandbox_->await_ready();
        if (limits_.memory_bytes || limits_.cpus || limits_.pids) {
            group_.emplace(limits_, sandbox_->init().pid(), session_id_);
        }
        if (limits_.pids && !group_->limits_pids()) limit_processes_without_cgroup();
        return listeners;
    }

    int control() const override { return sandbox_->control(); }
    int generated() const override { return sandbox_->generated(); }
    int end_handle() const override { return sandbox_->init().handle(); }
    std::uint64_t memory_kills() const override { return group_ ? group_->memory_kills() : 0; }
    int mask_events() const override { return masks_->events(); }
    void keep_masks() override { masks_->restore(sandbox_->init()); }
    void kill() override { sandbox_->init().signal(SIGKILL); }
    void remove() override { sandbox_.reset(); }

    Fd open_home() const override {
        return Fd(::open(cat("/proc/", sandbox_->init().pid(), "/root", home_).c_str(), O_PATH | O_CLOEXEC));
    }

private:
    // The kernel counts this limit for each user namespace, but never applies it to root.
    void limit_processes_without_cgroup() {
        if (::getuid() == 0) fail("--pids as root needs cgroup v2 with the pids controller; or run as another user");
        rlimit limit{};
        check(::getrlimit(RLIMIT_NPROC, &limit), "limit the number of processes");
        limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(limit.rlim_max, *limits_.pids);
        check(::prlimit(sandbox_->init().pid(), RLIMIT_NPROC, &limit, nullptr), "limit the number of processes");
    }

    Path home_;
    std::string session_id_;
    Limits limits_;
    std::optional<MaskKeeper> masks_;
    std::optional<ResourceGroup> group_;  // Outlives the sandbox.
    std::optional<Sandbox> sandbox_;
};

}  // namespace

std::unique_ptr<Enclosure> make_namespace_enclosure() {
    return std::make_unique<NamespaceEnclosure>();
}

}  // namespace devs
