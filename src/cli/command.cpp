#include "cli/command.hpp"

#include "base/log.hpp"
#include "policy/options.hpp"

namespace devs {
namespace {

std::string row(const std::string& left, std::string_view right) {
    constexpr std::size_t width = 28;
    return cat("  ", left, std::string(std::max(width, left.size() + 2) - left.size(), ' '), right, '\n');
}

std::string rows_for(const std::vector<Flag>& flags) {
    std::string text;
    for (const auto& flag : flags) text += row(cat("--", flag.name, ' ', flag.argument), flag.help);
    return text;
}

Flag flag_for(const Option& option) {
    return {option.name, option.argument, option.help};
}

}  // namespace

const std::vector<Subcommand>& subcommands() {
    static const std::vector<Subcommand> table{
        {"run", "-- CMD...", "Run a command in a new sandbox", run_command, true},
        {"learn",
         "-- CMD...",
         "Run a command with public hosts open, and print the policy it needed",
         learn_command,
         true,
         {{"save", "", "Merge the result into the project's file"}}},
        {"policy show", "[-- CMD...]", "Print the merged policy, with each line's origin", policy_show_command, true},
        {"policy explain", "TARGET [-- CMD...]", "Say whether a host, a URL or \"METHOD URL\" is allowed, and why",
         policy_explain_command, true},
        {"policy presets", "[NAME]", "List the presets, or print one", policy_presets_command},
        {"policy trust",
         "",
         "Approve the project's devs-sandbox.toml as it is now",
         policy_trust_command,
         false,
         {flag_for(option_named("project"))}},
        {"report",
         "[LOG]",
         "Tabulate what a run contacted and was refused",
         report_command,
         false,
         {{"json", "", "As JSON"}, {"markdown", "", "As Markdown"}, {"html", "", "As one HTML page, with a timeline"}}},
        {"start",
         "NAME",
         "Start a named session",
         start_command,
         true,
         {{"foreground", "", "Stay until the session is stopped"},
          {"webcontainer", "ORIGIN", "Print the configuration for a WebContainer on this page, and serve it tools"}}},
        {"exec",
         "NAME -- CMD...",
         "Run a command in a session",
         exec_command,
         false,
         {flag_for(option_named("env")), flag_for(option_named("timeout"))}},
        {"allow", "NAME RULE", "Add an allow rule to a session", allow_command},
        {"deny", "NAME RULE", "Add a deny rule to a session", deny_command},
        {"reload", "NAME", "Make a session read its network policy again", reload_command},
        {"list", "", "List the sessions", list_command, false, {{"json", "", "As JSON"}}},
        {"stop", "NAME", "Stop a session", stop_command},
        {"mcp", "", "Serve a new sandbox's tools to an MCP client on standard input and output", mcp_command, true},
        {"doctor", "", "Try each kernel feature, and say how to fix what is missing", doctor_command},
        {"home", "[-- CMD...]", "Print the private home's path", home_command, true},
        {"clean",
         "",
         "List the private homes and logs, and delete them",
         clean_command,
         false,
         {{"yes", "", "Delete without asking"}}},
        {"completion",
         "[SHELL] [-- CMD...]",
         "Print completions for bash, zsh or fish",
         completion_command,
         false,
         {{"words", "", "Print what could stand for the last word of CMD, as those scripts do"}}},
    };
    return table;
}

std::vector<Flag> Subcommand::all_flags() const {
    auto all = flags;
    if (takes_policy) {
        all.push_back({"policy", "FILE", "Use this policy file in place of the project's"});
        for (const auto& option : all_options()) {
            if (!option.name.empty()) all.push_back(flag_for(option));
        }
    }
    all.push_back({"help", "", "Print this help"});
    return all;
}

std::string general_help() {
    std::string text =
        "Usage: devs-sandbox COMMAND [OPTION...]\n\n"
        "Runs a command that reaches only the hosts you allow, sees none of your secrets,\n"
        "and writes only to your project:  devs-sandbox run -- npm install\n\nCommands:\n";
    for (const auto& each : subcommands()) {
        text += row(cat(each.name, ' ', replace_all(each.operands, "[-- CMD...]", "")), each.summary);
    }
    return cat(text, "\nOptions of run, learn, start, mcp and policy:\n", rows_for(subcommands().front().all_flags()),
               row("--version", "Print the version"), "\nSee `devs-sandbox COMMAND --help` and `man devs-sandbox`.\n");
}

std::string help_for(const Subcommand& subcommand) {
    return cat("Usage: devs-sandbox ", subcommand.name, " [OPTION...] ", subcommand.operands, "\n\n",
               subcommand.summary, ".\n\nOptions:\n", rows_for(subcommand.all_flags()));
}

Loaded load_and_announce(const Invocation& invocation) {
    auto loaded = load(invocation);
    if (loaded.config.quiet) silence_notices();
    for (const auto& notice : loaded.notices) log_notice(notice);
    return loaded;
}

Loaded look_at(const Arguments& arguments) {
    auto invocation = arguments.invocation;
    invocation.only_looking = true;
    return load_and_announce(invocation);
}

}  // namespace devs
