#include "sandbox/mask_keeper.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/process.hpp"
#include "sandbox/mount_calls.hpp"

namespace devs {
namespace {

ino_t inode_of(const Path& path) {
    const auto status = status_of(path);
    return status ? status->st_ino : 0;
}

bool is_mount_point(int place) {
    struct statx status{};
    check(::statx(place, "", AT_EMPTY_PATH, 0, &status), "look at a mount point");
    return (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

// In the sandbox's mount namespace.
void put_back(const Path& target, const Mount& mount) {
    const auto place = open_without_symlinks(AT_FDCWD, target);
    if (!place || is_mount_point(place.get())) return;
    struct stat status{};
    check(::fstat(place.get(), &status), "look at ", target);
    const auto cover = mount.kind == Mount::Kind::read_only ? target
                       : S_ISDIR(status.st_mode)            ? empty_folder
                                                            : generated_folder / mount.name;
    attach(clone_tree(open_without_symlinks(AT_FDCWD, cover).get(), no_writing, target).get(), place.get(), target);
}

}  // namespace

// dnotify, not inotify: closing an inotify descriptor takes longer than a whole run, and a user has only 128.
MaskKeeper::MaskKeeper(const Mounts& mounts) : signals_(take_signals({SIGIO})) {
    for (const auto& [target, mount] : mounts) {
        const auto* above = mount_above(mounts, target);
        if (!mount.keep || above == nullptr || !above->second.shows_host()) continue;
        masks_[target] = {.kind = mount.kind, .name = mount.name};
        covered_[target] = inode_of(target);
        // The host may also remove and recreate a folder on the way, as `git checkout` does.
        auto top = above->first;
        while ((above = mount_above(mounts, top)) != nullptr && above->second.shows_host()) top = above->first;
        for (auto folder = target; folder != top;) folders_.try_emplace(folder = folder.parent_path());
    }
    watch_folders();
}

void MaskKeeper::watch_folders() {
    for (auto& [path, folder] : folders_) {
        struct stat status{};
        if (folder && ::fstat(folder.get(), &status) == 0 && status.st_ino == inode_of(path)) continue;
        folder = Fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (folder) check(::fcntl(folder.get(), F_NOTIFY, DN_CREATE | DN_MULTISHOT), "watch ", path);
    }
}

void MaskKeeper::take_events() {
    signalfd_siginfo ignored{};
    while (::read(signals_.get(), &ignored, sizeof ignored) > 0) continue;
    watch_folders();
}

std::optional<Path> MaskKeeper::find_replaced() {
    take_events();
    for (const auto& [target, inode] : covered_) {
        if (const auto now = inode_of(target); now != 0 && now != inode) return target;
    }
    return std::nullopt;
}

void MaskKeeper::restore(const Child& init) {
    take_events();
    // A busy project signals all the time, so the sandbox is entered only where a mask is seen to be gone.
    const Fd root(::open(cat("/proc/", init.pid(), "/root").c_str(), O_PATH | O_CLOEXEC));
    const auto is_lost = [&](const auto& mask) {
        const auto place = open_without_symlinks(root.get(), mask.first.relative_path());
        return !root || (place && !is_mount_point(place.get()));
    };
    if (std::ranges::none_of(masks_, is_lost)) return;

    // A process with threads cannot enter a user namespace.
    Child helper(0, [&] {
        try {
            check(::setns(init.handle(), CLONE_NEWUSER | CLONE_NEWNS), "enter the sandbox");
            for (const auto& [target, mount] : masks_) put_back(target, mount);
            return 0;
        } catch (const Error& error) {
            return error.code() == ESRCH ? 0 : 1;  // The run has just ended.
        }
    });
    if (helper.wait() != 0) fail("the host replaced a hidden or guarded file, and it could not be covered again");
}

}  // namespace devs
