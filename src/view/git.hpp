#pragma once

#include "view/view.hpp"

namespace devs {

// Makes the repository behind this `.git` read-only, or with `writable` all but what git would run,
// and takes the credentials out of its configuration.
void add_repository(View& view, const Path& dot_git, bool writable);

// The lines of a git configuration file for which `keep("section.key")` holds, without credentials in URLs.
std::string filter_git_config(std::string_view text, bool (*keep)(const std::string& name));

// The last value of `name` ("section.key") in a git configuration file.
std::optional<std::string> git_config_value(std::string_view text, std::string_view name);

// The files that it includes, always or for this project.
Paths git_config_includes(std::string_view text, const Path& file, const Path& project);

}  // namespace devs
