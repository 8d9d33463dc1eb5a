#include "view/toolchains.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/user.hpp"
#include "view/settings.hpp"

namespace devs {
namespace {

class Toolchains {
public:
    Toolchains(View& view, Path home) : view_(view), home_(std::move(home)) {}

    void add_programs_in(const Path& folder) {
        if (!folder.is_absolute() || matches_glob("/mnt/c/*", folder.native())) return;  // WSL adds Windows' PATH.
        const auto traced = view_.trace(folder);
        const auto& real = traced.real;
        if (!traced.exists || traced.planted || !seen_.insert(real).second) return;
        if (view_.shows(real)) {
            view_.add_links(traced);
            if (real == "/usr/local/bin") follow_links_in(real);  // Often into someone's nvm or pipx.
            return;
        }
        if (holds_too_much(real) || !is_folder(real)) return;
        const auto prefix = real.parent_path();
        if (real.filename() == "shims") return add_version_manager(folder, real);
        if (real.filename() == "pnpm" || folder == variable("PNPM_HOME")) return add_pnpm_home(folder);

        const bool is_whole = real.filename() == "bin" && is_installation(prefix);
        if (is_whole) {
            add_installation(prefix);
        } else if (real.filename() == "bin") {
            add_parts(prefix, {"lib", "lib64", "libexec"});
            if (prefix.filename() == ".volta") add_parts(prefix, {"tools", "layout.v3", "layout.v4"});
        }
        view_.offer(folder);
        if (status_of(real / "rustup")) view_.offer(variable("RUSTUP_HOME").value_or(home_ / ".rustup"));
        if (!is_whole || status_of(prefix / "pyvenv.cfg")) follow_links_in(real);
    }

    // One by one, so that uv can still install others beside them in the private home.
    void add_uv_pythons() {
        const Path folder =
            variable("UV_PYTHON_INSTALL_DIR").value_or(xdg_folder("XDG_DATA_HOME", ".local/share") / "uv/python");
        for (const auto& name : names_in(folder)) {
            if (!name.starts_with('.')) view_.offer(folder / name);
        }
    }

private:
    bool holds_too_much(const Path& real) const {
        return is_within(home_, real) || view_.mounts().contains(real) || real == home_ / ".local" ||
               real == home_ / ".local/share" || real == home_ / ".config" || real == "/var" ||
               is_within(real, "/proc");
    }

    // Only what is plainly an unpacked toolchain: `~/.fly` and `~/.pulumi` have a `bin` too, and tokens beside it.
    bool is_installation(const Path& prefix) const {
        const auto has = [&](const char* name) { return status_of(prefix / name).has_value(); };
        if (holds_too_much(prefix)) return false;
        return has("pyvenv.cfg") || has("conda-meta") || (has("VERSION") && has("pkg")) ||
               (has("lib") && !has(".git") && (has("include") || has("release") || has("boot")));
    }

    void add_installation(const Path& prefix) {
        if (!view_.offer(prefix)) return;
        filter_installation_settings(view_, prefix);
    }

    void add_parts(const Path& prefix, std::initializer_list<const char*> names) {
        if (is_within(home_, prefix) || view_.mounts().contains(prefix)) return;
        for (const char* name : names) {
            if (status_of(prefix / name)) view_.offer(prefix / name);
        }
    }

    // pyenv, rbenv, asdf and mise. They rewrite their shims after each install, and fail if they cannot.
    void add_version_manager(const Path& folder, const Path& real) {
        const auto top = real.parent_path();
        add_parts(top, {"bin", "lib", "libexec", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d",
                        "nodenv.d"});
        if (!view_.offer(folder)) return;
        view_.put(real, {Mount::Kind::scratch_copy, real});
        view_.offer(home_ / ".tool-versions");
        for (const auto& version : names_in(top / "versions")) {
            if (view_.shows(top / "versions" / version)) {
                filter_installation_settings(view_, top / "versions" / version);
            }
        }
    }

    // Its store lies among its programs, and must stay the private home's.
    void add_pnpm_home(const Path& folder) {
        for (const auto& name : names_in(folder)) {
            if (name != "store") view_.offer(folder / name);
        }
    }

    // pipx, uv, Homebrew and Bun link a program to where it is installed.
    void follow_links_in(const Path& folder) {
        for (const auto& name : names_in(folder)) {
            std::error_code is_no_link;
            const auto text = fs::read_symlink(folder / name, is_no_link);
            if (is_no_link || !text.has_parent_path()) continue;
            const auto traced = view_.trace(folder / name);
            const auto& program = traced.real.native();
            if (traced.planted || ::access(program.c_str(), X_OK) != 0 || is_folder(program)) continue;
            if (const auto at = program.find("/node_modules/"); at != std::string::npos) {
                view_.offer(program.substr(0, at + std::strlen("/node_modules")));
            } else if (traced.real.parent_path().filename() == "bin") {
                add_programs_in(traced.real.parent_path());
            }
            view_.offer(folder / name);
        }
    }

    View& view_;
    Path home_;
    std::set<Path> seen_;
};

}  // namespace

void add_toolchains(View& view, const Path& home) {
    Toolchains toolchains(view, home);
    for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT"}) {
        if (const auto prefix = variable(name)) toolchains.add_programs_in(Path(*prefix) / "bin");
    }
    const auto path = variable("PATH").value_or("");
    for (const auto folder : split(path, ":")) toolchains.add_programs_in(folder);
    toolchains.add_uv_pythons();
}

}  // namespace devs
