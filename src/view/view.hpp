// The plan of what the sandbox sees. Every path that comes from outside goes through `trace`, which follows
// symlinks except those that a command could have planted: the ones that lead out of a writable folder.
#pragma once

#include "sandbox/mount.hpp"

namespace devs {

class View {
public:
    struct Traced {
        Path real;
        std::vector<std::pair<Path, Path>> links;  // Each symlink on the way, and its text.
        bool exists = true;
        std::optional<Path> planted;  // The symlink that must not be followed.
    };

    // Declare these first.
    void expect_writes_in(const Path& real) { writable_.push_back(real); }
    bool is_writable_area(const Path& real) const;

    Traced trace(const Path& path) const;

    // For what the user named: throws where it is missing or planted. Returns the real path.
    Path show(const Path& path, Mount::Kind kind, std::string_view option);
    // For what we found ourselves: read-only, and passed over where it is missing, planted, hidden or there already.
    std::optional<Path> offer(const Path& path);

    // Makes it look empty, now and whenever the host creates or replaces it.
    void hide(const Path& path, bool pin_folders = true);
    // Read-only within a writable folder.
    void guard(const Path& real);
    // The same, with the symlinks and folders that lead to it, so that the path keeps meaning this file.
    void guard_with_its_path(const Path& path);
    // Our own version of a file. `name` is its name in `generated_folder`, where others need that.
    void replace(const Path& real, std::string content, std::string name = "");

    void put(const Path& real, Mount mount) { mounts_[real] = std::move(mount); }
    void put_named(const Path& real, Mount mount);  // It stays where a folder above it is hidden.
    void add_links(const Traced& traced);

    // Whether the host's own file shows at this path.
    bool shows(const Path& real) const;
    const Mounts::value_type* holder(const Path& real) const;
    const Mounts& mounts() const { return mounts_; }

private:
    void pin_folders_above(const Path& real);

    Mounts mounts_;
    Paths writable_;
    Paths named_;
    Paths hidden_;
    unsigned replaced_ = 0;
};

}  // namespace devs
