#include "sandbox/root.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include "base/error.hpp"
#include "sandbox/mount_calls.hpp"
#include "sandbox/mount_points.hpp"

namespace devs {
namespace {

using Kind = Mount::Kind;

// Any folder that every host has will do: the sources are open before it is covered.
const Path workshop = "/dev";

bool is_folder_fd(int fd) {
    struct stat status{};
    return ::fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

class RootBuilder {
public:
    explicit RootBuilder(const Mounts& mounts) : mounts_(mounts) {}

    NewRoot build() {
        check(::syscall(SYS_mount, nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make the mounts private");
        for (const auto& [target, mount] : mounts_) open_source(target, mount);

        scratch_ = new_filesystem("tmpfs", {{"mode", "0755"}}, no_privileges);
        attach(scratch_.get(), open_file(workshop, O_PATH).get(), workshop);
        generated_ = new_folder("generated", 0755);
        root_ = clone_tree(new_folder("root", 0755).get(), no_privileges, "/");
        attach(root_.get(), new_folder("stand", 0755).get(), "/");

        for (const auto& [target, mount] : mounts_) place(target, mount);
        for (const auto& frame : frames_) make_read_only(frame.get(), "a folder of mount points");
        make_read_only(root_.get(), "/");
        return {std::move(root_), std::move(generated_)};
    }

private:
    void open_source(const Path& target, const Mount& mount) {
        if (mount.source.empty() || mount.kind == Kind::symlink) return;
        const auto source = open_without_symlinks(AT_FDCWD, mount.source);
        if (!source && mount.optional && (errno == ENOENT || errno == EACCES || errno == ENOTDIR)) return;
        struct stat status{};
        if (!source || ::fstat(source.get(), &status) != 0) fail_with(errno, "open ", mount.source);
        if (S_ISLNK(status.st_mode)) fail_with(ELOOP, "open ", mount.source);
        // A read-only mount of a device still passes writes; it keeps root from changing the node itself.
        const unsigned attributes = mount.kind == Kind::device ? MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY
                                    : mount.kind == Kind::writable || mount.kind == Kind::home ? no_privileges
                                                                                               : no_writing;
        if (mount.kind != Kind::scratch_copy) sources_[target] = clone_tree(source.get(), attributes, mount.source);
    }

    Fd new_folder(const std::string& name, mode_t mode) {
        check(::mkdirat(scratch_.get(), name.c_str(), mode), "make a folder in memory");
        return open_without_symlinks(scratch_.get(), name);
    }

    std::string fresh_name() { return cat(++names_used_); }

    Fd new_file(const Path& target, const Mount& mount) {
        const auto name = mount.name.empty() ? fresh_name() : mount.name;
        if (const Fd file(::openat(generated_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
            file) {
            write_all(file.get(), mount.content, target);
        } else if (errno != EEXIST) {
            fail_with(errno, "write ", target);
        }
        return open_without_symlinks(generated_.get(), name);
    }

    Fd new_overlay(const Path& lower) {
        const auto upper = fresh_name();
        const auto work = fresh_name();
        new_folder(upper, 0755);
        new_folder(work, 0755);
        const auto escaped = replace_all(replace_all(lower.native(), "\\", "\\\\"), ":", "\\:");
        return new_filesystem(
            "overlay",
            {{"lowerdir", escaped}, {"upperdir", workshop / upper}, {"workdir", workshop / work}, {"userxattr", ""}},
            no_privileges);
    }

    Fd make_tree(const Path& target, const Mount& mount) {
        switch (mount.kind) {
            case Kind::temporary:
                return clone_tree(new_folder(fresh_name(), mount.mode).get(), no_privileges, target);
            case Kind::frame:
                if (target == generated_folder) return clone_tree(generated_.get(), no_privileges, target);
                return clone_tree(new_folder(fresh_name(), 0755).get(), no_privileges, target);
            case Kind::file:
                return clone_tree(new_file(target, mount).get(), no_writing, target);
            case Kind::scratch_copy:
                return new_overlay(mount.source);
            case Kind::proc:
                return new_filesystem("proc", {}, no_privileges | MOUNT_ATTR_NOEXEC);
            case Kind::terminals:
                return new_filesystem("devpts", {{"ptmxmode", "0666"}, {"mode", "0620"}},
                                      MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
            default:
                if (!mount.source.empty()) return std::move(sources_[target]);
                // With no source, it is what lies there already, made read-only.
                const auto place = open_without_symlinks(root_.get(), target.relative_path());
                return place ? clone_tree(place.get(), no_writing, target) : Fd();
        }
    }

    bool is_ours(const Path& target) const {
        const auto* above = mount_above(mounts_, target);
        return above == nullptr || (!above->second.shows_host() && above->second.kind != Kind::proc);
    }

    void place(const Path& target, const Mount& mount) {
        const bool ours = is_ours(target);
        if (mount.kind == Kind::symlink) {
            return ours ? make_symlink(root_.get(), target.relative_path(), mount.source) : void();
        }
        if (mount.kind == Kind::file && target == generated_folder / mount.name) return void(new_file(target, mount));
        // Nothing is ever created among the host's files.
        auto point = ours ? Fd() : open_without_symlinks(root_.get(), target.relative_path());
        if (!ours && !point) {
            if (!mount.optional || (errno != ENOENT && errno != EACCES && errno != ENOTDIR)) {
                fail_with(errno, "mount ", target);
            }
            if (mount.kind == Kind::file) new_file(target, mount);  // For when the host creates it.
            return;
        }
        auto tree = make_tree(target, mount);
        if (!tree) return;
        if (ours) point = make_mount_point(root_.get(), target.relative_path(), is_folder_fd(tree.get()));
        attach(tree.get(), point.get(), target);
        if (mount.kind == Kind::frame) frames_.push_back(std::move(tree));
    }

    const Mounts& mounts_;
    std::map<Path, Fd> sources_;
    Fd scratch_;
    Fd generated_;
    Fd root_;
    std::vector<Fd> frames_;
    unsigned names_used_ = 0;
};

}  // namespace

NewRoot build_root(const Mounts& mounts) {
    ::umask(0);  // Init sets the caller's for each command.
    return RootBuilder(mounts).build();
}

void enter_root(int root) {
    constexpr int detach = 2;  // MNT_DETACH; <sys/mount.h> and <linux/mount.h> do not mix.
    // pivot_root(2) describes this way, which needs no folder for the old root.
    check(::fchdir(root), "enter the new root");
    check(::syscall(SYS_pivot_root, ".", "."), "enter the new root");
    check(::syscall(SYS_umount2, ".", detach), "unmount the host's files");
    check(::chdir("/"), "enter the new root");
}

}  // namespace devs
