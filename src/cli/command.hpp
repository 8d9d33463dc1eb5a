// The table of commands, from which the parser, `--help` and the completions all come.
#pragma once

#include <map>

#include "session/load.hpp"

namespace devs {

struct Arguments {
    Invocation invocation;  // The shared options, and the words after `--`.
    Strings operands;
    std::map<std::string, Strings> own;  // The command's own options, by name.

    bool has(const std::string& flag) const { return own.contains(flag); }
};

struct Flag {
    std::string_view name;
    std::string_view argument;
    std::string_view help;
};

struct Subcommand {
    std::string_view name;      // One word, or two for `policy`.
    std::string_view operands;  // As in the usage line: `[X]` may be left out, and `-- CMD...` takes the rest.
    std::string_view summary;
    int (*run)(const Arguments&);
    bool takes_policy = false;  // `--policy` and all that a policy file can say.
    std::vector<Flag> flags;

    std::vector<Flag> all_flags() const;
};

const std::vector<Subcommand>& subcommands();

// Throws with a suggestion for a mistyped option.
Arguments parse_arguments(const Subcommand& subcommand, const Strings& words);

std::string general_help();
std::string help_for(const Subcommand& subcommand);

// Loads the policy, applies `--quiet`, and shows the notices.
Loaded load_and_announce(const Invocation& invocation);
// The same for a command that runs nothing.
Loaded look_at(const Arguments& arguments);

int run_command(const Arguments& arguments);
int learn_command(const Arguments& arguments);
int policy_show_command(const Arguments& arguments);
int policy_explain_command(const Arguments& arguments);
int policy_presets_command(const Arguments& arguments);
int policy_trust_command(const Arguments& arguments);
int report_command(const Arguments& arguments);
int start_command(const Arguments& arguments);
int exec_command(const Arguments& arguments);
int allow_command(const Arguments& arguments);
int deny_command(const Arguments& arguments);
int reload_command(const Arguments& arguments);
int list_command(const Arguments& arguments);
int stop_command(const Arguments& arguments);
int mcp_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int home_command(const Arguments& arguments);
int clean_command(const Arguments& arguments);
int completion_command(const Arguments& arguments);

}  // namespace devs
