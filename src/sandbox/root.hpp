// Builds the sandbox's file tree from a plan. This runs in the new namespaces, with their capabilities.
#pragma once

#include "sandbox/mount.hpp"

namespace devs {

struct NewRoot {
    Fd root;
    Fd generated;  // A writable handle on `generated_folder`.
};

NewRoot build_root(const Mounts& mounts);

// Makes it the root, and lets go of the host's tree.
void enter_root(int root);

}  // namespace devs
