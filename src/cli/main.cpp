#include "base/user.hpp"
#include "cli/command.hpp"
#include "cli/entry.hpp"

namespace devs {
namespace {

[[noreturn]] void reject_command(const Strings& words) {
    const bool is_policy = words[0] == "policy";
    Strings names;
    for (const auto& each : subcommands()) {
        const auto parts = split(each.name, " ");
        if (!is_policy || parts.size() == 2) names.emplace_back(is_policy ? parts[1] : parts[0]);
    }
    if (is_policy && words.size() == 1) fail("policy needs one of: ", join(names, ", "));
    const auto& typed = words[is_policy ? 1 : 0];
    if (!is_policy) names.insert(names.end(), {"--help", "--version"});
    auto hint = suggestion(typed, names);
    if (!is_policy && find_on_path(typed)) {
        hint += cat(hint.empty() ? "; to" : " To", " run it, use `devs-sandbox run -- ", typed, '`');
    }
    fail("unknown command ", in_quotes(typed), hint.empty() ? "; see `devs-sandbox --help`" : hint);
}

int dispatch(Strings words) {
    if (words.empty()) fail("no command is given; try `devs-sandbox run -- npm install`, or see `devs-sandbox --help`");
    if (words[0] == "help" && words.size() > 1) {
        words.erase(words.begin());
        words.emplace_back("--help");
    }
    if (matches_any("--help -h help", words[0]) || words == Strings{"policy", "--help"}) {
        print(general_help());
        return 0;
    }
    if (words[0] == "--version") {
        print("devs-sandbox " DEVS_VERSION "\n");
        return 0;
    }
    for (const auto& subcommand : subcommands()) {
        const auto name = split(subcommand.name, " ");
        if (words.size() < name.size() || !std::equal(name.begin(), name.end(), words.begin())) continue;
        const auto arguments = parse_arguments(subcommand, {words.begin() + std::ssize(name), words.end()});
        if (!arguments.has("help")) return subcommand.run(arguments);
        print(help_for(subcommand));
        return 0;
    }
    reject_command(words);
}

}  // namespace
}  // namespace devs

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): only if logging itself throws.
    return devs::enter(devs::dispatch, count, words);
}
