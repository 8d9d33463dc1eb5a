#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/command.hpp"
#include "sandbox/launcher.hpp"
#include "sandbox/probes.hpp"
#include "sandbox/resource_group.hpp"
#include "view/plan.hpp"

namespace devs {
namespace {

// A whole sandbox, and then the limits on it.
void probe_sandbox(std::vector<Finding>& findings) {
    findings.push_back({"a whole sandbox"});
    try {
        Config config;
        config.files.fresh_home = true;
        auto planned = plan_view(config, Project(), {}, "");
        seal_view(planned, config);
        std::optional<ResourceGroup> group;
        Sandbox sandbox(false);
        sandbox.build(planned.view.mounts());
        sandbox.await_ready();
        findings.push_back({"cgroup v2, for --memory and --cpus", "", false});
        group.emplace(Limits{1 << 30, 1, std::nullopt}, sandbox.init().pid(), cat("doctor-", ::getpid()));
    } catch (const Error& error) {
        findings.back().problem = error.what();
    }
}

}  // namespace

int doctor_command(const Arguments&) {
    auto findings = probe_kernel();
    const auto fails = [](const Finding& finding) { return finding.required && !finding.problem.empty(); };
    if (std::ranges::none_of(findings, fails)) probe_sandbox(findings);
    std::string text;
    for (const auto& finding : findings) {
        const auto [word, colour] = finding.problem.empty() ? std::pair("ok      ", Colour::green)
                                    : finding.required      ? std::pair("MISSING ", Colour::red)
                                                            : std::pair("optional", Colour::yellow);
        text += cat(paint(word, colour, STDOUT_FILENO), "  ", finding.feature, '\n');
        for (const auto line : lines(finding.problem)) text += cat("            ", printable(line), '\n');
    }
    const bool works = std::ranges::none_of(findings, fails);
    print(text + (works ? "Sandboxes work here.\n" : "Sandboxes cannot start here until this is fixed.\n"));
    return works ? 0 : 1;
}

}  // namespace devs
