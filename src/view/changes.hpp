// What a run left that the user would otherwise trip over: files in the private home, where they would not
// look, and changes to files that the host will run by itself.
#pragma once

#include <set>

#include "view/survey.hpp"
#include "view/view.hpp"

namespace devs {

class Changes {
public:
    // `home` is the private home's path inside, and `home_store` its path on the host, if it is kept.
    Changes(const Mounts& mounts, Survey survey, Path project, Path home, std::optional<Path> home_store);

    // Call it once the mount points exist, and before the command starts.
    void note_home(Fd home_folder);

    Strings report(const Strings& command);

private:
    using Stamps = std::map<Path, std::string>;

    Stamps stamps() const;
    std::set<Path> home_entries() const;
    std::string report_husky(const Strings& command) const;

    Survey survey_;
    Path project_;
    Path home_;
    std::optional<Path> home_store_;
    Fd home_folder_;
    std::set<Path> home_folders_;  // Relative: the home itself, and the way to each mount in it.
    std::set<Path> home_before_;
    Stamps before_;
    std::string packages_before_;
};

}  // namespace devs
