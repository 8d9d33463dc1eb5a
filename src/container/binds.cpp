#include "container/binds.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "sandbox/mount_points.hpp"

namespace devs {
namespace {

namespace json = boost::json;
using Kind = Mount::Kind;

class Binder {
public:
    Binder(const Mounts& mounts, Path stage) : mounts_(mounts), stage_(std::move(stage)) {
        make_folders(stage_ / "generated");
        for (const auto& [target, mount] : mounts) add(target, mount);
    }

    json::array binds;
    json::array devices;
    json::object memory_folders;

private:
    Path source_of(const Path& target, const Mount& mount) {
        if (mount.kind == Kind::file) {
            auto file = stage_ / "generated" / (mount.name.empty() ? cat(binds.size()) : mount.name);
            if (!status_of(file)) replace_file(file, mount.content, 0644);
            return file;
        }
        if (mount.kind != Kind::frame) return mount.source;
        auto folder = stage_ / (target == generated_folder ? "generated" : cat(binds.size()));
        make_folders(folder);
        return folder;
    }

    void add(const Path& target, const Mount& mount) {
        const auto* above = mount_above(mounts_, target);
        const auto ours = above == nullptr ? our_folders_.end() : our_folders_.find(above->first);
        const auto inner = above == nullptr ? Path() : target.lexically_relative(above->first);
        if (mount.kind == Kind::symlink) {
            if (ours != our_folders_.end()) make_symlink(ours->second.get(), inner, mount.source);
            return;
        }
        const auto source = source_of(target, mount);
        if (mount.kind == Kind::file && target == generated_folder / mount.name) return;
        // The engine would create what is missing, as root, and would follow a symlink.
        const auto covered = above != nullptr && above->second.shows_host() ? target : source;
        for (const auto& path : {source, covered}) {
            const auto status = status_of(path);
            if (mount.kind == Kind::temporary || (status && !S_ISLNK(status->st_mode))) continue;
            if (mount.optional) return;
            fail_with(status ? ELOOP : ENOENT, "mount ", path);
        }
        if (ours != our_folders_.end()) {
            make_mount_point(ours->second.get(), inner, mount.kind == Kind::temporary || is_folder(source));
        }
        if (mount.kind == Kind::home || mount.kind == Kind::frame) our_folders_[target] = open_file(source, O_PATH);

        if (mount.kind == Kind::temporary) {
            memory_folders[target.native()] = "rw,exec,nosuid,nodev,mode=1777";
        } else if (mount.kind == Kind::device) {
            devices.push_back(
                {{"PathOnHost", source.native()}, {"PathInContainer", target.native()}, {"CgroupPermissions", "rw"}});
        } else {
            // Mounts below a read-only one would stay writable.
            const bool read_only = mount.kind != Kind::writable && mount.kind != Kind::home;
            binds.push_back({{"Type", "bind"},
                             {"Source", source.native()},
                             {"Target", target.native()},
                             {"ReadOnly", read_only},
                             {"BindOptions", json::object{{"NonRecursive", read_only}}}});
        }
    }

    const Mounts& mounts_;
    Path stage_;
    std::map<Path, Fd> our_folders_;
};

}  // namespace

void add_mounts(const Mounts& mounts, const Path& stage, json::object& host_config) {
    Binder binder(mounts, stage);
    host_config["Mounts"] = std::move(binder.binds);
    host_config["Devices"] = std::move(binder.devices);
    host_config["Tmpfs"] = std::move(binder.memory_folders);
}

}  // namespace devs
