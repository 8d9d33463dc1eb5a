#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"
#include "policy/policy_edit.hpp"
#include "policy/policy_file.hpp"
#include "policy/trust.hpp"

namespace devs {
namespace {

constexpr std::string_view preset_origin = "preset ";

struct Learned {
    Strings presets;
    Strings allow;
};

std::string rule_for(const Contact& contact) {
    const bool is_web = contact.port == 0 || contact.port == 80 || contact.port == 443;
    return Rule{.host = *parse_host(contact.host), .port = is_web ? Port{0} : contact.port}.text();
}

// The address guard's choice is not recorded, so these are the address rules that may have let a name past it.
std::vector<const Rule*> guard_openers(const std::set<Contact>& contacts, const Config& config) {
    std::set<Port> ports;
    std::set<Port> ports_of_inner_names;  // Not known to resolve to public addresses alone.
    for (const auto& contact : contacts) {
        if (contact.port == 0 || !HostName::parse(contact.host)) continue;
        ports.insert(contact.port);
        if (!contacts.contains({contact.host, 0, ""})) ports_of_inner_names.insert(contact.port);
    }
    std::vector<const Rule*> rules;
    for (const auto& rule : config.allow) {
        const auto* address = std::get_if<Address>(&rule.host);
        if (address == nullptr || rule.is_for_requests()) continue;
        // A public address is guarded too where it is the host's own.
        const auto& candidates = reach_of(*address) == Reach::internet ? ports : ports_of_inner_names;
        if (std::ranges::any_of(candidates, [&](Port port) { return rule.covers_port(port); })) rules.push_back(&rule);
    }
    return rules;
}

// Rules from `--host-port` and `--secret` come with their option, and are not among the configured ones.
Learned smallest_policy(const std::set<Contact>& contacts, const Config& config) {
    std::map<std::string, const Rule*> configured;
    for (const auto& rule : config.allow) configured.emplace(rule.text(), &rule);
    std::set<std::string> opened;
    std::set<std::string> connected;
    for (const auto& contact : contacts) {
        if (contact.rule == Policy::learning_rule) opened.insert(rule_for(contact));
        if (contact.port != 0) connected.insert(contact.host);
    }
    auto allow = opened;
    std::set<std::string> presets;
    const auto keep = [&](const Rule& rule) {
        if (rule.origin.starts_with(preset_origin)) {
            presets.insert(rule.origin.substr(preset_origin.size()));
        } else {
            allow.insert(rule.text());
        }
    };
    for (const auto& contact : contacts) {
        if (contact.port == 0 && !connected.contains(contact.host)) allow.insert(rule_for(contact));
        const auto used = configured.find(contact.rule);
        if (used != configured.end() && !opened.contains(rule_for(contact))) keep(*used->second);
    }
    for (const auto* rule : guard_openers(contacts, config)) keep(*rule);
    return {{presets.begin(), presets.end()}, {allow.begin(), allow.end()}};
}

std::string merged(std::string_view text, const Learned& learned) {
    return add_to_network_list(add_to_network_list(text, "allow", learned.allow), "presets", learned.presets);
}

// The result is trusted only because the command has left the file alone. `real` is where it led before the run.
void save(const Path& file, const Path& real, const std::optional<std::string>& before, Learned learned) {
    if (read_if_present(file) != before || (!before && status_of(file)) || fs::weakly_canonical(file) != real) {
        fail(file, " changed while the command ran, so nothing was saved; review it");
    }
    const auto present = read_policy_file(before.value_or(""), {Source::Kind::project_file, file, file.parent_path()});
    std::erase_if(learned.presets, [&](const auto& name) { return std::ranges::count(present.presets, name) != 0; });
    std::set<std::string> rules;
    for (const auto& rule : present.allow) rules.insert(rule.text());
    std::erase_if(learned.allow, [&](const auto& rule) { return rules.contains(rule); });
    if (learned.presets.empty() && learned.allow.empty()) return log_notice(cat(file, " needs no change"));

    const auto text = merged(before.value_or(""), learned);
    replace_file(real, text, before ? status_of(real)->st_mode & 0777 : 0644);
    record_trust(file, text);
    log_notice(cat("saved in ", file, "; the command chose these hosts, so read the list"));
}

}  // namespace

int learn_command(const Arguments& arguments) {
    auto invocation = arguments.invocation;
    invocation.learning = true;
    auto loaded = load_and_announce(invocation);
    const auto file = invocation.policy.value_or(loaded.project.policy_file());
    const auto before = invocation.policy ? read_if_present(file) : loaded.project_file;
    if (arguments.has("save") && file.is_relative()) {
        fail("--save needs a project; change to one, or use --policy FILE");
    }
    const auto real = arguments.has("save") ? fs::weakly_canonical(file) : Path();

    auto sandbox = SandboxInjector::inject({invocation, std::move(loaded)});
    const int status = run_to_the_end(sandbox, invocation);
    auto& session = sandbox.session();
    const auto learned = smallest_policy(session.contacts(), session.loaded().config);
    const auto text = merged("", learned);
    print(text.empty() ? "# The command needed no network.\n[network]\n" : text);
    if (arguments.has("save")) save(file, real, before, learned);
    return status;
}

}  // namespace devs
