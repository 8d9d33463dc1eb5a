// What the user asked for, from all sources, checked and typed.
#pragma once

#include <map>
#include <memory>

#include "base/files.hpp"
#include "base/process.hpp"
#include "policy/rule.hpp"

namespace devs {

struct Option;

// Where settings come from.
struct Source {
    enum class Kind { user_file, project_file, preset, command_line };
    Kind kind;
    std::string name;
    Path base;  // Of relative paths.
};

// One value for one option, as it was written.
struct Setting {
    const Option* option = nullptr;
    std::string value;
    std::shared_ptr<const Source> source;
    std::size_t line = 0;
    bool is_inline_toml = false;  // A table or an argument vector, on one line.

    std::string origin() const;
};
using Settings = std::vector<Setting>;

struct PublishedPort {
    Port host = 0;
    Port inside = 0;
};

struct SecretUse {
    std::string name;
    Rule host;
    bool optional = false;  // Passed over where it has no value.
};

struct DnsConfig {
    std::vector<Endpoint> servers;  // Empty for those in the host's resolv.conf.
    std::size_t cache_size = 512;
    Duration cache_ttl = std::chrono::seconds(60);
    Duration timeout = std::chrono::seconds(5);
};

struct FilesConfig {
    Paths read, write, hide, sockets, devices;
    bool write_git = false;
    std::optional<std::string> home;
    bool fresh_home = false;
};

// A tool's JSON Schema and the check of its arguments both come from these.
struct ToolParameter {
    enum class Type { string, integer, number, boolean, scalars };

    std::string name;
    Type type = Type::string;
    std::string description;
    bool required = true;
    std::uint64_t max_length = 4096;  // Characters of a string, or items of a list.
    std::optional<std::int64_t> minimum, maximum;
    Strings choices;
    bool allows_nul = false;
    bool allows_leading_dash = true;  // Not where a program would take the value for an option.
};

// Adds a tool where it has a command; otherwise it changes who may call one.
struct ToolEntry {
    std::string name;
    std::string description;
    Strings command;  // `{name}` stands for a parameter.
    std::vector<ToolParameter> parameters;
    std::optional<Strings> roles, phases;
};

struct BridgeConfig {
    bool enabled = false;
    std::string role = "developer";
    std::string phase = "implementation";
    Strings origins;  // Of web pages that may call the endpoint.
    Duration tool_timeout = std::chrono::seconds(300);
    Strings test_command;
    std::string test_report;
    std::vector<ToolEntry> tools;
};

struct Config {
    // Throws with the setting's origin where its value is bad.
    void add(const Setting& setting);

    Settings settings;  // All that was added, for `policy show`.
    Paths files_read;   // The policy files that need no trust record.
    Path project;       // Its root, once loading has found it.

    std::vector<Rule> allow, deny;
    Strings presets;
    bool offline = false;
    DnsConfig dns;
    std::optional<std::string> upstream_proxy;
    std::vector<Port> host_ports;
    std::vector<PublishedPort> publish;

    FilesConfig files;
    bool nested = false;
    std::optional<std::string> docker_image;
    Strings env;

    std::vector<SecretUse> secrets;
    std::map<std::string, Path> secret_files;
    std::map<std::string, std::string> secret_commands;

    std::optional<Duration> timeout;
    std::optional<std::uint64_t> memory;
    std::optional<double> cpus;
    std::optional<std::uint64_t> pids;

    BridgeConfig bridge;

    std::optional<Path> audit_log;
    bool fail_on_block = false;
    bool quiet = false;
};

}  // namespace devs
