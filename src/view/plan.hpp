// Puts the whole view together: system, home, project, what the options add, and what must stay hidden.
#pragma once

#include "base/user.hpp"
#include "policy/config.hpp"
#include "view/project.hpp"
#include "view/survey.hpp"
#include "view/view.hpp"

namespace devs {

// What the view depends on in the place where commands run.
struct Surroundings {
    Address services;                // Where our resolver and explicit proxy are.
    std::optional<Variables> image;  // A container's variables. It brings its own system and toolchains too.
    Path withheld_project;           // For a sandbox whose result the project must not steer, even through PATH.
};

struct PlannedView {
    View view;
    Survey survey;
    Path folder;  // Where commands start.
    Path home;    // Its real path inside.
    std::optional<Path> home_store;
    Fd home_lock;
    Variables variables;
    Paths ca_files;  // Those that the user has named, by their real paths.
    Paths ca_folders;
};

// `npmrc` is ~/.npmrc as the sandbox gets it.
PlannedView plan_view(const Config& config, const Project& project, const Surroundings& surroundings,
                      std::string npmrc);

// Covers what no sandbox may reach, wherever it shows. Call it after anything else is added.
void seal_view(PlannedView& planned, const Config& config);

}  // namespace devs
