#include "bridge/injector.hpp"

#include "base/error.hpp"
#include "bridge/targets.hpp"
#include "policy/options.hpp"

namespace devs {

SandboxSession::SandboxSession(std::unique_ptr<SandboxTarget> target, InjectionConfig config)
    : target_(std::move(target)) {
    target_->prepare(config.loaded.config);
    const auto& bridge = config.loaded.config.bridge;
    const bool has_bridge = bridge.enabled;
    for (const auto& setting : config.invocation.options) {
        if (!has_bridge && setting.option->table == "mcp") fail(setting.origin(), " has no effect without --mcp");
    }
    const auto mounts = has_bridge ? Bridge::mounts(bridge) : Mounts();
    session_ = std::make_unique<Session>(std::move(config.invocation), std::move(config.loaded), mounts,
                                         target_->make_enclosure());
    if (!has_bridge) return;
    bridge_ = std::make_unique<Bridge>(*session_);
    mcp_endpoint_ = config.listens_on_host ? bridge_->listen_on_host() : bridge_->inside_endpoint();
}

SandboxSession::~SandboxSession() = default;

std::string SandboxSession::describe(bool with_token) const {
    return to_json(target_->describe(*this, with_token ? json::value(bridge_->token()) : json::value())) + '\n';
}

SandboxSession SandboxInjector::inject(InjectionConfig config) {
    auto target = choose_target(config);
    return {std::move(target), std::move(config)};
}

}  // namespace devs
