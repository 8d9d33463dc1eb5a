// Finds the git repositories and sockets in a project, however deep. Listing every folder on every run would
// take longer than the rest of the start, so a folder whose change time is as last seen is not listed again.
#pragma once

#include "base/files.hpp"

namespace devs {

class Survey {
public:
    explicit Survey(Path root);

    void refresh();

    Paths repositories() const;  // Each `.git`, of any type.
    Paths sockets() const;
    Paths unreadable() const;  // Folders that could hold anything.

private:
    struct Folder {
        std::string path;         // Below the root, with a slash at the end.
        std::uint64_t stamp = 0;  // 0 where it must be listed again.
        bool has_git = false;
        bool has_sockets = false;
        bool is_unreadable = false;
    };

    void load();
    void save() const;
    std::vector<std::uint64_t> current_stamps(int top) const;
    static Strings list(int top, Folder& folder);
    Paths where(bool Folder::* flag) const;

    Path root_;
    std::vector<Folder> folders_;  // Sorted by path.
};

}  // namespace devs
