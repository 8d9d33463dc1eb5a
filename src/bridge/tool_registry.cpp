#include "bridge/tool_registry.hpp"

#include <algorithm>

namespace devs {
namespace {

using enum ToolParameter::Type;

std::vector<Tool> built_in_tools() {
    const ToolParameter path{"path", string, "Absolute, or relative to the working folder"};
    return {
        {.name = "read_file",
         .description = "Read a text file, up to 1 MB a call, or list a folder.",
         .parameters = {path,
                        {.name = "offset",
                         .type = integer,
                         .description = "The byte to start at",
                         .required = false,
                         .minimum = 0}},
         .roles = {"*"},
         .phases = {"*"},
         .only_reads = true},
        {.name = "inspect_state",
         .description = "Look at the running sandbox. Objects and lists below the depth read \"[pruned]\".",
         .parameters = {{"path", string,
                         "session, processes, listeners, egress, app, or app/NAME for the JSON in "
                         "$MCP_STATE_DIR/NAME.json; then keys or indexes, as in app/NAME/users/0"},
                        {.name = "depth",
                         .type = integer,
                         .description = "Levels to show; 3 by default",
                         .required = false,
                         .minimum = 0,
                         .maximum = 60}},
         .roles = {"*"},
         .phases = {"*"},
         .only_reads = true},
        {.name = "run_test_task",
         .description = "Run the project's tests. Returns passed, totalTests, failedTests, and failures with the name, "
                        "message and stack trace of each.",
         .parameters = {{.name = "test_path",
                         .description = "A file or folder of tests, or a Meson test's name; all tests by default",
                         .required = false,
                         .allows_leading_dash = false}},
         .roles = {"developer", "reviewer"}},
        {.name = "write_file",
         .description = "Create or replace a text file, with the folders above it.",
         .parameters = {path,
                        {.name = "content",
                         .description = "The whole new content",
                         .max_length = 10'000'000,
                         .allows_nul = true}}},
        // The kernel takes at most 128 KiB in one argument, and a character has up to four bytes.
        {.name = "shell_exec",
         .description =
             "Run a command with sh in the sandbox. Returns exitCode, stdout and stderr. A process that is to "
             "stay in the background must redirect its output.",
         .parameters = {{.name = "command", .description = "The shell command", .max_length = 32'000}}},
        {.name = "execute_query",
         .description = "Run one SELECT, INSERT, UPDATE or DELETE on an SQLite file in the project. Returns rows, and "
                        "in rowCount how many were selected or changed.",
         .parameters = {{.name = "sql",
                         .description = "One statement, with ? for each parameter",
                         .max_length = 10'000},
                        {"database_path", string, "An existing database in the project"},
                        {.name = "params",
                         .type = scalars,
                         .description = "The values to bind, in order",
                         .required = false,
                         .max_length = 1000}}},
    };
}

}  // namespace

bool Tool::permits(const Grant& grant) const {
    const auto lists = [](const Strings& names, const std::string& name) {
        return std::ranges::any_of(names, [&](const auto& each) { return each == "*" || each == name; });
    };
    return lists(roles, grant.role) && lists(phases, grant.phase);
}

ToolRegistry::ToolRegistry(const std::vector<ToolEntry>& entries) : tools_(built_in_tools()) {
    for (const auto& entry : entries) {
        if (!entry.command.empty()) {
            std::erase_if(tools_, [&](const Tool& tool) { return tool.name == entry.name; });
            tools_.push_back(
                {.name = entry.name,
                 .description = entry.description.empty() ? "Run " + join(entry.command, " ") : entry.description,
                 .parameters = entry.parameters,
                 .command = entry.command});
        }
        for (auto& tool : tools_) {
            if (tool.name != entry.name) continue;
            tool.roles = entry.roles.value_or(tool.roles);
            tool.phases = entry.phases.value_or(tool.phases);
        }
    }
}

const Tool& ToolRegistry::resolve(std::string_view name, const Grant& grant) const {
    const auto tool = std::ranges::find(tools_, name, &Tool::name);
    if (tool == tools_.end()) {
        Strings names;
        for (const auto* each : tools_for(grant)) names.push_back(each->name);
        throw ToolNotFoundError(
            cat("unknown tool ", in_quotes(name.substr(0, 64)), "; the tools are ", join(names, ", ")));
    }
    if (!tool->permits(grant)) {
        throw ToolForbiddenError(cat("the ", grant.role, " may not call ", name, " in the ", grant.phase,
                                     " phase; the session's --role, --phase and policy decide that"));
    }
    return *tool;
}

std::vector<const Tool*> ToolRegistry::tools_for(const Grant& grant) const {
    std::vector<const Tool*> permitted;
    for (const auto& tool : tools_) {
        if (tool.permits(grant)) permitted.push_back(&tool);
    }
    return permitted;
}

}  // namespace devs
