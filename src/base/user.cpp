#include "base/user.hpp"

#include "base/error.hpp"

namespace devs {

std::optional<std::string> variable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
}

Variables all_variables() {
    Variables variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const auto equals = text.find('=');
        if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
}

Path home_folder() {
    if (const auto home = variable("HOME"); home && home->starts_with('/')) return tidy(*home, "/");
    // Not getpwuid, which a static program cannot use.
    const auto accounts = read_if_present("/etc/passwd").value_or("");
    for (const auto line : lines(accounts)) {
        const auto folder = line.find(":/");
        if (folder == std::string_view::npos || !contains(line, cat(":x:", ::getuid(), ':'))) continue;
        return tidy(split(line.substr(folder), ":").front(), "/");
    }
    fail("cannot find your home folder; set HOME to an absolute path");
}

Path expand_path(std::string_view text, const Path& base) {
    if (text == "~" || text.starts_with("~/")) return tidy(cat('.', text.substr(1)), home_folder());
    return tidy(text, base);
}

Path xdg_folder(const std::string& name, const Path& usual) {
    const auto named = variable(name);
    return named && named->starts_with('/') ? tidy(*named, "/") : home_folder() / usual;
}

Path config_folder() {
    return xdg_folder("XDG_CONFIG_HOME", ".config") / "devs-sandbox";
}

Path state_folder() {
    return xdg_folder("XDG_STATE_HOME", ".local/state") / "devs-sandbox";
}

Path runtime_folder() {
    const auto named = variable("XDG_RUNTIME_DIR");
    return named && named->starts_with('/') ? tidy("devs-sandbox", *named) : state_folder() / "run";
}

Path logs_folder() {
    return state_folder() / "logs";
}

Path program_folder() {
    return fs::read_symlink("/proc/self/exe").parent_path();
}

Path main_program() {
    return program_folder() / "devs-sandbox-main";
}

std::optional<Path> find_on_path(const std::string& name) {
    const auto path = variable("PATH").value_or("");
    for (const auto folder : split(path, ":")) {
        auto candidate = Path(folder) / name;
        if (candidate.is_absolute() && ::access(candidate.c_str(), X_OK) == 0 && !is_folder(candidate)) {
            return candidate;
        }
    }
    return std::nullopt;
}

}  // namespace devs
