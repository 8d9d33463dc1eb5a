#include "view/npmrc.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/user.hpp"

namespace devs {
namespace {

std::string with_variables(std::string_view text) {
    std::string out;
    for (auto start = text.find("${"); text.find('}', start) != std::string_view::npos; start = text.find("${")) {
        const auto end = text.find('}', start);
        const auto name = text.substr(start + 2, end - start - 2);
        out += cat(text.substr(0, start), variable(std::string(name.substr(0, name.find('?')))).value_or(""));
        text.remove_prefix(end + 1);
    }
    return out.append(text);
}

std::string_view unquoted(std::string_view value) {
    const bool quoted = value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0];
    return quoted ? value.substr(1, value.size() - 2) : trim(value.substr(0, value.find_first_of(";#")));
}

bool is_harmless(const std::string& key) {
    constexpr std::string_view globs =
        "registry @*:registry ignore-scripts ignore-dep-scripts allow-git allow-scripts* min-release-age* "
        "minimum-release-age* before audit audit-level fund save save-* package-lock lockfile* omit omit[] "
        "omit-lockfile-registry-resolved engine-strict legacy-peer-deps strict-* install-strategy install-links "
        "node-linker *hoist* auto-install-peers cafile ca ca[] loglevel progress color update-notifier yes nodedir "
        "prefer-* fetch-* maxsockets init-* foreground-scripts replace-registry-host verify-* trust-policy*";
    return matches_any(globs, key);
}

}  // namespace

Npmrc::Npmrc(const UserFile& file) {
    const auto fill = [&](std::string_view text) { return file.is_the_projects ? cat(text) : with_variables(text); };
    for (const auto line : lines(file.text)) {
        if (line[0] == ';' || line[0] == '#') continue;
        const auto equals = line.find('=');
        const auto value = equals == std::string_view::npos ? "true" : unquoted(trim(line.substr(equals + 1)));
        auto filled = fill(value);
        // A variable must not be able to add a line.
        if (filled.find_first_of("\r\n") != std::string::npos) {
            filled = trim(filled.substr(0, filled.find_first_of("\r\n")));
        }
        auto key = fill(unquoted(trim(line.substr(0, equals))));
        if (file.is_the_projects && key.starts_with("//")) continue;
        entries_.emplace_back(std::move(key), std::move(filled));
    }
}

Path Npmrc::users_file() {
    const auto named = variable("npm_config_userconfig");
    const auto file = named ? *named : variable("NPM_CONFIG_USERCONFIG").value_or("~/.npmrc");
    return expand_path(file, home_folder());
}

std::optional<std::string> Npmrc::value(std::string_view key) const {
    const auto found =
        std::ranges::find(entries_.rbegin(), entries_.rend(), key, &decltype(entries_)::value_type::first);
    return found == entries_.rend() ? std::nullopt : std::optional(found->second);
}

std::vector<Npmrc::Token> Npmrc::tokens() const {
    std::vector<Token> tokens;
    for (const auto& [key, text] : entries_) {
        const auto colon = key.rfind(":_");
        if (!key.starts_with("//") || colon == std::string::npos || text.empty()) continue;
        const auto kind = key.substr(colon + 1);
        const auto registry = parse_target(Url(std::string_view(key).substr(2, colon - 2)).authority, 443);
        const auto secret = kind == "_password" ? from_base64(text) : std::optional(text);
        if (registry && secret && (kind == "_authToken" || kind == "_auth" || kind == "_password")) {
            tokens.push_back({key, *registry, *secret});
        }
    }
    return tokens;
}

std::string Npmrc::line_for(const Token& token, const std::string& placeholder) const {
    if (!token.key.ends_with(":_password")) return cat(token.key, '=', placeholder, '\n');
    const auto user_key = replace_all(token.key, ":_password", ":username");
    return cat(user_key, '=', value(user_key).value_or(""), '\n', token.key, '=', to_base64(placeholder), '\n');
}

std::string Npmrc::harmless_lines() const {
    std::string out;
    for (const auto& [key, text] : entries_) {
        if (!is_harmless(to_lower(key))) continue;
        const bool needs_quotes = text.find_first_of(";#\\") != std::string::npos;
        out += cat(key, '=', needs_quotes ? "\"" : "", without_credentials(text), needs_quotes ? "\"\n" : "\n");
    }
    return out;
}

}  // namespace devs
