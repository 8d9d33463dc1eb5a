#pragma once

#include "base/process.hpp"
#include "policy/address.hpp"
#include "view/view.hpp"

namespace devs {

struct SystemOptions {
    bool nested = false;
    bool whole_sys = false;
    Path home;
};

// What every sandbox has, also one with a system of its own: /tmp, the name service's files, and ours.
void add_own_files(View& view, const Address& resolver, Duration dns_timeout);

// The host's programs and settings, read-only, and the sandbox's own /dev, /proc and /run.
void add_system(View& view, const SystemOptions& options);

// Covers the unix sockets in what is visible: those that the kernel lists, and those `found`. Call it last.
void mask_host_sockets(View& view, const Paths& found);

}  // namespace devs
