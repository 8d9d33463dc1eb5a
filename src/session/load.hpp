// Merges the user's file, the project's, the options and the presets into one configuration.
#pragma once

#include "policy/config.hpp"
#include "view/project.hpp"

namespace devs {

struct Invocation {
    Settings options;
    std::optional<Path> policy;  // In place of the project's file.
    std::string session_name;
    Strings command;
    bool learning = false;
    bool only_looking = false;  // Nothing will run, so a file need not be trusted yet.
};

struct Loaded {
    Config config;
    Project project;
    std::optional<std::string> project_file;  // Its content.
    Strings notices;
};

// Throws for a bad or untrusted file. It may run a sandbox of its own, to ask a client for its registry.
Loaded load(const Invocation& invocation);

Project find_project(const Settings& settings);
void check_preset_names(const Config& config);

}  // namespace devs
