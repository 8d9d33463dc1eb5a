// Makes mount points in folders that are ours. A private home holds whatever the last command left there,
// so no symlink is followed: one that is in the way is removed, and anything else is kept aside.
#pragma once

#include "base/files.hpp"

namespace devs {

// `path` is relative to `top`.
Fd make_mount_point(int top, const Path& path, bool as_folder);
void make_symlink(int top, const Path& path, const Path& destination);

}  // namespace devs
