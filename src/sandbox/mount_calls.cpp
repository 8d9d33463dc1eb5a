#include "sandbox/mount_calls.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/error.hpp"

namespace devs {
namespace {

void set_attributes(int mount, unsigned attributes, unsigned flags, const Path& name) {
    mount_attr change{.attr_set = attributes};
    check(::syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | flags, &change, sizeof change),
          "restrict the mount of ", name);
}

}  // namespace

Fd open_without_symlinks(int folder, const Path& path) {
    open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    return Fd(::syscall(SYS_openat2, folder, path.empty() ? "." : path.c_str(), &how, sizeof how));
}

Fd clone_tree(int place, unsigned attributes, const Path& name) {
    constexpr unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE;
    Fd tree(check(::syscall(SYS_open_tree, place, "", flags), "mount ", name));
    set_attributes(tree.get(), attributes, AT_RECURSIVE, name);
    return tree;
}

Fd new_filesystem(const char* type, const MountOptions& options, unsigned attributes) {
    const Fd context(check(::syscall(SYS_fsopen, type, FSOPEN_CLOEXEC), "mount ", type));
    for (const auto& [key, value] : options) {
        check(::syscall(SYS_fsconfig, context.get(), value.empty() ? FSCONFIG_SET_FLAG : FSCONFIG_SET_STRING,
                        key.c_str(), value.empty() ? nullptr : value.c_str(), 0),
              "mount ", type, " with ", key);
    }
    check(::syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0), "mount ", type);
    return Fd(check(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, attributes), "mount ", type));
}

void attach(int tree, int place, const Path& name) {
    check(::syscall(SYS_move_mount, tree, "", place, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH), "mount ",
          name);
}

void make_read_only(int mount, const Path& name) {
    set_attributes(mount, MOUNT_ATTR_RDONLY, 0, name);
}

}  // namespace devs
