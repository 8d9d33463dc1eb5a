// Policy files and presets, which are TOML. No other file of ours knows that syntax.
#pragma once

#include "policy/config.hpp"

namespace devs {

struct PolicyFile {
    Settings settings;
    // A preset's own keys, such as "mirrors.files". A boolean is the one word "true" or "false".
    std::map<std::string, Strings> preset_keys;
};

// Throws with file, line and the nearest valid spelling.
PolicyFile parse_policy_file(std::string_view text, const std::shared_ptr<const Source>& source);

// These read a setting that `is_inline_toml`, and throw with the form they expect.
Strings read_argument_vector(std::string_view text);
ToolEntry read_tool_entry(std::string_view text);

// `text` with more values in a list of `[network]`. Comments, layout and line ends stay.
std::string add_to_network_list(std::string_view text, std::string_view key, const Strings& values);

// Another program's TOML settings, cut down to the keys whose dotted path matches one of `globs`.
// Nothing is left of a file that does not parse.
std::string keep_toml_keys(std::string_view text, const Strings& globs);

}  // namespace devs
