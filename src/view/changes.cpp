#include "view/changes.hpp"

#include <algorithm>
#include <span>

#include "sandbox/mount_calls.hpp"
#include "view/git.hpp"

namespace devs {
namespace {

constexpr std::size_t max_listed = 10;

// Editors, shells, agents and git run or obey these without being asked.
constexpr std::string_view run_by_the_host =
    "devs-sandbox.toml .envrc .husky .githooks .pre-commit-config.yaml lefthook.yml .vscode/tasks.json "
    ".vscode/settings.json .devcontainer .idea/startup.xml .claude/settings.json .claude/settings.local.json .mcp.json "
    ".cursor/mcp.json .codex/config.toml mise.toml .mise.toml .github/workflows";

std::string stamp_of(const Path& path, int depth = 0) {
    const auto status = status_of(path);
    if (!status) return "";
    // The change time is the one that a command cannot set.
    if (!S_ISDIR(status->st_mode)) {
        return cat(status->st_ino, ':', status->st_ctim.tv_sec, '.', status->st_ctim.tv_nsec, ':', status->st_size);
    }
    std::string stamp = "/";
    for (const auto& name : depth < 2 ? names_in(path) : Strings()) {
        stamp += cat(name, '=', stamp_of(path / name, depth + 1), '/');
    }
    return stamp;
}

std::string listed(std::string heading, const Strings& items) {
    for (const auto& item : std::span(items.data(), std::min(items.size(), max_listed))) {
        heading += '\n' + printable(item);
    }
    return items.size() > max_listed ? cat(heading, "\nand ", items.size() - max_listed, " more") : heading;
}

}  // namespace

Changes::Changes(const Mounts& mounts, Survey survey, Path project, Path home, std::optional<Path> home_store)
    : survey_(std::move(survey)),
      project_(std::move(project)),
      home_(std::move(home)),
      home_store_(std::move(home_store)),
      home_folders_{""},
      before_(stamps()),
      packages_before_(project_.empty() ? "" : stamp_of(project_ / "node_modules/husky/package.json")) {
    for (const auto& [target, mount] : mounts) {
        const auto* above = mount_above(mounts, target);
        if (above == nullptr || above->first != home_) continue;
        auto folder = target.parent_path().native().substr(home_.native().size());
        for (Path way = Path(folder).relative_path(); !way.empty() && !way.native().starts_with('.');
             way = way.parent_path()) {
            home_folders_.insert(way);
        }
    }
}

Changes::Stamps Changes::stamps() const {
    Stamps stamps;
    if (project_.empty()) return stamps;
    for (const auto name : split(run_by_the_host, " ")) stamps[name] = stamp_of(project_ / name);
    for (const auto& repository : survey_.repositories()) {
        const auto name = repository.lexically_relative(project_);
        if (const auto status = status_of(repository)) stamps[name] = cat(status->st_ino);
        // Under `--write .git`, these cannot be guarded until they exist.
        for (const char* part : {"hooks", "commondir", "config.worktree"}) {
            if (status_of(repository / part)) stamps[name / part] = "present";
        }
    }
    return stamps;
}

std::set<Path> Changes::home_entries() const {
    std::set<Path> entries;
    if (!home_folder_) return entries;
    for (const auto& folder : home_folders_) {
        const auto opened = open_without_symlinks(home_folder_.get(), folder / ".");
        for (const auto& name : opened ? names_in(cat("/proc/self/fd/", opened.get())) : Strings()) {
            if (!name.starts_with('.')) entries.insert(folder / name);
        }
    }
    return entries;
}

void Changes::note_home(Fd home_folder) {
    home_folder_ = std::move(home_folder);
    home_before_ = home_entries();
}

// Its `prepare` script cannot write git's configuration, and exits 0 all the same.
std::string Changes::report_husky(const Strings& command) const {
    if (project_.empty() || !status_of(project_ / ".git")) return "";
    const auto packages = stamp_of(project_ / "node_modules/husky/package.json");
    const auto prepares = [](const std::string& word) {
        return matches_any("install i ci prepare rebuild *husky*", word);
    };
    if (packages.empty() || (packages == packages_before_ && std::ranges::none_of(command, prepares))) return "";
    if (git_config_value(read_if_present(project_ / ".git/config").value_or(""), "core.hookspath")) return "";
    return "husky's git hooks were not installed, since git's configuration is read-only here;"
           " review .husky, then run `npx husky` outside";
}

Strings Changes::report(const Strings& command) {
    Strings messages;
    Strings added;
    for (const auto& entry : home_entries()) {
        if (!home_before_.contains(entry)) added.push_back(home_store_ ? *home_store_ / entry : "~" / entry);
    }
    if (!added.empty()) {
        messages.push_back(listed(home_store_ ? "the command wrote to its private home, not to yours:"
                                              : "the command wrote to its fresh home, which is now thrown away:",
                                  added));
    }
    survey_.refresh();
    Strings changed;
    for (const auto& [name, stamp] : stamps()) {
        const auto before = before_.find(name);
        const bool is_new = before == before_.end() || before->second.empty();
        const bool is_part_of_new = name.parent_path().filename() == ".git" && !before_.contains(name.parent_path());
        if (stamp.empty() ? !is_new : is_new ? !is_part_of_new : before->second != stamp) {
            changed.push_back(cat(name, stamp.empty() ? " (removed)" : is_new ? " (new)" : " (changed)"));
        }
    }
    if (!changed.empty()) {
        messages.push_back(listed("review these, which your tools run outside the sandbox:", changed));
    }
    if (auto husky = report_husky(command); !husky.empty()) messages.push_back(std::move(husky));
    return messages;
}

}  // namespace devs
