#include "view/settings.hpp"

#include <algorithm>
#include <array>

#include "view/git.hpp"
#include "view/npmrc.hpp"
#include "view/toml_filter.hpp"

namespace devs {
namespace {

// For INI, env and YAML files. A key that is indented, or an item of a list, belongs to the one above it.
std::string keep_lines(std::string_view text, std::string_view globs) {
    std::string out;
    bool keeping = false;
    bool kept_any = false;
    auto credential_indent = std::string_view::npos;
    while (!text.empty()) {
        const auto raw = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        text.remove_prefix(raw.size());
        const auto line = trim(raw);
        if (line.empty() || line[0] == '#' || line[0] == ';') continue;
        const auto key = to_lower(line.substr(0, std::min(line.find_first_of(" \t="), line.find(": "))));
        if (raw[0] != ' ' && raw[0] != '\t' && !line.starts_with("- ")) {
            keeping =
                matches_any(globs, replace_all(key.ends_with(':') ? key.substr(0, key.size() - 1) : key, "\"", ""));
        }
        // Nor do we keep what is indented below a credential, or a YAML mapping that could hold one.
        const auto indent = raw.find_first_not_of(" \t");
        if (indent <= credential_indent) credential_indent = std::string_view::npos;
        if ((matches_any("*auth* *token* *password* *secret* *key*", key) && !contains(key, "://")) ||
            contains(line, " {")) {
            credential_indent = std::min(credential_indent, indent);
        }
        if ((keeping && credential_indent == std::string_view::npos) || line[0] == '[') out += without_credentials(raw);
        kept_any = kept_any || keeping;
    }
    return kept_any ? out : "";
}

std::string keep_toml(std::string_view text, std::string_view globs) {
    return without_credentials(keep_toml_keys(text, globs));
}

std::string keep_maven_mirrors(std::string_view whole, std::string_view) {
    const auto text = without_xml_comments(whole);
    const auto start = text.find("<mirrors>");
    const auto end = text.find("</mirrors>", start);
    const auto mirrors = end == std::string::npos ? "" : text.substr(start, end - start) + "</mirrors>";
    return cat("<settings>", without_credentials(mirrors), "</settings>\n");
}

struct Format {
    std::string_view files;  // Below the home folder; `.config` follows XDG_CONFIG_HOME on the host.
    std::string (*filter)(std::string_view text, std::string_view keys);
    std::string_view keys;
};

constexpr std::string_view pip_keys =
    "index-url index_url extra-index-url extra_index_url trusted-host cert timeout retries require-* "
    "only-binary no-binary prefer-binary disable-pip-version-check uploaded-prior-to";

constexpr auto formats = std::to_array<Format>({
    {".config/pip/pip.conf .pip/pip.conf", keep_lines, pip_keys},
    {".config/uv/uv.toml", keep_toml,
     "index.name index.url index.default index.explicit *index-url *index-strategy *exclude-newer *no-build native-tls "
     "*only-binary *require-hashes python-preference python-downloads"},
    {".cargo/config.toml .cargo/config", keep_toml,
     "source.*.replace-with source.*.registry registries.*.index registries.*.protocol registry.default net.retry "
     "net.git-fetch-with-cli net.offline http.cainfo http.timeout build.jobs build.rustflags term.* alias.*"},
    {".config/go/env", keep_lines, "goproxy gosumdb gonosumdb goprivate gonoproxy goflags gotoolchain govcs"},
    {".yarnrc", keep_lines, "registry @*:registry ignore-scripts --*ignore-scripts cafile strict-ssl"},
    {".yarnrc.yml", keep_lines,
     "npmregistryserver npmscopes enablescripts enabletelemetry enablehardenedmode npmminimalagegate nodelinker "
     "unsafehttpwhitelist"},
    {".bunfig.toml", keep_toml,
     "install.registry install.registry.url install.scopes.*.url install.minimumRelease* install.ignoreScripts"},
    {".gemrc", keep_lines, ":sources gem install update"},
    {".bundle/config", keep_lines, "bundle_mirror__* bundle_frozen bundle_jobs"},
    {".m2/settings.xml", keep_maven_mirrors, ""},
});

Path on_host(std::string_view file) {
    if (file.starts_with(".config/")) return xdg_folder("XDG_CONFIG_HOME", ".config") / file.substr(8);
    if (const auto cargo = variable("CARGO_HOME"); cargo && file.starts_with(".cargo/")) {
        return Path(*cargo) / file.substr(7);
    }
    return home_folder() / file;
}

bool is_harmless_for_git(const std::string& name) {
    return matches_any(
        "user.name user.email user.useconfigonly author.* committer.* init.defaultbranch core.autocrlf core.eol "
        "core.safecrlf core.whitespace core.quotepath core.ignorecase core.protect* pull.* push.default "
        "push.autosetupremote fetch.prune *.fsckobjects merge.conflictstyle merge.ff rebase.* diff.algorithm "
        "diff.renames color.* advice.* log.* status.* safe.* url.insteadof http.sslcainfo protocol.allow",
        name);
}

bool names_no_file_for_git(const std::string& name) {
    return is_harmless_for_git(name) && name != "http.sslcainfo";
}

class Carrier {
public:
    Carrier(View& view, const CarriedSettings& settings) : view_(view), settings_(settings) {}

