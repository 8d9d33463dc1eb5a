// The caller's environment, and where we keep things for them.
#pragma once

#include <map>

#include "base/files.hpp"

namespace devs {

using Variables = std::map<std::string, std::string>;

// Nothing where the variable is unset or empty.
std::optional<std::string> variable(const std::string& name);
Variables all_variables();

Path home_folder();

// `~` and `~/x` are in the home folder; other relative paths are below `base`.
Path expand_path(std::string_view text, const Path& base);

// An XDG base folder such as XDG_DATA_HOME, which is `~/usual` unless the variable names another.
Path xdg_folder(const std::string& name, const Path& usual);

Path config_folder();   // config.toml, sessions' policies, the user's presets.
Path state_folder();    // Logs, trust records, private homes, caches.
Path runtime_folder();  // Control sockets.
Path logs_folder();     // The default audit logs; the names sort by start time.

// Init and the presets lie beside the real executable, in the build tree and once installed.
Path program_folder();
Path main_program();

// The first executable of that name in an absolute PATH entry.
std::optional<Path> find_on_path(const std::string& name);

}  // namespace devs
