#include "policy/options.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/user.hpp"
#include "policy/tool_entry.hpp"
#include "policy/values.hpp"

namespace devs {
namespace {

using enum Option::Shape;
using Given = const Setting&;

bool is_on(Given given) {
    return given.value == "true";
}

bool is_from_preset(Given given) {
    return given.source->kind == Source::Kind::preset;
}

Path path_of(Given given) {
    if (given.value.empty()) fail("expected a path");
    return expand_path(given.value, given.source->base);
}

void add_rules(std::vector<Rule>& rules, Given given, Effect effect) {
    for (auto& rule : Rule::parse_list(given.value, effect)) {
        rule.origin = given.origin();
        rules.push_back(std::move(rule));
    }
}

void add_presets(Config& config, Given given) {
    const auto names = to_lower(given.value);
    if (split(names, ",").empty()) fail("expected a preset's name; `devs-sandbox policy presets` lists them");
    for (const auto name : split(names, ",")) {
        if (std::ranges::count(config.presets, name) == 0) config.presets.push_back(read_plain_name(name));
    }
}

void add_read(Config& config, Given given) {
    if (!is_from_preset(given) || status_of(path_of(given))) config.files.read.push_back(path_of(given));
}

void add_write(Config& config, Given given) {
    // `.git` is the project's, from whichever of its folders the command starts.
    if (tidy(given.value, "/") == "/.git") {
        config.files.write_git = true;
    } else {
        config.files.write.push_back(path_of(given));
    }
}

void add_env(Config& config, Given given) {
    const auto equals = given.value.find('=');
    const bool sets = equals != std::string::npos;
    config.env.push_back(read_variable_name(given.value.substr(0, equals), !sets) +
                         (sets ? given.value.substr(equals) : ""));
}

void add_secret(Config& config, Given given) {
    const auto at = given.value.find('@');
    if (at == std::string::npos) fail("expected NAME@HOST, with the value in the variable NAME");
    const auto name = read_variable_name(given.value.substr(0, at), false);
    for (auto& host : Rule::parse_list(given.value.substr(at + 1), Effect::allow)) {
        if (host.is_for_requests() || host.bits != 128) fail("a secret goes to a host, not to a path or a range");
        host.origin = given.origin();
        config.secrets.push_back({name, std::move(host), is_from_preset(given)});
    }
}

// A project must not be able to make us read a file or run a command on the host.
std::pair<std::string, std::string> secret_source(Given given) {
    if (given.source->kind != Source::Kind::user_file) fail("this key belongs in ", config_folder() / "config.toml");
    const auto equals = given.value.find('=');
    if (equals == std::string::npos) fail("expected NAME=SOURCE");
    return {read_variable_name(given.value.substr(0, equals), false),
            std::string(trim(given.value.substr(equals + 1)))};
}

void add_secret_file(Config& config, Given given) {
    const auto [name, file] = secret_source(given);
    config.secret_files[name] = expand_path(file, config_folder());
}

void add_secret_command(Config& config, Given given) {
    const auto [name, command] = secret_source(given);
    config.secret_commands[name] = command;
}

Duration positive_duration(Given given) {
    const auto duration = read_duration(given.value);
    if (duration.count() == 0) fail("expected a time above zero");
    return duration;
}

void add_origin(Config& config, Given given) {
    const auto text = to_lower(trim(given.value));
    const Url url(text);
    if (!matches_any("http https", url.scheme) || url.authority.empty() || url.path.size() > 1 || !url.user.empty() ||
        !url.rest.empty() || printable(text) != text || text.find_first_of("* ") != std::string::npos) {
        fail("expected a page's origin, such as https://app.example.com or http://localhost:5173");
    }
    // A browser leaves out the scheme's own port.
    auto authority = url.authority;
    if (authority.ends_with(cat(':', *url.scheme_port()))) authority = authority.substr(0, authority.rfind(':'));
    config.bridge.origins.push_back(cat(url.scheme, "://", authority));
}

constexpr auto options = std::to_array<Option>({
    {"allow", "network", "allow", list, "RULE", "Allow a host, an address or some requests",
     [](Config& config, Given given) { add_rules(config.allow, given, Effect::allow); }},
    {"deny", "network", "deny", list, "RULE", "Refuse these, whatever allows them",
     [](Config& config, Given given) { add_rules(config.deny, given, Effect::deny); }},
    {"preset", "network", "presets", list, "NAME", "Allow what an ecosystem or agent needs", add_presets},
    {"offline", "network", "offline", flag, "", "Drop every allow rule and preset",
     [](Config& config, Given given) { config.offline = is_on(given); }},
    {"host-port", "network", "host_ports", list, "PORT", "Let localhost:PORT inside reach the host's",
     [](Config& config, Given given) { config.host_ports.push_back(read_port(given.value)); }},
    {"publish", "network", "publish", list, "[HOSTPORT:]PORT", "Let the host's loopback reach PORT inside",
     [](Config& config, Given given) { config.publish.push_back(read_published_port(given.value)); }},
    {"upstream-proxy", "network", "upstream_proxy", single, "URL", "Go out through this proxy, or \"none\"",
     [](Config& config, Given given) { config.upstream_proxy = trim(given.value); }},
    {"dns", "network", "dns", list, "IP[:PORT]", "Ask this DNS server",
     [](Config& config, Given given) { config.dns.servers.push_back(read_dns_server(given.value)); }},
    {"dns-cache-size", "network", "dns_cache_size", single, "COUNT", "Keep this many DNS answers (512)",
     [](Config& config, Given given) { config.dns.cache_size = read_count(given.value, 0, 1'000'000); }},
    {"dns-cache-ttl", "network", "dns_cache_ttl", single, "TIME", "Keep a DNS answer at most this long (60s)",
     [](Config& config, Given given) { config.dns.cache_ttl = read_duration(given.value); }},
    {"dns-timeout", "network", "dns_timeout", single, "TIME", "Wait this long for the DNS server (5s)",
     [](Config& config, Given given) { config.dns.timeout = positive_duration(given); }},

    // Loading reads this one first, since it decides which project file there is.
    {"project", "files", "project", single, "PATH", "Use this folder as the project", [](Config&, Given) {}},
    {"read", "files", "read", list, "PATH", "Show a file or folder, read-only", add_read},
    {"write", "files", "write", list, "PATH", "Show a file or folder, writable; .git allows commits", add_write},
    {"hide", "files", "hide", list, "PATH", "Make a file or folder look empty",
     [](Config& config, Given given) { config.files.hide.push_back(path_of(given)); }},
    {"socket", "files", "sockets", list, "PATH", "Let the command connect to a unix socket",
     [](Config& config, Given given) { config.files.sockets.push_back(path_of(given)); }},
    {"device", "files", "devices", list, "PATH", "Let the command use a device",
     [](Config& config, Given given) { config.files.devices.push_back(path_of(given)); }},
    {"home", "files", "home", single, "NAME", "Use a named private home in place of the project's",
     [](Config& config, Given given) {
         config.files.home = read_plain_name(given.value);
         config.files.fresh_home = false;
     }},
    {"fresh-home", "files", "fresh_home", flag, "", "Use an empty home that is thrown away",
     [](Config& config, Given given) { config.files.fresh_home = is_on(given); }},
    {"nested", "files", "nested", flag, "", "Let the command make namespaces and mounts of its own",
     [](Config& config, Given given) { config.nested = is_on(given) && !(is_from_preset(given) && ::getuid() == 0); }},
    {"docker", "files", "docker", single, "IMAGE", "Run in a container of this image",
     [](Config& config, Given given) { config.docker_image = trim(given.value); }},

    {"env", "env", "pass", list, "NAME[=VALUE]", "Pass or set a variable; 'PREFIX_*' passes a family", add_env},

    {"secret", "secrets", "use", list, "NAME@HOST", "Let the command use $NAME at HOST without seeing it", add_secret},
    {"", "secrets", "from_file", list, "NAME=PATH", "", add_secret_file},
    {"", "secrets", "from_command", list, "NAME=COMMAND", "", add_secret_command},

    {"timeout", "limits", "timeout", single, "TIME", "Stop after this long, with status 124",
     [](Config& config, Given given) { config.timeout = positive_duration(given); }},
    {"memory", "limits", "memory", single, "SIZE", "Limit memory, such as 4G",
     [](Config& config, Given given) { config.memory = read_size(given.value); }},
    {"cpus", "limits", "cpus", single, "COUNT", "Limit processor time, such as 2 or 0.5",
     [](Config& config, Given given) { config.cpus = read_cpus(given.value); }},
    {"pids", "limits", "pids", single, "COUNT", "Limit processes and threads",
     [](Config& config, Given given) { config.pids = read_count(given.value, 1, 4'000'000); }},

    {"mcp", "mcp", "enabled", flag, "", "Serve tools that run in the sandbox, over MCP",
     [](Config& config, Given given) { config.bridge.enabled = is_on(given); }},
    {"role", "mcp", "role", single, "ROLE", "researcher, architect, developer (default) or reviewer",
     [](Config& config, Given given) { config.bridge.role = read_choice(given.value, all_roles); }},
    {"phase", "mcp", "phase", single, "PHASE", "research, documentation, distillation or implementation (default)",
     [](Config& config, Given given) { config.bridge.phase = read_choice(given.value, all_phases); }},
    {"mcp-origin", "mcp", "origins", list, "ORIGIN", "Let this web page call the tools", add_origin},
    {"tool-timeout", "mcp", "tool_timeout", single, "TIME", "Stop a tool call after this long (300s)",
     [](Config& config, Given given) { config.bridge.tool_timeout = positive_duration(given); }},
    {"", "mcp", "test_command", single, "WORDS", "",
     [](Config& config, Given given) { config.bridge.test_command = read_argument_vector(given.value); }},
    {"", "mcp", "test_report", single, "PATH", "",
     [](Config& config, Given given) { config.bridge.test_report = path_of(given); }},
    {"", "mcp", "tools", list, "TABLE", "",
     [](Config& config,
        Given given) { config.bridge.tools.push_back(read_tool_entry(given.value, config.bridge.tools)); }},

    {"audit-log", "audit", "log", single, "FILE", "Append the audit log to this file",
     [](Config& config, Given given) { config.audit_log = path_of(given); }},
    {"fail-on-block", "audit", "fail_on_block", flag, "", "Exit 123 after a refusal if the command succeeded",
     [](Config& config, Given given) { config.fail_on_block = is_on(given); }},
    {"quiet", "audit", "quiet", flag, "", "Print no notices and no summary",
     [](Config& config, Given given) { config.quiet = is_on(given); }},
});

}  // namespace

std::span<const Option> all_options() {
    return options;
}

const Option& option_named(std::string_view name) {
    const auto* found = std::ranges::find(options, name, &Option::name);
    if (found == options.end()) fail("there is no option --", name);
    return *found;
}

std::string Setting::origin() const {
    if (source->kind == Source::Kind::command_line) return cat("--", option->name);
    return source->kind == Source::Kind::preset ? source->name : cat(source->name, ':', line);
}

void Config::add(const Setting& setting) {
    try {
        if (setting.value.find('\0') != std::string::npos) fail("the value holds a NUL character");
        setting.option->apply(*this, setting);
    } catch (const Error& error) {
        const bool in_file = setting.source->kind != Source::Kind::command_line;
        fail(setting.origin(), ": ", in_file ? cat(setting.option->key, ": ") : "", error.what());
    }
    settings.push_back(setting);
}

}  // namespace devs
