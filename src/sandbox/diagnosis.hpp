// The kernel features that a sandbox needs, and what to do where one is missing.
#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"

namespace devs {

enum class Feature { user_namespaces, network, nftables, mounts, privileges, seccomp };

// `error`'s message, and on further lines the likely cause on this machine and its fix.
std::string diagnose(Feature feature, const Error& error);

// Runs one step of the set-up, and adds the diagnosis to its failure.
template <typename Step>
auto needing(Feature feature, const Step& step) {
    try {
        return step();
    } catch (const Error& error) {
        if (contains(error.what(), "\n")) throw;  // A step within this one has explained it.
        throw Error(diagnose(feature, error));
    }
}

}  // namespace devs