    void carry_git() {
        std::string text;
        const auto named = variable("GIT_CONFIG_GLOBAL");
        for (const auto& file :
             named ? Paths{tidy(*named, "/")} : Paths{on_host(".config/git/config"), on_host(".gitconfig")}) {
            text += git_settings_in(file);
        }
        // Git reads this file and then ~/.gitconfig, which stays the command's to change.
        carry(".config/git/config", filter_git_config(text, is_harmless_for_git));
        for (const auto& [key, name] : {std::pair("core.excludesfile", ".config/git/ignore"),
                                        std::pair("core.attributesfile", ".config/git/attributes")}) {
            const auto chosen = git_config_value(text, key);
            auto file = read(chosen ? expand_path(*chosen, home_folder()) : on_host(name));
            carry(name, std::move(file.text), file.is_the_projects);
        }
    }

    void carry_formats() {
        for (const auto& format : formats) {
            for (const auto name : split(format.files, " ")) {
                const auto file = read(on_host(name));
                if (!file.text.empty()) carry(name, format.filter(file.text, format.keys), file.is_the_projects);
            }
        }
    }

    void carry_npm() {
        carry(".npmrc", settings_.npmrc, read(Npmrc::users_file()).is_the_projects);
        // pnpm would move its store into the project, which is another mount, and then refuse the result outside.
        if (!find_on_path("pnpm")) return;
        const auto file = read(on_host(".config/pnpm/rc"));
        const Npmrc pnpm(file);
        const auto store = pnpm.value("store-dir").value_or(pnpm_store());
        carry(".config/pnpm/rc", cat(pnpm.harmless_lines(), "store-dir=", store, '\n'), file.is_the_projects);
    }

    Paths users_own;

private:
    UserFile read(const Path& path) const {
        auto file = read_user_file(path, settings_.project);
        if (file.text.empty()) return file;
        if (view_.trace(path).planted || (file.is_the_projects && settings_.withholds_project)) file.text.clear();
        return file;
    }

    // With its includes in place.
    std::string git_settings_in(const Path& path, int depth = 0) const {
        const auto file = read(path);
        if (file.is_the_projects) return filter_git_config(file.text, names_no_file_for_git) + '\n';
        auto whole = file.text.empty() ? "" : file.text + '\n';
        for (const auto& included : depth < 4 ? git_config_includes(file.text, path, settings_.project) : Paths()) {
            whole += git_settings_in(included, depth + 1);
        }
        return whole;
    }

    void carry(std::string_view name, std::string content, bool is_the_projects = false) {
        const auto target = settings_.home / name;
        const auto* holder = view_.holder(target);
        const bool is_private = holder != nullptr && (holder->second.kind == Mount::Kind::home ||
                                                      holder->second.kind == Mount::Kind::temporary);
        if (trim(content).empty() || !is_private) return;
        if (!is_the_projects) users_own.push_back(target);
        view_.replace(target, std::move(content));
    }

    View& view_;
    const CarriedSettings& settings_;
};

}  // namespace

Paths carry_settings(View& view, const CarriedSettings& settings) {
    Carrier carrier(view, settings);
    carrier.carry_git();
    carrier.carry_npm();
    carrier.carry_formats();
    return std::move(carrier.users_own);
}

Path pnpm_store() {
    return Path(variable("PNPM_HOME").value_or(xdg_folder("XDG_DATA_HOME", ".local/share") / "pnpm")) / "store";
}

void filter_installation_settings(View& view, const Path& prefix) {
    const auto filter = [&](const char* name, const auto& clean) {
        if (!status_of(prefix / name)) return;
        const auto traced = view.trace(prefix / name);
        const auto text = view.shows(traced.real) ? read_if_present(traced.real) : std::nullopt;
        if (!text) return;
        if (auto kept = clean(*text); kept != *text) view.replace(traced.real, std::move(kept));
    };
    const auto npm = [](const std::string& text) {
        const Npmrc settings(UserFile{text});
        const auto own_prefix = settings.value("prefix");
        return settings.harmless_lines() + (own_prefix ? cat("prefix=", *own_prefix, '\n') : "");
    };
    for (const char* name : {"etc/npmrc", ".npmrc"}) filter(name, npm);
    for (const char* name : {"pip.conf", "etc/pip.conf", ".condarc", "etc/gitconfig", "etc/environment"}) {
        filter(name, without_credentials);
    }
    filter("conf/settings.xml", [](const std::string& text) { return keep_maven_mirrors(text, ""); });
    for (const char* name : {"credentials", "credentials.toml", "credentials.json", ".env", ".netrc"}) {
        filter(name, [](const std::string&) { return std::string(); });
    }
}

}  // namespace devs
