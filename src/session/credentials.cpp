#include "session/credentials.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "policy/policy.hpp"
#include "view/npmrc.hpp"

namespace devs {
namespace {

bool has_source(const Config& config, const std::string& name) {
    return config.secret_files.contains(name) || config.secret_commands.contains(name) || variable(name);
}

std::string value_of(const Config& config, const std::string& name) {
    std::string text;
    try {
        if (const auto file = config.secret_files.find(name); file != config.secret_files.end()) {
            text = read_file(file->second);
        } else if (const auto command = config.secret_commands.find(name); command != config.secret_commands.end()) {
            text = shell_output(command->second);
        } else if (const auto value = variable(name)) {
            return std::string(trim(*value));
        }
    } catch (const Error& error) {
        fail("the secret ", name, ": ", error.what());
    }
    // Password managers print the secret first and notes after it.
    const auto found = lines(text);
    if (found.empty()) {
        fail("the secret ", name, " has no value; set that variable, or name a source under [secrets] in ",
             config_folder() / "config.toml");
    }
    return std::string(found.front());
}

}  // namespace

std::vector<Rule> configured_secret_hosts(const Config& config) {
    std::vector<Rule> hosts;
    for (const auto& use : config.secrets) {
        if (!use.optional || has_source(config, use.name)) hosts.push_back(use.host);
    }
    return hosts;
}

Credentials::Credentials(const Config& config) : hosts(configured_secret_hosts(config)) {
    for (const auto& use : config.secrets) {
        if (use.optional && !has_source(config, use.name)) continue;
        if (const auto known = std::ranges::find(secrets, use.name, &Secret::name); known != secrets.end()) {
            known->hosts.push_back(use.host);
        } else {
            secrets.emplace_back(use.name, value_of(config, use.name), std::vector{use.host});
            variable_names_.push_back(use.name);
        }
    }
    add_npm_tokens(config);
}

// Only for a host with a request rule, such as the preset's: a plain `--allow` of the registry, meant for an
// install, must not lend the token to a script that publishes.
void Credentials::add_npm_tokens(const Config& config) {
    const Npmrc settings(read_user_file(Npmrc::users_file(), config.project));
    npmrc = settings.harmless_lines();
    for (const auto& token : config.offline ? std::vector<Npmrc::Token>() : settings.tokens()) {
        // Over plain HTTP the placeholder would go out as it is, and a wrong token is worse than none.
        if (token.value.size() < Secret::min_size || contains(npmrc, "http://" + token.registry.text())) continue;
        std::vector<Rule> places;
        for (const auto& place : token.registry.spelled_as_addresses()) {
            const auto lends = [&](const Rule& rule) { return rule.covers_target(place) && rule.is_for_requests(); };
            if (std::ranges::any_of(config.allow, lends)) places.push_back({.host = place.host, .port = place.port});
        }
        if (places.empty()) continue;
        std::ranges::copy(places, std::back_inserter(hosts));
        const auto& secret = secrets.emplace_back("npm token for " + token.registry.text(), token.value, places);
        npmrc += settings.line_for(token, secret.placeholder);
    }
}

void Credentials::disguise(Variables& variables) const {
    for (const auto& secret : secrets) {
        for (auto& [name, value] : variables) value = replace_all(value, secret.value, secret.placeholder);
        if (std::ranges::count(variable_names_, secret.name) != 0) variables[secret.name] = secret.placeholder;
    }
}

}  // namespace devs
