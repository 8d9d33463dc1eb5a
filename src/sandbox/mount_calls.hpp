// The kernel's mount calls, all by descriptor, so that no path is resolved twice.
#pragma once

#include <linux/mount.h>

#include "base/files.hpp"

namespace devs {

constexpr unsigned no_privileges = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
constexpr unsigned no_writing = no_privileges | MOUNT_ATTR_RDONLY;

// An O_PATH descriptor of `path` below `folder`; none, with errno set, where a symlink is on the way.
// A symlink at the very end is opened itself.
Fd open_without_symlinks(int folder, const Path& path);

// A detached copy of the mounts at and below `place`, all with `attributes`.
Fd clone_tree(int place, unsigned attributes, const Path& name);

using MountOptions = std::vector<std::pair<std::string, std::string>>;  // An empty value makes a flag.
Fd new_filesystem(const char* type, const MountOptions& options, unsigned attributes);

void attach(int tree, int place, const Path& name);
void make_read_only(int mount, const Path& name);  // That mount alone.

}  // namespace devs
