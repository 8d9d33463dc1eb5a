#include "sandbox/mount_points.hpp"

#include <fcntl.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "sandbox/mount_calls.hpp"

namespace devs {
namespace {

bool has_type(const Fd& entry, bool folder) {
    struct stat status{};
    return entry && ::fstat(entry.get(), &status) == 0 && (folder ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode));
}

void clear_the_way(int folder, const Path& path) {
    const auto name = path.filename();
    struct stat status{};
    if (::fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return;
    if (::unlinkat(folder, name.c_str(), AT_REMOVEDIR) == 0) return;
    if ((S_ISLNK(status.st_mode) || status.st_size == 0) && ::unlinkat(folder, name.c_str(), 0) == 0) return;
    const auto aside = cat(name, ".displaced-", to_hex(random_bytes(4)));
    check(::renameat(folder, name.c_str(), folder, aside.c_str()), "make room for ", path);
}

}  // namespace

Fd make_mount_point(int top, const Path& path, bool as_folder) {
    auto entry = open_without_symlinks(top, path);
    if (has_type(entry, as_folder)) return entry;
    if (path.empty()) fail_with(errno, "make a mount point");
    const auto folder = make_mount_point(top, path.parent_path(), true);
    const auto name = path.filename();
    if (entry) clear_the_way(folder.get(), path);
    // Another sandbox with the same home may be doing the same.
    const int made =
        as_folder ? ::mkdirat(folder.get(), name.c_str(), 0755) : ::mknodat(folder.get(), name.c_str(), 0600, 0);
    if (made != 0 && errno != EEXIST) fail_with(errno, "make a mount point for ", path);
    entry = open_without_symlinks(folder.get(), name);
    if (!has_type(entry, as_folder)) fail_with(EBUSY, "make a mount point for ", path);
    return entry;
}

void make_symlink(int top, const Path& path, const Path& destination) {
    const auto folder = make_mount_point(top, path.parent_path(), true);
    const auto name = path.filename();
    std::string present(destination.native().size() + 1, '\0');
    const auto size = ::readlinkat(folder.get(), name.c_str(), present.data(), present.size());
    if (size >= 0 && present.substr(0, size) == destination.native()) return;
    if (size >= 0 || errno != ENOENT) clear_the_way(folder.get(), path);
    if (::symlinkat(destination.c_str(), folder.get(), name.c_str()) != 0 && errno != EEXIST) {
        fail_with(errno, "link ", path);
    }
}

}  // namespace devs
