// A mount on a file is lost when the host replaces that file by renaming another onto it, as editors
// and git do. This watches the folders of such mounts, and puts them back.
#pragma once

#include "base/process.hpp"
#include "sandbox/mount.hpp"

namespace devs {

class MaskKeeper {
public:
    // Blocks SIGIO, so it must come before any thread. Call it before the sandbox is built, to miss no change.
    explicit MaskKeeper(const Mounts& mounts);

    // Readable when `restore` should be called.
    int events() const { return signals_.get(); }

    // Throws where a mask cannot be put back.
    void restore(const Child& init);

    // For a sandbox that we cannot enter: a masked path that is no longer the file it was.
    std::optional<Path> find_replaced();

private:
    void watch_folders();
    void take_events();

    std::map<Path, ino_t> covered_;
    Fd signals_;
    std::map<Path, Fd> folders_;
    Mounts masks_;
};

}  // namespace devs
