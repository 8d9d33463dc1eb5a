#include "view/plan.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "sandbox/network.hpp"
#include "view/environment.hpp"
#include "view/git.hpp"
#include "view/homes.hpp"
#include "view/settings.hpp"
#include "view/system.hpp"
#include "view/toolchains.hpp"

namespace devs {
namespace {

using Kind = Mount::Kind;

// Some system accounts have `/` or `/tmp` for a home, and the sandbox has other uses for those.
Path home_inside() {
    const auto home = home_folder();
    return matches_any("/ /tmp /var/tmp /run /dev /dev/null /proc /usr /etc /bin", home.native()) ? "/home/sandbox"
                                                                                                  : home;
}

void add_home(PlannedView& planned, const Config& config, const Project& project) {
    const auto traced = planned.view.trace(home_inside());
    planned.home = traced.real;
    planned.view.add_links(traced);
    planned.home_store = private_home(config.files, project.root);
    if (!planned.home_store) return planned.view.put_named(planned.home, {.kind = Kind::temporary, .mode = 0700});
    planned.home_lock = open_private_home(*planned.home_store);
    planned.view.put_named(planned.home, {Kind::home, fs::canonical(*planned.home_store)});
}

// In /tmp, the folders that lead to a mount would be writable, and what `../report.txt` wrote there lost.
void frame_the_way_to(View& view, const Path& real) {
    const auto* above = mount_above(view.mounts(), real);
    if (above == nullptr || above->second.kind != Kind::temporary || above->second.mode != 01777) return;
    const auto first = above->first / *real.lexically_relative(above->first).begin();
    if (first != real) view.put(first, {Kind::frame});
}

void require_type(const Path& real, bool fits, std::string_view option, std::string_view type) {
    if (!fits && !is_folder(real)) fail(option, ' ', real, ": this is not a ", type, "; use --read or --write");
}

void add_named_paths(View& view, const FilesConfig& files) {
    for (const auto& path : files.read) view.show(path, Kind::read_only, "--read");
    for (const auto& path : files.write) view.show(path, Kind::writable, "--write");
    for (const auto& path : files.sockets) {
        const auto real = view.show(path, Kind::socket, "--socket");
        if (is_within(real, view.trace(runtime_folder()).real)) {
            fail("--socket ", path, ": no sandbox may control a session");
        }
        require_type(real, fs::is_socket(real), "--socket", "socket");
    }
    for (const auto& path : files.devices) {
        const auto real = view.show(path, Kind::device, "--device");
        require_type(real, fs::is_character_file(real) || fs::is_block_file(real), "--device", "device");
    }
}

void add_repositories(PlannedView& planned, const Config& config) {
    auto& view = planned.view;
    for (const auto& dot_git : planned.survey.repositories()) add_repository(view, dot_git, config.files.write_git);
    for (const auto& folder : planned.survey.unreadable()) view.guard(folder);
    for (const auto& path : config.files.write) {
        const auto real = view.trace(path).real;
        add_repository(view, real.filename() == ".git" ? real : real / ".git", config.files.write_git);
    }
    for (const auto& path : config.files.read) {
        const auto real = view.trace(path).real;
        if (is_folder(real / ".git")) add_repository(view, real / ".git", false);
    }
}

Variables plan_variables(const Config& config, const Surroundings& surroundings) {
    const auto host = all_variables();
    auto variables = harmless_variables(host, !surroundings.image);
    if (surroundings.image) variables.insert(surroundings.image->begin(), surroundings.image->end());
    variables["HOME"] = home_inside();
    pass_variables(host, config.env, variables);
    variables.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
    variables["DEVS_SANDBOX"] = "1";
    variables["DEVS_SANDBOX_PROXY"] = cat("http://", surroundings.services.text(), ':', explicit_proxy_port);
    // What these two leave in the project must work outside, where the private home is not.
    variables.try_emplace("YARN_ENABLE_GLOBAL_CACHE", "false");
    if (find_on_path("pnpm") && is_within(pnpm_store(), home_inside())) {
        variables.try_emplace("pnpm_config_store_dir", pnpm_store());
    }
    // No other owner exists in the sandbox, and tar as root fails where it cannot restore one.
    if (::getuid() == 0) variables.try_emplace("TAR_OPTIONS", "--no-same-owner");
    return variables;
}

// The files and folders of CAs that the variables and the carried settings name.
std::set<Path> named_cas(const PlannedView& planned, const Paths& carried) {
    std::set<Path> named;
    for (const auto& [name, value] : planned.variables) {
        if (std::ranges::count(ca_variables(), name) == 0) continue;
        for (const auto path : split(value, ":")) named.insert(tidy(path, planned.folder));
    }
    for (const auto& [target, mount] : planned.view.mounts()) {
        // A repository's configuration is not the user's word: a command could have written it.
        const bool is_carried = std::ranges::count(carried, target) != 0;
        const bool is_installed = target.native().ends_with("/etc/npmrc") && !planned.view.is_writable_area(target);
        for (const auto line : lines(is_carried || is_installed ? std::string_view(mount.content) : "")) {
            const auto end = std::min(line.find_first_of(" \t="), line.size());
            const auto value = split(line.substr(end), "=\"'");
            if (!value.empty() && matches_any("cafile cert cainfo sslcainfo", to_lower(line.substr(0, end)))) {
                named.insert(expand_path(value.front(), planned.folder));
            }
        }
    }
    return named;
}

// Of a folder, only the hashed names that TLS libraries look up.
void add_cas(PlannedView& planned, const Paths& carried) {
    auto& view = planned.view;
    for (const auto& path : named_cas(planned, carried)) {
        const auto traced = view.trace(path);
        if (!traced.exists || traced.planted) continue;
        const bool is_many = is_folder(traced.real);
        (is_many ? planned.ca_folders : planned.ca_files).push_back(traced.real);
        if (!is_many || view.shows(traced.real)) {
            view.offer(path);
            continue;
        }
        for (const auto& name : names_in(traced.real)) {
            if (name.size() > 9 && name[8] == '.' && parse_number(name.substr(0, 8), 16)) view.offer(path / name);
        }
    }
}

}  // namespace

PlannedView plan_view(const Config& config, const Project& project, const Surroundings& surroundings,
                      std::string npmrc) {
    PlannedView planned{.survey = Survey(project.root), .folder = project.root.empty() ? empty_folder : project.folder};
    auto& view = planned.view;
    const auto& files = config.files;
    if (!project.root.empty()) view.expect_writes_in(project.root);
    const auto& withheld = surroundings.withheld_project;
    if (!withheld.empty()) view.expect_writes_in(withheld);
    for (const auto& path : files.write) {
        if (const auto traced = view.trace(path); !traced.planted) view.expect_writes_in(traced.real);
    }

    add_own_files(view, surroundings.services, config.dns.timeout);
    if (!surroundings.image) {
        add_system(view, {config.nested, config.nested || !files.devices.empty(), home_inside()});
        for (const char* prefix : {"/", "/usr", "/usr/local"}) filter_installation_settings(view, prefix);
    }
    add_home(planned, config, project);
    frame_the_way_to(view, planned.home);
    if (!project.root.empty()) {
        view.put_named(project.root, {Kind::writable, project.root});
        frame_the_way_to(view, project.root);
    }
    add_named_paths(view, files);
    if (project.root.empty() && view.shows(project.folder)) planned.folder = project.folder;
    add_repositories(planned, config);
    // First so that nothing below them is offered, and again in `seal_view` for what is offered above them.
    for (const auto& path : files.hide) view.hide(path);
    if (!withheld.empty()) view.hide(withheld);

    planned.variables = plan_variables(config, surroundings);
    if (!surroundings.image) add_toolchains(view, planned.home);
    add_cas(planned, carry_settings(view, {planned.home, withheld.empty() ? project.root : withheld, std::move(npmrc),
                                           !withheld.empty()}));
    if (!project.root.empty() && status_of(project.root / ".devs")) view.hide(project.root / ".devs", false);
    return planned;
}

void seal_view(PlannedView& planned, const Config& config) {
    auto& view = planned.view;
    for (const auto& path : config.files.hide) view.hide(path);
    // A policy that the user named is trusted as it stands, also by the next run and by a reload.
    for (const auto& file : config.files_read) view.guard_with_its_path(file);
    for (const auto& [name, file] : config.secret_files) view.hide(file);
    for (const auto& folder : {config_folder(), state_folder(), runtime_folder()}) {
        const auto real = view.trace(folder).real;
        if (view.shows(real)) view.hide(real);
    }
    if (config.audit_log && !fs::is_character_file(*config.audit_log)) view.hide(*config.audit_log);
    mask_host_sockets(view, planned.survey.sockets());
}

}  // namespace devs
