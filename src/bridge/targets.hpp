// The places where a workload can run.
#pragma once

#include "bridge/injector.hpp"
#include "bridge/json.hpp"

namespace devs {

class SandboxTarget {
public:
    virtual ~SandboxTarget() = default;

    // Adds what this target needs, and throws for what it cannot enforce.
    virtual void prepare(Config& /*config*/) const {}
    virtual std::unique_ptr<Enclosure> make_enclosure() const = 0;
    virtual json::object describe(const SandboxSession& sandbox, const json::value& token) const;
};

std::unique_ptr<SandboxTarget> choose_target(const InjectionConfig& config);

}  // namespace devs
