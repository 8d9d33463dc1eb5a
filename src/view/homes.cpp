#include "view/homes.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/user.hpp"

namespace devs {

Path homes_folder() {
    return state_folder() / "homes";
}

std::optional<Path> private_home(const FilesConfig& files, const Path& project) {
    if (files.fresh_home) return std::nullopt;
    if (files.home) return homes_folder() / ("named-" + *files.home);
    // Runs with no project may share a home, since none of them has anything else.
    if (project.empty()) return homes_folder() / "no-project";
    std::string label;
    for (const char letter : project.filename().native().substr(0, 40)) {
        label += std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '-';
    }
    return homes_folder() / cat("project-", label, '-', sha256_hex(project.native()).substr(0, 24));
}

Fd open_private_home(const Path& folder) {
    try {
        make_folders(folder);
    } catch (const Error& error) {
        fail(error.what(), "; set XDG_STATE_HOME to a folder that you can write to");
    }
    ::chmod(folder.c_str(), 0700);  // The last command may have taken our own access away.
    auto home = open_file(folder, O_RDONLY | O_DIRECTORY);
    ::flock(home.get(), LOCK_SH | LOCK_NB);
    // With no ~/.gitconfig, `git config --global` would try to write the read-only file that we carry in.
    ::mknodat(home.get(), ".gitconfig", 0644, 0);
    return home;
}

}  // namespace devs
