// The user's harmless and protective settings, carried into the private home. Each format has a list of keys
// that pass, so a credential under a key we have never heard of stays outside.
#pragma once

#include "base/user.hpp"
#include "view/view.hpp"

namespace devs {

struct CarriedSettings {
    Path home;  // Inside.
    Path project;
    std::string npmrc;               // The whole of ~/.npmrc as the sandbox gets it.
    bool withholds_project = false;  // Files that lead into it are then left out.
};

// Returns the carried files, by their paths inside, that no command can have written.
Paths carry_settings(View& view, const CarriedSettings& settings);

// Where pnpm keeps its packages on the host, and so in the private home.
Path pnpm_store();

// Takes the credentials out of the settings files inside a toolchain's folder, and in /etc and /usr.
void filter_installation_settings(View& view, const Path& prefix);

}  // namespace devs
