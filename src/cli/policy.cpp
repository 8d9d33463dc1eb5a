#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/command.hpp"
#include "policy/network_policy.hpp"
#include "policy/options.hpp"
#include "policy/presets.hpp"
#include "policy/trust.hpp"
#include "proxy/http_head.hpp"
#include "session/credentials.hpp"

namespace devs {
namespace {

std::string commented(const std::string& line, const std::string& comment) {
    return cat(line, std::string(std::max<std::size_t>(44, line.size() + 2) - line.size(), ' '), "# ",
               printable(comment), '\n');
}

std::string rule_lines(const std::vector<Rule>& rules) {
    std::vector<const Rule*> limits;
    for (const auto& rule : rules) {
        if (rule.effect == Effect::allow && rule.is_for_requests() && rule.origin.starts_with("preset ")) {
            limits.push_back(&rule);
        }
    }
    std::string text;
    for (const auto& rule : rules) {
        const auto lifted = std::ranges::find_if(limits, [&](const Rule* limit) {
            return !rule.is_for_requests() &&
                   rule.covers_target({limit->host, limit->port != 0 ? limit->port : Port{443}});
        });
        const auto remark = lifted == limits.end() ? "" : "; lifts the method limit of " + (*lifted)->origin;
        text += commented(cat("  ", in_quotes(rule.text()), ','), rule.origin + remark);
    }
    return text;
}

// Passwords in URLs are not for a screen that may be shared.
std::string value_of(const Setting& setting) {
    if (setting.option->shape == Option::Shape::flag || setting.is_inline_toml) return setting.value;
    if (setting.option->name != "upstream-proxy") return in_quotes(without_credentials(setting.value));
    return in_quotes(without_credentials(
        cat(contains(setting.value, "@") && !contains(setting.value, "://") ? "http://" : "", setting.value)));
}

std::string lines_for(const Option& option, const Config& config) {
    std::string text;
    if (option.name == "allow" || option.name == "deny") {
        text = rule_lines(option.name == "allow" ? config.allow : config.deny);
    } else {
        for (const auto& setting : config.settings) {
            if (setting.option != &option) continue;
            if (option.shape == Option::Shape::list) {
                text += commented(cat("  ", value_of(setting), ','), setting.origin());
            } else {
                text = commented(cat(option.key, " = ", value_of(setting)), setting.origin());
            }
        }
    }
    return option.shape == Option::Shape::list && !text.empty() ? cat(option.key, " = [\n", text, "]\n") : text;
}

std::string origin_of(const std::vector<Rule>& rules, const std::string& text) {
    const auto rule = std::ranges::find(rules, text, &Rule::text);
    return cat(shell_word(text), rule == rules.end() ? "" : cat(" (", rule->origin, ')'));
}

// As the proxy does.
Verdict judge(const Policy& policy, const Target& target, const Request& request) {
    auto verdict = policy.decide(target);
    if (const auto* allowed = std::get_if<Allowed>(&verdict); allowed == nullptr || !allowed->inspect) return verdict;
    verdict = Blocked{Refusal::bad_request};
    for (const auto& path : readings_of(request.path)) {
        verdict = policy.decide(target, {request.method, path});
        if (std::holds_alternative<Blocked>(verdict)) break;
    }
    return verdict;
}

}  // namespace

int policy_show_command(const Arguments& arguments) {
    const auto loaded = look_at(arguments);
    const auto& config = loaded.config;
    std::string text =
        cat("# project: ", loaded.project.root.empty() ? "none" : printable(loaded.project.root.native()), '\n');
    if (config.offline) text += "# offline: the allow rules do not apply\n";
    if (config.allow.empty() && config.presets.empty() && !config.offline) {
        text += "# no allow rule: no network, unless the command has a preset of its own\n";
    }
    std::string_view table;
    for (const auto& option : all_options()) {
        const auto lines = lines_for(option, config);
        if (!lines.empty() && std::exchange(table, option.table) != option.table) {
            text += cat("\n[", option.table, "]\n");
        }
        text += lines;
    }
    print(text);
    return 0;
}

int policy_explain_command(const Arguments& arguments) {
    // A target is spelled like a rule for one host; the path is taken as it stands, without its query.
    auto text = trim(arguments.operands[0]);
    const auto space = text.find(' ');
    const auto method = space == std::string_view::npos ? "GET" : to_upper(text.substr(0, space));
    const Url url(trim(text.substr(space + 1)));
    const auto spelled = Rule::parse(cat(url.scheme, url.scheme.empty() ? "" : "://", url.authority), Effect::allow);
    if (spelled.subdomains || spelled.any_port) fail("explain takes one host, such as a.example.com or example.com:22");
    const Target target{spelled.host, spelled.port != 0 ? spelled.port : Port{443}};
    const bool is_request = space != std::string_view::npos || !url.path.empty() || !url.scheme.empty();
    const Request request{method, url.path.empty() ? "/" : url.path};

    const auto config = look_at(arguments).config;
    const auto policy = make_policy(config, configured_secret_hosts(config), false);
    const auto verdict = is_request ? judge(*policy, target, request) : policy->decide(target);
    const auto asked = printable(is_request ? cat(method, ' ', target.text(), request.path) : target.text());
    if (const auto* allowed = std::get_if<Allowed>(&verdict)) {
        print(cat(paint("allowed", Colour::green, STDOUT_FILENO), ": ", asked, " by ",
                  printable(origin_of(policy->allow_rules(), allowed->rule)), '\n',
                  allowed->inspect ? "The host is inspected: each request is judged.\n" : ""));
        return 0;
    }
    const auto& blocked = std::get<Blocked>(verdict);
    const auto why =
        blocked.reason == Refusal::denied ? "denied by " + origin_of(policy->deny_rules(), blocked.rule)
        : config.offline
            ? "the policy is offline"
            : cat(refusal_text(blocked.reason), "; --allow ",
                  shell_word(Rule{.host = target.host, .port = target.is_web() ? Port{0} : target.port}.text()),
                  " would");
    print(cat(paint("refused", Colour::red, STDOUT_FILENO), ": ", asked, ": ", printable(why), '\n'));
    return 1;
}

int policy_presets_command(const Arguments& arguments) {
    if (!arguments.operands.empty()) {
        print(Preset::load(to_lower(arguments.operands[0])).text());
        return 0;
    }
    std::string text;
    for (const auto& name : Preset::names()) {
        const auto preset = Preset::load(name);
        const std::string indent(14, ' ');
        text += cat(printable(name), indent.substr(std::min(name.size(), indent.size() - 1)),
                    printable(preset.description()), '\n');
        if (!preset.commands().empty()) {
            text += cat(indent, "chosen for: ", printable(join(preset.commands(), ", ")), '\n');
        }
    }
    print(text);
    return 0;
}

int policy_trust_command(const Arguments& arguments) {
    const auto project = find_project(arguments.invocation.options);
    if (project.root.empty()) fail(project.folder, " is not a project; change to the one whose file you want to trust");
    const auto file = project.policy_file();
    const auto text = read_if_present(file);
    if (was_removed_in_a_sandbox(file)) {
        forget_removal(file);
        print(cat("accepted the removal of ", printable(file.native()), '\n'));
        return 0;
    }
    if (!text) fail("there is no readable ", file, "; `devs-sandbox learn --save -- CMD` writes one");
    // What is shown is what is recorded, whatever happens to the file meanwhile.
    const auto config = read_policy_file(*text, {Source::Kind::project_file, file.filename(), project.root});
    check_preset_names(config);
    record_trust(file, *text);
    std::string shown = cat("trusted ", printable(file.native()), '\n');
    for (const auto& setting : std::span(config.settings).first(std::min<std::size_t>(config.settings.size(), 100))) {
        shown += cat("  ", setting.option->table, '.', setting.option->key, ": ", value_of(setting), '\n');
    }
    print(config.settings.size() > 100 ? cat(shown, "  and ", config.settings.size() - 100, " more\n") : shown);
    return 0;
}

}  // namespace devs
