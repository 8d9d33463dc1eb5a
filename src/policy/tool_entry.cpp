#include "policy/tool_entry.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "policy/toml.hpp"
#include "policy/values.hpp"

namespace devs {
namespace {

constexpr std::string_view built_in_tools = "read_file inspect_state run_test_task write_file shell_exec execute_query";

template <typename Value>
Value exactly(const toml::node& node, std::string_view key, std::string_view form) {
    const auto value = node.value_exact<Value>();
    if (!value) fail('"', key, "\" takes ", form);
    return *value;
}

Strings strings_of(const toml::node& node, std::string_view key) {
    constexpr std::string_view form = R"(a list of texts, such as ["a", "b"])";
    if (!node.is_array()) fail('"', key, "\" takes ", form, key == "command" ? ", never a shell string" : "");
    Strings strings;
    for (const auto& item : *node.as_array()) strings.push_back(exactly<std::string>(item, key, form));
    return strings;
}

void require_table(const toml::node& node, const Strings& keys) {
    if (!node.is_table()) fail("expected a table; the keys are ", join(keys, ", "));
    for (const auto& [key, value] : *node.as_table()) {
        if (std::ranges::count(keys, normal_key(key)) != 0) continue;
        const auto hint = suggestion(normal_key(key), keys);
        fail("unknown key ", in_quotes(key.str()), hint.empty() ? "; the keys are " + join(keys, ", ") : hint);
    }
}

template <typename Value>
std::optional<Value> field(const toml::node& table, std::string_view key, std::string_view form = "text in quotes") {
    const auto* node = member(&table, key);
    return node == nullptr ? std::nullopt : std::optional(exactly<Value>(*node, key, form));
}

std::optional<Strings> list_field(const toml::node& table, std::string_view key) {
    const auto* node = member(&table, key);
    return node == nullptr ? std::nullopt : std::optional(strings_of(*node, key));
}

ToolParameter read_parameter(std::string_view name, const toml::node& table) {
    require_table(table, {"type", "description", "required", "minimum", "maximum", "choices"});
    const Strings types{"string", "integer", "number", "boolean"};  // In the order of ToolParameter::Type.
    const auto type = std::ranges::find(types, to_lower(field<std::string>(table, "type").value_or("string")));
    if (type == types.end()) fail("the type of ", in_quotes(name), " must be one of ", join(types, ", "));
    return {.name = cat(name),
            .type = static_cast<ToolParameter::Type>(type - types.begin()),
            .description = field<std::string>(table, "description").value_or(""),
            .required = field<bool>(table, "required", "true or false").value_or(true),
            .minimum = field<std::int64_t>(table, "minimum", "a whole number"),
            .maximum = field<std::int64_t>(table, "maximum", "a whole number"),
            .choices = list_field(table, "choices").value_or(Strings())};
}

ToolEntry read_tool(const toml::node& table) {
    require_table(table, {"name", "description", "command", "parameters", "roles", "phases"});
    ToolEntry tool{.name = field<std::string>(table, "name").value_or(""),
                   .description = field<std::string>(table, "description").value_or(""),
                   .command = list_field(table, "command").value_or(Strings()),
                   .roles = list_field(table, "roles"),
                   .phases = list_field(table, "phases")};
    if (const auto* parameters = member(&table, "parameters")) {
        if (!parameters->is_table()) fail(R"("parameters" takes a table, such as { path = { type = "string" } })");
        for (const auto& [name, node] : *parameters->as_table()) tool.parameters.push_back(read_parameter(name, node));
    }
    return tool;
}

void check_identifier(const std::string& name) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
    };
    if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, is_plain)) {
        fail("the name ", in_quotes(name), " must be 1 to 64 letters, digits, _ or -");
    }
}

// An argument must stay one word of data: never the program, a shell's script or an option.
void place_parameter(ToolParameter& parameter, const Strings& command) {
    using enum ToolParameter::Type;
    check_identifier(parameter.name);
    const auto mark = cat('{', parameter.name, '}');
    if (parameter.type != string && !parameter.choices.empty()) fail(mark, ": only a string takes choices");
    if ((parameter.minimum || parameter.maximum) && parameter.type != integer && parameter.type != number) {
        fail(mark, ": only an integer or a number takes a minimum or maximum");
    }
    bool is_used = false;
    for (auto word = command.begin(); word != command.end(); ++word) {
        if (!contains(*word, mark)) continue;
        is_used = true;
        if (word == command.begin()) fail(mark, " cannot be the program");
        const bool after_shell = std::any_of(command.begin(), word, [](const Path& each) {
            return matches_any("sh bash dash zsh ksh", each.filename().native());
        });
        if (after_shell && matches_glob("-*c", word[-1]) && !word[-1].starts_with("--")) {
            fail(mark, R"( would be read as shell code; pass it after the script, and use "$1")");
        }
        if (word->starts_with('{') && std::find(command.begin(), word, "--") == word && parameter.choices.empty()) {
            parameter.allows_leading_dash = false;
        }
    }
    if (!is_used) fail("the command does not use ", mark);
}

}  // namespace

Strings read_argument_vector(std::string_view text) {
    return strings_of(parse_toml(cat("value = ", text), "the command").at("value"), "command");
}

ToolEntry read_tool_entry(std::string_view text, const std::vector<ToolEntry>& earlier) {
    auto tool = read_tool(parse_toml(cat("value = ", text), "the tool").at("value"));
    check_identifier(tool.name);
    if (tool.command.empty()) {
        if (!tool.parameters.empty() || !tool.description.empty()) fail("a new tool needs a command");
        auto known = cat(built_in_tools);
        for (const auto& each : earlier) known += matches_any(known, each.name) ? "" : ' ' + each.name;
        // An added tool's name may have capitals.
        if (!matches_any(known, tool.name)) tool.name = read_choice(tool.name, known);
    } else if (matches_any(built_in_tools, tool.name)) {
        fail(tool.name, " is built in; choose another name");
    }
    for (auto& parameter : tool.parameters) place_parameter(parameter, tool.command);
    for (const auto& [names, all] : {std::pair(&tool.roles, all_roles), std::pair(&tool.phases, all_phases)}) {
        if (!*names) continue;
        for (auto& name : **names) name = name == "*" ? name : read_choice(name, all);
    }
    return tool;
}

}  // namespace devs
