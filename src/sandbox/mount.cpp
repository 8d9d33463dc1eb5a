#include "sandbox/mount.hpp"

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace devs {

const Mounts::value_type* mount_above(const Mounts& mounts, const Path& path) {
    for (auto folder = path; folder.has_relative_path();) {
        folder = folder.parent_path();
        if (const auto found = mounts.find(folder); found != mounts.end()) return &*found;
    }
    return nullptr;
}

std::string pack_mounts(const Mounts& mounts) {
    std::string bytes;
    for (const auto& [target, mount] : mounts) {
        const auto& [kind, source, content, name, mode, optional, keep] = mount;  // A new field must be added here.
        for (const auto* text : {&target.native(), &source.native(), &content, &name}) put_counted(bytes, *text, 4);
        for (const unsigned number : {static_cast<unsigned>(kind), mode, optional ? 1U : 0U, keep ? 1U : 0U}) {
            put_number(bytes, number, 4);
        }
    }
    return bytes;
}

Mounts unpack_mounts(std::string_view bytes) {
    Mounts mounts;
    ByteReader reader(bytes);
    while (!reader.rest().empty()) {
        auto& mount = mounts.try_emplace(mounts.end(), reader.counted(4))->second;
        mount.source = reader.counted(4);
        mount.content = reader.counted(4);
        mount.name = reader.counted(4);
        mount.kind = static_cast<Mount::Kind>(reader.number(4));
        mount.mode = reader.number(4);
        mount.optional = reader.number(4) != 0;
        mount.keep = reader.number(4) != 0;
    }
    if (!reader.ok()) fail("the list of mounts is cut short");
    return mounts;
}

}  // namespace devs
