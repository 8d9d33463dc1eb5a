#include "bridge/targets.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "container/container.hpp"
#include "policy/options.hpp"

namespace devs {
namespace {

class NamespaceTarget : public SandboxTarget {
public:
    std::unique_ptr<Enclosure> make_enclosure() const override { return make_namespace_enclosure(); }
};

class DockerTarget : public SandboxTarget {
public:
    std::unique_ptr<Enclosure> make_enclosure() const override { return make_container_enclosure(); }
};

// The workload runs in a page, under the shim that `describe` configures. The tools run here, in namespaces.
class WebContainerTarget : public NamespaceTarget {
public:
    explicit WebContainerTarget(std::string origin) : origin_(std::move(origin)) {}

    void prepare(Config& config) const override {
        config.bridge.enabled = true;
        const auto& option = option_named("mcp-origin");
        try {
            option.apply(config, {&option, origin_});
        } catch (const Error& error) {
            fail("--webcontainer: ", error.what());
        }
        if (config.docker_image) fail("--webcontainer and --docker are two targets; choose one");
        for (const auto& secret : config.secrets) {
            if (!secret.optional) {
                fail("the WebContainer shim cannot keep ", secret.name, " secret; leave out --secret");
            }
        }
        log_notice("in the page only the host rules apply; file rules, limits and the audit log cover the tools alone");
    }

    json::object describe(const SandboxSession& sandbox, const json::value& token) const override {
        const auto& policy = *sandbox.session().policy();
        json::array allowed;
        json::array denied;
        for (const auto& rule : policy.deny_rules()) denied.emplace_back(rule.text());
        for (const auto& rule : policy.allow_rules()) {
            if (rule.port == 0 || rule.port == 80 || rule.port == 443) {
                allowed.emplace_back(rule.text());
            } else {
                log_notice(
                    cat(rule.text(), " is left out for the page, whose shim would open every port of that host"));
            }
        }
        return {{"sessionId", sandbox.session_id()},
                {"allowedHosts", allowed},
                {"deniedHosts", denied},
                {"mcp", json::object{{"endpoint", *sandbox.mcp_endpoint()}, {"token", token}}}};
    }

private:
    std::string origin_;
};

}  // namespace

json::object SandboxTarget::describe(const SandboxSession& sandbox, const json::value& token) const {
    const auto& config = sandbox.session().loaded().config.bridge;
    json::object description{{"sessionId", sandbox.session_id()},
                             {"mcpEndpoint", *sandbox.mcp_endpoint()},
                             {"mcpToken", token},
                             {"role", config.role},
                             {"phase", config.phase}};
    if (const auto container = sandbox.container_id()) description["containerId"] = *container;
    return description;
}

std::unique_ptr<SandboxTarget> choose_target(const InjectionConfig& config) {
    if (config.page_origin) return std::make_unique<WebContainerTarget>(*config.page_origin);
    if (config.loaded.config.docker_image) return std::make_unique<DockerTarget>();
    return std::make_unique<NamespaceTarget>();
}

}  // namespace devs
