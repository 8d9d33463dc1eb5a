// Each script hands the words typed so far to `completion --words`, so the logic exists once, here.
#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/user.hpp"
#include "cli/command.hpp"
#include "policy/presets.hpp"
#include "session/control_socket.hpp"

namespace devs {
namespace {

// Printed alone, in place of candidates, where the shell should complete these itself.
constexpr auto files = ":files";
constexpr auto programs = ":programs";

Strings command_names(const Strings& before) {
    std::set<std::string> names;
    for (const auto& each : subcommands()) {
        const auto parts = split(each.name, " ");
        if (before.empty()) names.insert(parts.size() == 1 ? cat(parts[0], '\t', each.summary) : cat(parts[0]));
        if (before.size() == 1 && parts.size() == 2 && parts[0] == before[0]) {
            names.insert(cat(parts[1], '\t', each.summary));
        }
    }
    if (before.empty()) names.insert({"--help", "--version"});
    return {names.begin(), names.end()};
}

Strings values_of(const Flag& flag) {
    if (flag.name == "preset") return Preset::names();
    return flag.argument == "PATH" || flag.argument == "FILE" ? Strings{files} : Strings();
}

Strings candidates(const Strings& before, const std::string& word) {
    const auto found = std::ranges::find_if(subcommands(), [&](const Subcommand& each) {
        return (join(before, " ") + ' ').starts_with(cat(each.name, ' '));
    });
    if (found == subcommands().end()) return command_names(before);
    if (std::ranges::count(before, "--") != 0) return {before.back() == "--" ? programs : files};
    Strings options;
    for (const auto& flag : found->all_flags()) {
        if (!flag.argument.empty() && before.back() == cat("--", flag.name)) return values_of(flag);
        options.push_back(cat("--", flag.name, '\t', flag.help));
    }
    if (word.starts_with('-') || join(before, " ") != found->name || found->name == "start") return options;
    if (found->operands.starts_with("NAME")) return session_names();
    if (found->name == "completion") return {"bash", "fish", "zsh"};
    if (found->name == "policy presets") return Preset::names();
    return found->name == "report" ? Strings{files} : options;
}

}  // namespace

int completion_command(const Arguments& arguments) {
    if (arguments.has("words")) {
        auto before = arguments.invocation.command;
        if (before.empty()) before.emplace_back();
        const auto word = before.back();
        before.pop_back();
        for (const auto& candidate : candidates(before, word)) {
            if (candidate.starts_with(word) || candidate.starts_with(':')) print(candidate + '\n');
        }
        return 0;
    }
    const auto shell = arguments.operands.empty() ? "" : arguments.operands[0];
    if (!matches_any("bash zsh fish", shell)) fail("completion takes bash, zsh or fish");
    print(read_file(program_folder() / "completions" / ("devs-sandbox." + shell)));
    return 0;
}

}  // namespace devs
