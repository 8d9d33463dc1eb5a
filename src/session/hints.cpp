#include "session/hints.hpp"

#include <algorithm>

#include "session/exit_status.hpp"
#include "view/environment.hpp"

namespace devs {
namespace {

std::string about_variables(const Variables& passed) {
    auto withheld = withheld_variables(all_variables(), passed);
    const auto count = withheld.size();
    if (count == 0) return "";
    // Tokens first: they are what a command most often misses.
    std::ranges::stable_partition(withheld,
                                  [](const auto& name) { return matches_any("*TOKEN* *KEY* *SECRET* *URL*", name); });
    withheld.resize(std::min<std::size_t>(count, 4));
    return cat("withheld from the environment: ", join(withheld, ", "),
               count > withheld.size() ? cat(" and ", count - withheld.size(), " more") : "",
               "; --env NAME passes one");
}

std::string about_git(const Loaded& loaded, const Mounts& mounts) {
    const auto own = loaded.project.root / ".git";
    const auto is_nested = [&](const auto& mount) {
        return mount.first.filename() == ".git" && mount.first != own && is_within(mount.first, loaded.project.root);
    };
    const bool has_nested = std::ranges::any_of(mounts, is_nested);
    if (!has_nested && !mounts.contains(own)) return "";
    return cat(loaded.config.files.write_git ? "git's configuration and hooks stay read-only; change those outside"
                                             : ".git is read-only; --write .git allows commits",
               has_nested ? "; a nested repository can be deleted only outside" : "");
}

// Inside, `localhost` is the sandbox's own, and only single ports lead on to the host's.
std::string about_loopback(const Config& config) {
    const auto misleads = [](const Rule& rule) {
        const auto* address = std::get_if<Address>(&rule.host);
        return address != nullptr ? address->is_loopback() && (rule.port == 0 || rule.bits != 128)
                                  : host_text(rule.host) == "localhost";
    };
    const auto rule = std::ranges::find_if(config.allow, misleads);
    if (rule == config.allow.end()) return "";
    return cat(shell_word(rule->text()), " does not join localhost inside to the host's; --host-port PORT does");
}

std::string about_secrets(const Config& config) {
    for (const auto& use : config.secrets) {
        for (const auto& rule : config.allow) {
            const auto covers = [&](const SecretUse& other) {
                return other.name == use.name && other.host.covers_target({rule.host, rule.port});
            };
            if (rule.host != use.host.host || rule.port == 0 || std::ranges::any_of(config.secrets, covers)) continue;
            return cat(use.name, " is not swapped in on port ", rule.port, "; --secret ", use.name, '@',
                       Target{rule.host, rule.port}.text(), " does that");
        }
    }
    return "";
}

std::string about_owner(const Path& project) {
    const auto status = project.empty() ? std::nullopt : status_of(project);
    if (::getuid() != 0 || !status || status->st_uid == 0) return "";
    return cat("the project belongs to user ", status->st_uid, ", and root has no privileges inside; run as that user");
}

}  // namespace

Strings hints_after(int status, const Loaded& loaded, const PlannedView& planned) {
    if (status == 0) return {};
    Strings hints{about_owner(loaded.project.root)};
    // The other statuses are ours, the shell's or a signal's, and say why by themselves.
    if (status < timeout_status || status == 128 || status > 192) {
        hints.insert(hints.end(), {about_loopback(loaded.config), about_secrets(loaded.config),
                                   about_variables(planned.variables), about_git(loaded, planned.view.mounts())});
    }
    std::erase(hints, "");
    return hints;
}

}  // namespace devs
