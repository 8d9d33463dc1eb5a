#include "view/project.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/user.hpp"
#include "policy/trust.hpp"

namespace devs {
namespace {

bool is_never_a_project(const Path& folder, const Path& home) {
    static const Paths shared{"/bin",  "/home",      "/lib",     "/media",   "/mnt", "/opt",
                              "/root", "/run",       "/sbin",    "/srv",     "/tmp", "/usr",
                              "/var",  "/usr/local", "/var/lib", "/var/tmp", "/dev", "/dev/shm"};
    static const Paths system{"/boot",    "/etc",      "/proc",          "/sys",          "/usr/bin",
                              "/usr/lib", "/usr/sbin", "/usr/local/bin", "/usr/local/lib"};
    static const Paths settings{".aws", ".azure", ".docker", ".gnupg", ".kube", ".ssh"};
    static const Paths collections{".cache", ".config", ".local", ".local/share", ".local/state"};
    // CI jobs often put HOME in the checkout. The private home covers it there as anywhere.
    const bool is_checkout =
        home.parent_path() == folder && (status_of(folder / ".git") || status_of(folder / "package.json"));
    return (is_within(home, folder) && !is_checkout) || std::ranges::count(shared, folder) != 0 ||
           folder.parent_path() == "/run/user" ||
           std::ranges::any_of(system, [&](const Path& each) { return is_within(folder, each); }) ||
           std::ranges::any_of(settings, [&](const Path& each) { return is_within(folder, home / each); }) ||
           std::ranges::any_of(collections, [&](const Path& each) { return folder == home / each; }) ||
           is_within(folder, config_folder()) || is_within(folder, state_folder()) ||
           (folder.parent_path() == "/home" && status_of(folder / ".ssh"));  // Someone's home, though not $HOME.
}

bool is_top(const Path& folder) {
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 3> manifests{{
        {"package.json", "\"workspaces\""},
        {"Cargo.toml", "[workspace"},
        {"pyproject.toml", "[tool.uv.workspace]"},
    }};
    for (const char* marker : {".git", "pnpm-workspace.yaml", "go.work", "settings.gradle", "settings.gradle.kts"}) {
        if (status_of(folder / marker)) return true;
    }
    return std::ranges::any_of(manifests, [&](const auto& manifest) {
        return contains(read_if_present(folder / manifest.first).value_or(""), manifest.second);
    });
}

Path real_home() {
    std::error_code missing;
    auto real = fs::canonical(home_folder(), missing);
    return missing ? home_folder() : real;
}

Path current_folder() {
    std::error_code error;
    auto folder = fs::current_path(error);
    if (error) fail("cannot find the current folder: ", error.message(), "; change to one that exists");
    return folder;
}

}  // namespace

Project Project::find() {
    const auto here = current_folder();
    const auto home = real_home();
    if (is_never_a_project(here, home)) return {"", here};
    std::optional<Path> top;
    for (auto folder = here; !is_never_a_project(folder, home); folder = folder.parent_path()) {
        // A command could have made the workspace's marker, to get out from under the policy above it.
        if (top && was_ever_trusted(Project{folder}.policy_file())) return {folder, here};
        if (!top && is_top(folder)) top = folder;
        if (top && (status_of(folder / ".git") || status_of(Project{folder}.policy_file()))) break;
    }
    return {top.value_or(here), here};
}

Project Project::at(const Path& chosen) {
    std::error_code error;
    const auto root = fs::canonical(chosen, error);
    if (error || !is_folder(root)) fail("the project ", chosen, " is not a folder");
    if (is_never_a_project(root, real_home())) fail(root, " holds too much to be a project; choose a folder in it");
    const auto here = fs::current_path(error);
    return {root, is_within(here, root) ? here : root};
}

}  // namespace devs
