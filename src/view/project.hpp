#pragma once

#include "base/files.hpp"

namespace devs {

struct Project {
    // The nearest enclosing git work tree or package workspace, else the current folder.
    static Project find();
    static Project at(const Path& chosen);

    Path root;    // Empty where the current folder is no place to hand to a command.
    Path folder;  // The current one.

    Path policy_file() const { return root / "devs-sandbox.toml"; }
};

}  // namespace devs
