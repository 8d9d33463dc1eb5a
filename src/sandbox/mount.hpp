#pragma once

#include <map>

#include "base/files.hpp"

namespace devs {

// Where the sandbox sees the files that we make for it.
inline const Path generated_folder = "/run/devs-sandbox";
inline const Path empty_folder = generated_folder / "empty";

// What one path in the sandbox shows.
struct Mount {
    enum class Kind {
        // Of the host's `source`; with none, of what the sandbox has there already.
        read_only,
        writable,
        socket,
        device,
        home,          // Writable, and ours to make mount points in.
        scratch_copy,  // Writable, with the changes thrown away.
        // Of our own.
        temporary,  // An empty, writable folder in memory.
        frame,      // A read-only folder that holds nothing but mount points.
        file,       // Read-only, with `content`.
        symlink,    // To `source`.
        proc,
        terminals,
    };

    Kind kind;
    Path source;
    std::string content;
    std::string name;       // Of a file in `generated_folder`, where something else must find it.
    mode_t mode = 01777;    // Of a temporary folder.
    bool optional = false;  // Passed over where the source, or a mount point that is not ours to make, is missing.
    bool keep = false;      // Put back when the host replaces, or creates, what it covers.

    bool shows_host() const { return kind <= Kind::device || kind == Kind::scratch_copy; }
};

// By path in the sandbox, which holds no symlink. A folder sorts before what is below it.
using Mounts = std::map<Path, Mount>;

// The mount that holds `path`, not counting one at `path` itself; null for the root.
const Mounts::value_type* mount_above(const Mounts& mounts, const Path& path);

// For the process that builds the sandbox, which is started before they are planned.
std::string pack_mounts(const Mounts& mounts);
Mounts unpack_mounts(std::string_view bytes);

}  // namespace devs
